// The entry point, and the one place where adapters are put together.
import { join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readInstructions } from './config/instructions.ts';
import type { Places } from './config/places.ts';
import type { Settings } from './config/resolve.ts';
import { SetupError } from './core/errors.ts';
import { LIMITS } from './core/limits.ts';
import { isScripted, type Model } from './core/model.ts';
import type { Run, RunRecord, SandboxHost, Workspace } from './core/ports.ts';
import { absorb } from './core/state.ts';
import { endpointOf } from './models/providers.ts';
import { remoteModel } from './models/remote.ts';
import { scriptedModel } from './models/scripted.ts';
import { openLedger } from './record/ledger.ts';
import { findRun, newRunId, readRun } from './record/runs.ts';
import { renderMarkdown } from './review/blocks.ts';
import { packet } from './review/packet.ts';
import { startRun } from './run/run.ts';
import { sandboxHost } from './sandbox/host.ts';
import { BUILTIN_TOOLS } from './tools/builtin.ts';
import { type CheckResult, runCheck } from './verify/check.ts';
import { type Checkout, snapshotCheckout, unmatched } from './workspace/checkout.ts';
import { type DeliverOptions, deliver } from './workspace/deliver.ts';
import { gitRunner } from './workspace/git.ts';
import type { Applied } from './workspace/merge.ts';
import { inScratch } from './workspace/scratch.ts';
import { Store } from './workspace/store.ts';
import { removeFolder } from './workspace/transfer.ts';
import { openWorkspace } from './workspace/workspace.ts';

export { initProject } from './config/init.ts';
export { locate } from './config/places.ts';
export { resolveSettings } from './config/resolve.ts';
export { decodeText } from './config/text.ts';
export { findRun, readRun, runIds } from './record/runs.ts';
export type { Applied, DeliverOptions, Places };

/** The build fills this in from package.json. */
declare const ASSAY_VERSION: string;
export const VERSION: string = ASSAY_VERSION;

/** A file that ships beside the bundle. */
export const shipped = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export interface Task extends Settings {
  places: Places;
  env: NodeJS.ProcessEnv;
  unsandboxed: boolean;
  inPlace: boolean;
}

export interface StartOptions {
  /** Cancels the preparation. A run that has started is cancelled through `send`. */
  signal: AbortSignal;
  notify(text: string): void;
}

export async function start(task: Task, { signal: cancel, notify }: StartOptions): Promise<Run> {
  const { places, contract, inPlace } = task;
  const run = newRunId();
  const { time } = contract.budget;
  const deadline = time === undefined ? new AbortController().signal : AbortSignal.timeout(Math.ceil(time * 1000));
  const signal = AbortSignal.any([cancel, deadline]);
  return inScratch(places, run, async (scratch) => {
    const [model, host, checkout, instructions] = await all([
      openModel(task, signal),
      openHost(task, scratch),
      snapshot(task, scratch),
      readInstructions(places.repository),
    ]);
    if (contract.budget.cost !== undefined && model.pricing() === 'unknown') {
      const price = `prices: { ${JSON.stringify(model.name)}: { input: 3, output: 15 } }`;
      throw new SetupError(
        `A cost budget cannot hold, as the price of ${model.name} is not known. Give it in dollars per million tokens in ${places.userConfig}:\n  ${price}`,
      );
    }
    for (const glob of unmatched(checkout, [...contract.scope, ...contract.protect]))
      notify(`${glob} matches no file yet. Globs start at the repository's root.`);
    if (contract.setup.length > 0) notify(`setup: ${contract.setup.join('; ')}`);
    const workspace = await openFiles(task, scratch, host, checkout, signal);
    signal.throwIfAborted();
    return startRun({
      facts: { run, repository: places.repository, contract, assay: VERSION, sandbox: host.kind, inPlace },
      model,
      workspace,
      instructions,
      deadline,
      tools: BUILTIN_TOOLS,
      subfolder: relative(places.repository, places.cwd),
      openLedger: () => openLedger(join(places.runs, run)),
      packet: packetFile,
    });
  }).catch((error) => {
    throw deadline.aborted
      ? new SetupError('The time budget ran out before the first request. --max-time raises it.')
      : error;
  });
}

export async function openModel({ model: choice, places, env }: Task, signal: AbortSignal): Promise<Model> {
  if (!choice) {
    throw new SetupError(
      `No model is set. Pass --model PROVIDER/ID (such as ollama/qwen3-coder), set ASSAY_MODEL, or put \`models: { work: PROVIDER/ID }\` in ${places.userConfig}. \`assay demo\` needs none.`,
    );
  }
  if (!isScripted(choice.name))
    return remoteModel(choice, { env, signal, priceTable: shipped('prices.json'), userAgent: `assay/${VERSION}` });
  const { readDocument } = await import('./config/document.ts');
  const script = await readDocument(resolve(places.cwd, choice.name.slice('scripted/'.length)), LIMITS.scriptBytes);
  return { ...scriptedModel(choice.name, script), window: choice.contextWindow ?? null };
}

/** Where requests would go, without sending any or reading a key. */
export const modelAddress = ({ model }: Task): string | undefined =>
  model && !isScripted(model.name) ? endpointOf(model).baseUrl : undefined;

export const trySandbox = (task: Task): Promise<SandboxHost> => briefly(task, (scratch) => openHost(task, scratch));

export const trySnapshot = (task: Task): Promise<number> =>
  briefly(task, async (scratch) => (await snapshot(task, scratch)).inventory.files.size);

/** Runs the contract's checks on the checkout as it stands, with no model and no record. */
export function tryChecks(task: Task, signal: AbortSignal): Promise<CheckResult[]> {
  return briefly(task, async (scratch) => {
    const [host, checkout] = await all([openHost(task, scratch), snapshot(task, scratch)]);
    const workspace = await openFiles({ ...task, inPlace: false }, scratch, host, checkout, signal);
    const results: CheckResult[] = [];
    for (const check of task.contract.checks)
      results.push(await runCheck(workspace, workspace.base, check, task.contract.build, signal));
    return results;
  });
}

/** Throws a `Refusal`, having changed nothing, if the verdict or a conflict stands in the way. */
export async function apply(
  places: Places,
  env: NodeJS.ProcessEnv,
  prefix: string | undefined,
  options: DeliverOptions,
): Promise<Applied> {
  const record = readRun(places.runs, findRun(places.runs, prefix));
  const { event, ...applied } = await deliver(openStore(places, env), record.state, options);
  if (!event) return applied;
  const ledger = openLedger(record.folder, record.events.length);
  absorb(record.state, ledger.append(event));
  ledger.attach('packet.md', packetFile(record));
  ledger.close();
  return applied;
}

const packetFile = (record: RunRecord): string => renderMarkdown(packet(record));

const openStore = ({ store, repository }: Places, env: NodeJS.ProcessEnv): Store =>
  new Store(store, gitRunner(env, repository));

const snapshot = async ({ places, env }: Task, scratch: string): Promise<Checkout> =>
  snapshotCheckout(places.repository, openStore(places, env), scratch);

function openHost({ places, env, unsandboxed }: Task, scratch: string): Promise<SandboxHost> {
  return sandboxHost({
    env,
    none: unsandboxed,
    repository: places.repository,
    userHome: places.userHome,
    own: [places.home, places.scratchRoot],
    executor: shipped('executor.cjs'),
    ripgrep: async () => (await import('@vscode/ripgrep')).rgPath,
    probeFolder: join(scratch, 'probe'),
  });
}

function openFiles(
  { places, env, contract, inPlace }: Task,
  scratch: string,
  host: SandboxHost,
  checkout: Checkout,
  signal: AbortSignal,
): Promise<Workspace> {
  const setupCache = join(places.scratch, 'setup');
  return openWorkspace({
    store: openStore(places, env),
    checkout,
    host,
    scratch,
    inPlace,
    contract,
    setupCache,
    signal,
  });
}

const briefly = <T>(task: Task, use: (scratch: string) => Promise<T>): Promise<T> =>
  inScratch(task.places, `trial-${newRunId()}`, (scratch) => use(scratch).finally(() => removeFolder(scratch)));

/** Like Promise.all, but a failure waits for the rest, so that nothing is still writing when its folder is removed. */
const all = <T extends readonly unknown[] | []>(promises: T): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> =>
  Promise.allSettled(promises).then(() => Promise.all(promises));
