// The person's untracked files: which were withheld or made read-only, and which a command destroyed.

import type { Allow } from '../schema/access.ts';
import type { FileLoss, RunEvent } from '../schema/events.ts';
import { isInside } from '../util/paths.ts';
import { listSome, shellQuote } from '../util/text.ts';
import type { State, UntrackedState } from './state.ts';

export const initialUntracked = (): UntrackedState => ({ withheld: [], readOnly: [], losses: [] });

export function reduceUntracked({ withheld, readOnly, losses }: UntrackedState, event: RunEvent): void {
  if (event.type === 'withheld') for (const path of event.paths) withheld.push(path);
  if (event.type === 'frozen') for (const path of event.paths) readOnly.push(path);
  if (event.type === 'lost') losses.push({ ...event, restored: [] });
  if (event.type !== 'rewound' && event.type !== 'rung') return;
  const restored = new Set((event.type === 'rung' ? event.rolledBack : event)?.untracked?.restored);
  // Only the latest loss of a file is sure to have been undone.
  for (const loss of losses.toReversed())
    for (const path of [...loss.deleted, ...loss.rewritten]) if (restored.delete(path)) loss.restored.push(path);
}

export function describeLoss({ deleted, rewritten, modeOnly = [], isCertain }: FileLoss, most = 10): string {
  const intact = new Set(modeOnly);
  const rewrote = rewritten.filter((path) => !intact.has(path));
  const acts = Object.entries({ deleted, rewrote, 'changed the permissions of': modeOnly })
    .filter(([, paths]) => paths.length > 0)
    .map(([verb, paths]) => `${verb} ${listSome(paths, most)}`);
  return `${isCertain ? 'The agent' : 'Between calls, you or a process that the agent left running'} ${acts.join(', and ')}`;
}

export const hasCopies = ({ deleted, rewritten, uncopied }: FileLoss): boolean =>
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
  const paths = state.untracked.withheld.filter((path) => !isGivenToChecks(state, path));
  if (paths.length === 0) return [];
  return [
    `Withheld from the checks, for the credentials in them: ${listSome(paths)}.`,
    `The person can give one to the checks alone, as with ${flagsFor('read', paths.slice(0, 1))}.`,
  ];
}
