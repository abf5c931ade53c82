import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { realPath } from '../config/home.ts';
import { asAtBase, type Places } from '../config/places.ts';
import type { Settings } from '../config/resolve.ts';
import type { Check, Contract } from '../core/contract.ts';
import type { Group } from '../core/crew.ts';
import { SetupError } from '../core/errors.ts';
import type { TreeId } from '../core/events.ts';
import type { Guidance } from '../core/guidance.ts';
import { LIMITS } from '../core/limits.ts';
import type { Model, ModelChoice } from '../core/model.ts';
import type { RunRecord, SandboxHost, Workspace } from '../core/ports.ts';
import type { Tool } from '../core/tool.ts';
import { remoteModel } from '../models/remote.ts';
import { scriptedModel } from '../models/scripted.ts';
import { newRunId } from '../record/runs.ts';
import { renderMarkdown } from '../review/blocks.ts';
import { packet } from '../review/packet.ts';
import { sandboxHost } from '../sandbox/host.ts';
import { type Checkout, snapshotCheckout } from '../workspace/checkout.ts';
import { gitRunner } from '../workspace/git.ts';
import { lockChecks } from '../workspace/lock.ts';
import type { Comparison } from '../workspace/revisions.ts';
import { inScratch } from '../workspace/scratch.ts';
import { Store } from '../workspace/store.ts';
import { removeFolder } from '../workspace/transfer.ts';
import { openWorkspace } from '../workspace/workspace.ts';

/** The build fills this in from package.json. */
declare const ASSAY_VERSION: string;
export const VERSION: string = ASSAY_VERSION;

/** A file that ships beside the bundle. */
export const shipped = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The members of a fleet or a best-of, with their keys and addresses whole. */
export interface Team extends Omit<Group, 'members'> {
  members: { name: string; after: string[]; task: Task }[];
}

export interface Task extends Settings {
  places: Places;
  env: NodeJS.ProcessEnv;
  unsandboxed: boolean;
  inPlace: boolean;
  team?: Team;
  /** For a worker, whose repository may not have the job's instructions and skills. */
  guidance?: Guidance;
  /** Folders that no sandbox may see, beyond assay's own. */
  unseen?: string[];
  /** A library user's own. */
  custom?: { model?: Model & { isLocal?: boolean }; tools: Tool[] };
}

export async function openModel(
  { places, env, custom }: Task,
  choice: ModelChoice | undefined,
  signal: AbortSignal,
): Promise<Model> {
  if (!choice) {
    throw new SetupError(
      `No model is set. Pass --model PROVIDER/ID (such as ollama/qwen3-coder), set ASSAY_MODEL, or put \`models: { work: PROVIDER/ID }\` in ${places.userConfig}. \`assay demo\` needs none.`,
    );
  }
  if (choice.name === custom?.model?.name) return custom.model;
  if (!choice.script)
    return remoteModel(choice, { env, signal, priceTable: shipped('prices.json'), userAgent: `assay/${VERSION}` });
  const { readDocument } = await import('../config/document.ts');
  const script = await readDocument(choice.script, LIMITS.scriptBytes);
  return { ...scriptedModel(choice.name, script), window: choice.contextWindow ?? null };
}

/** The part of a task that its files and sandboxes depend on. */
type Ground = Pick<Task, 'places' | 'env' | 'unsandboxed' | 'inPlace' | 'unseen'> & {
  contract: Contract;
  isResumed?: boolean;
  isSession?: boolean;
  origin?: TreeId;
};

export const packetFile = (record: RunRecord): string => renderMarkdown(packet(record));

export const openStore = ({ store, repository }: Places, env: NodeJS.ProcessEnv): Store =>
  new Store(store, gitRunner(env, repository));

export const snapshot = async (
  { places, env }: Pick<Task, 'places' | 'env'>,
  scratch: string,
  calls?: string[],
): Promise<Checkout> =>
  snapshotCheckout(places.repository, openStore(places, env), scratch, join(places.scratch, 'trees'), calls);

export const lock = (
  { places, env, contract }: Task,
  scratch: string,
  notify: (text: string) => void,
): Promise<Check[]> =>
  lockChecks(contract.checks, {
    store: openStore(places, env),
    repository: places.repository,
    scratch,
    sourceOf: (path) => asAtBase(places, path),
    notify,
  });

export function openHost(
  { places, env, unsandboxed, contract, unseen = [] }: Ground,
  scratch: string,
  probeMemo?: string,
): Promise<SandboxHost> {
  return sandboxHost({
    env,
    none: unsandboxed,
    repository: places.repository,
    userHome: places.userHome,
    own: [
      places.home,
      places.scratchRoot,
      ...unseen,
      ...contract.checks.flatMap(({ hidden }) => (hidden ? realPath(hidden) : [])),
    ],
    executor: shipped('executor.cjs'),
    hooks: shipped('hooks'),
    ripgrep: async () => (await import('@vscode/ripgrep')).rgPath,
    probeFolder: join(scratch, 'probe'),
    probeMemo,
  });
}

export const backupFolder = ({ backups }: Places, run: string): string => join(backups, run);

export function openFiles(
  { places, env, contract, inPlace, isResumed, isSession, origin }: Ground,
  scratch: string,
  host: SandboxHost,
  { checkout, comparison }: { checkout: Checkout; comparison?: Partial<Comparison> },
  signal: AbortSignal,
): Promise<Workspace> {
  const [store, setupCache] = [openStore(places, env), join(places.scratch, 'setup')];
  return openWorkspace({
    store,
    checkout,
    base: comparison?.base,
    head: comparison?.head,
    parents: comparison?.parents,
    unchecked: comparison?.unchecked,
    origin,
    host,
    scratch,
    inPlace,
    isResumed,
    isSession,
    backup: inPlace ? backupFolder(places, basename(scratch)) : undefined,
    contract,
    setupCache,
    signal,
  });
}

export const briefly = <T>({ places }: Pick<Task, 'places'>, use: (scratch: string) => Promise<T>): Promise<T> =>
  inScratch(places, `trial-${newRunId()}`, (scratch) => use(scratch).finally(() => removeFolder(scratch)));

/** Like Promise.all, but a failure waits for the rest, so that nothing is still writing when its folder is removed. */
export const all = <T extends readonly unknown[] | []>(
  promises: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> =>
  Promise.allSettled(promises).then(() => Promise.all(promises));
