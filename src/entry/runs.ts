import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { readInstructions } from '../config/instructions.ts';
import type { Places } from '../config/places.ts';
import { messageOf, SetupError } from '../core/errors.ts';
import { once } from '../core/once.ts';
import type { Run } from '../core/ports.ts';
import { keptBaselines } from '../record/baselines.ts';
import { openLedger } from '../record/ledger.ts';
import { newRunId } from '../record/runs.ts';
import { seal, signingKey } from '../record/seal.ts';
import { startRun } from '../run/run.ts';
import { BUILTIN_TOOLS } from '../tools/builtin.ts';
import { isRunnerHook } from '../verify/change/roles.ts';
import { type Checkout, unmatched } from '../workspace/checkout.ts';
import { packRest, packStart } from '../workspace/packs.ts';
import { type Comparison, compare } from '../workspace/revisions.ts';
import { inScratch } from '../workspace/scratch.ts';

import {
  all,
  lock,
  openFiles,
  openHost,
  openModel,
  openStore,
  packetFile,
  snapshot,
  type Task,
  VERSION,
} from './parts.ts';

export interface StartOptions {
  /** Cancels the preparation. A run that has started is cancelled through `send`. */
  signal: AbortSignal;
  notify(text: string): void;
}

/** What is being worked on or judged, in the store. */
interface Subject {
  checkout: Checkout;
  comparison?: Comparison;
}

/** Past this, a record's pack of the starting tree is made beside the run, and not after it. */
const PACK_DELAY_MS = 1000;
const MOST_CHECKS_AT_ONCE = 4;

export function start(task: Task, options: StartOptions): Promise<Run> {
  const run = newRunId();
  return inScratch(task.places, run, (scratch) =>
    launch(
      task,
      run,
      scratch,
      snapshot(task, scratch).then((checkout) => ({ checkout })),
      options,
    ),
  );
}

/** Judges a change that is already made. `taskAt` is given the base's files to read settings from. */
export function verify(
  places: Places,
  env: NodeJS.ProcessEnv,
  revisions: { base?: string; head?: string },
  taskAt: (places: Places) => Promise<Task>,
  options: StartOptions,
): Promise<Run> {
  const run = newRunId();
  return inScratch(places, run, async (scratch) => {
    const checkout = await snapshot({ places, env }, scratch);
    // Being ignored would put it beneath all four trees, and out of the diff.
    for (const path of [...checkout.ignored].filter(isRunnerHook)) {
      checkout.ignored.delete(path);
      options.notify(`${path} is ignored by git and could steer the tests, so the checks run without it.`);
    }
    const comparison = await compare(openStore(places, env), checkout, scratch, revisions);
    const task = await taskAt({ ...places, baseFiles: comparison.baseFiles });
    return launch(task, run, scratch, Promise.resolve({ checkout, comparison }), options);
  });
}

async function launch(
  task: Task,
  run: string,
  scratch: string,
  taking: Promise<Subject>,
  { signal: cancel, notify }: StartOptions,
): Promise<Run> {
  const { places, env, inPlace } = task;
  const { budget, scope, protect, mayChangeTests, setup } = task.contract;
  const deadline =
    budget.time === undefined ? new AbortController().signal : AbortSignal.timeout(Math.ceil(budget.time * 1000));
  const signal = AbortSignal.any([cancel, deadline]);
  const hasAgent = places.baseFiles === undefined;
  try {
    const [model, reviewer, host, subject, instructions, checks] = await all([
      hasAgent ? openModel(task, task.model, signal) : undefined,
      task.reviewer && openModel(task, task.reviewer, signal),
      openHost(task, scratch),
      taking,
      hasAgent ? readInstructions(places.repository) : undefined,
      lock(task, scratch, notify),
      Promise.resolve(places.home).then(signingKey),
    ]);
    const unpriced = [model, reviewer].find((used) => budget.cost !== undefined && used?.pricing() === 'unknown');
    if (unpriced) {
      const price = `prices: { ${JSON.stringify(unpriced.name)}: { input: 3, output: 15 } }`;
      throw new SetupError(
        `A cost budget cannot hold, as the price of ${unpriced.name} is not known. Give it in dollars per million tokens in ${places.userConfig}:\n  ${price}`,
      );
    }
    for (const glob of unmatched(subject.checkout, [
      ...scope,
      ...protect,
      ...mayChangeTests,
      ...checks.flatMap(({ when = [] }) => when),
    ]))
      notify(`${glob} matches no file yet. Globs start at the repository's root.`);
    if (setup.length > 0) notify(`setup: ${setup.join('; ')}`);
    const workspace = await openFiles(task, scratch, host, subject, signal);
    signal.throwIfAborted();
    const [store, folder] = [openStore(places, env), join(places.runs, run)];
    const startPacked = once(() => packStart(store, workspace.base, folder));
    const started = startRun({
      facts: {
        run,
        repository: places.repository,
        contract: { ...task.contract, checks },
        assay: VERSION,
        sandbox: host.kind,
        inPlace,
        judging: subject.comparison?.commits,
      },
      model,
      reviewer,
      workspace,
      instructions,
      deadline,
      baselines: keptBaselines(places.baselines, VERSION),
      // Without a network of its own for each, two checks could want the same port.
      width: host.kind === 'bubblewrap' ? Math.min(MOST_CHECKS_AT_ONCE, availableParallelism()) : 1,
      tools: BUILTIN_TOOLS,
      subfolder: relative(places.repository, places.cwd),
      openLedger: () => openLedger(folder),
      async seal(record) {
        await all([startPacked(), packRest(store, record)]).catch((error) =>
          notify(`The trees could not be kept, so this record cannot be rerun: ${messageOf(error)}`),
        );
        await seal(record, packetFile(record), places.home);
      },
    });
    setTimeout(() => startPacked().catch(() => {}), PACK_DELAY_MS).unref();
    return started;
  } catch (error) {
    throw deadline.aborted ? new SetupError('The time budget ran out before the start. --max-time raises it.') : error;
  }
}
