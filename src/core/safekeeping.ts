// The person's untracked files: which were withheld or made read-only, and which a command destroyed.
import type { Allow } from './access.ts';
import type { RunEvent } from './events.ts';
import { isInside } from './paths.ts';
import type { State } from './state.ts';
import { listSome, shellQuote } from './text.ts';

export interface Loss {
  deleted: string[];
  rewritten: string[];
  /** Those of `rewritten` that only have other permissions. */
  modeOnly?: string[];
  /** Holds them as they were, in assay's home. */
  folder: string;
  /** Those of them that it does not hold. */
  uncopied: string[];
  /** It happened during a call. Otherwise a process of the agent's was running, or the run had been killed. */
  isCertain: boolean;
}

export interface Restoration {
  restored: string[];
  /** Changed since by somebody else, and so left as they are. */
  kept: string[];
  /** The folder that has what the restored files replaced. */
  replaced?: string;
}

export interface Findings {
  loss?: Loss;
  /** The agent's sandbox had to end, with something running in it. */
  hasEndedProcesses: boolean;
}

/** What a workspace does for those files. Paths are from the repository's root. */
export interface Safekeeper {
  withheld(): string[];
  /** Those that were not ignored at the start, and so would have been in the tree. */
  withheldFromTree(): string[];
  /** Too large to copy, and not granted. */
  readOnly(): string[];
  /** Takes in what the person has saved. The agent's sandbox starts again if it has to cover more. */
  beforeCall(isNewExchange: boolean): Promise<Findings>;
  /** For a call that can write, with its arguments as text. Gives what to call when it is over. */
  watchCall(text: string): () => Promise<Findings>;
  /** Has any credentials masked that this output took from a file too large to search. */
  screen(output: string): Promise<void>;
  /** What a process of the agent's has destroyed since the last call. */
  catchUp(): Promise<Loss | undefined>;
  /** `time` is in milliseconds. */
  restoreSince(time: number): Promise<Restoration>;
}

export interface Safekeeping {
  withheld: string[];
  readOnly: string[];
  /** Each with those of its files that an undo has since put back. */
  losses: (Loss & { restored: string[] })[];
}

export const openSafekeeping = (): Safekeeping => ({ withheld: [], readOnly: [], losses: [] });

export function absorbSafekeeping({ withheld, readOnly, losses }: Safekeeping, event: RunEvent): void {
  if (event.type === 'withheld') for (const path of event.paths) withheld.push(path);
  if (event.type === 'frozen') for (const path of event.paths) readOnly.push(path);
  if (event.type === 'lost') losses.push({ ...event, restored: [] });
  if (event.type !== 'rewound' && event.type !== 'rung') return;
  const restored = new Set((event.type === 'rung' ? event.rolledBack : event)?.untracked?.restored);
  // Only the latest loss of a file is sure to have been undone.
  for (const loss of losses.toReversed())
    for (const path of [...loss.deleted, ...loss.rewritten]) if (restored.delete(path)) loss.restored.push(path);
}

export function describeLoss({ deleted, rewritten, modeOnly = [], isCertain }: Loss, most = 10): string {
  const intact = new Set(modeOnly);
  const rewrote = rewritten.filter((path) => !intact.has(path));
  const acts = Object.entries({ deleted, rewrote, 'changed the permissions of': modeOnly })
    .filter(([, paths]) => paths.length > 0)
    .map(([verb, paths]) => `${verb} ${listSome(paths, most)}`);
  return `${isCertain ? 'The agent' : 'Between calls, you or a process that the agent left running'} ${acts.join(', and ')}`;
}

export const hasCopies = ({ deleted, rewritten, uncopied }: Loss): boolean =>
  uncopied.length < deleted.length + rewritten.length;

export const isGranted = (root: string, { read }: Allow, path: string): boolean =>
  read.some((granted) => isInside(`${root}/${path}`, granted));

export const isGivenToChecks = ({ started, grants }: State, path: string): boolean =>
  isGranted(started.repository, grants.lasting, path);

export const flagsFor = (kind: 'read' | 'write', paths: string[]): string =>
  paths
    .slice(0, 3)
    .map((path) => `--allow-${kind} ${shellQuote(path)}`)
    .join(' ');

/** For a check that failed, which may have needed one. Empty if the checks lacked none. */
export function withheldFromChecks(state: State): string[] {
  const paths = state.safekeeping.withheld.filter((path) => !isGivenToChecks(state, path));
  if (paths.length === 0) return [];
  return [
    `Withheld from the checks, for the credentials in them: ${listSome(paths)}.`,
    `The person can give one to the checks alone, as with ${flagsFor('read', paths.slice(0, 1))}.`,
  ];
}
