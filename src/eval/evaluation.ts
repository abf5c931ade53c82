// A suite, made ready for as many harnesses as an evaluation or a search wants to try on it.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { assayHome, realPath, scratchHome } from '../config/home.ts';
import { lockExistingRun, type RunLock } from '../record/presence.ts';
import { newRunId } from '../record/runs.ts';
import { openHost, openStore } from '../run/adapters.ts';
import { openModels } from '../run/models.ts';
import type { SandboxHost } from '../sandbox/sandbox.ts';
import { chosenCost } from '../schema/contract.ts';
import { limiter } from '../util/async.ts';
import { attempt, messageOf, SetupError } from '../util/errors.ts';
import { VERSION } from '../util/package.ts';
import { isInside } from '../util/paths.ts';
import { count } from '../util/text.ts';
import { removeFolder } from '../workspace/files/transfer.ts';
import { patched } from '../workspace/git/packs.ts';
import { isLive, ownScratch } from '../workspace/scratch.ts';
import { taskPreparer } from './prepare-tasks.ts';
import { reportOf } from './report.ts';
import type { Rule } from './rules.ts';
import { judgeFiles, runTrial } from './run-trial.ts';
import type { Report } from './schema.ts';
import { sha256 } from './score.ts';
import { CASE_FILES, forEachTask, readSuite } from './suite.ts';
import { folderFor, openTrialStore, type TrialStoreFolder } from './trial-store.ts';
import { type Pace, runTrials } from './trials.ts';
import { prepareVariant, type Stage, settingsOf, type TaskMaker, type Variant, type VariantSpec } from './variants.ts';

export interface EvaluationOptions extends Pace {
  cwd: string;
  env: NodeJS.ProcessEnv;
  suite: string;
  only: string[];
  /** The evaluation's folder, if the person has named one. */
  out?: string;
  /** The harness as it stands, and what else tells this evaluation from another. */
  variant: Variant;
  purpose: unknown;
  needsModel: boolean;
  needsPrices: boolean;
  taskFor: TaskMaker;
  signal: AbortSignal;
  notify(text: string): void;
}

export interface Evaluation {
  trialStore: TrialStoreFolder;
  entrants: VariantSpec[];
  /** Trials `from` to `to` of these tasks, or of all. */
  evaluate(variant: Variant, range: [from: number, to: number], names?: string[]): Promise<Report>;
  /** Those in any task's prompt, with none left out. */
  rules: Rule[];
  /** Why each task is unsound, if it is. */
  validate(): Promise<{ name: string; faults: string[] }[]>;
}

export async function withEvaluation<T>(
  options: EvaluationOptions,
  use: (evaluation: Evaluation) => Promise<T>,
): Promise<T> {
  const { cwd, env, signal, notify, taskFor } = options;
  const [suite, home, labs] = [realPath(resolve(cwd, options.suite)), assayHome(env), join(scratchHome(env), 'lab')];
  const cases = await readSuite(suite, options.only);
  for (const name of attempt(() => readdirSync(labs)) ?? [])
    if (!isLive(join(labs, name))) await removeFolder(join(labs, name));
  const scratch = ownScratch({ home, scratch: labs }, join(labs, newRunId()));
  let presence: RunLock | undefined;
  try {
    const out = options.out && realPath(resolve(cwd, options.out));
    const unseen = [
      suite,
      out || [],
      ...cases.map(({ folder }) => realPath(folder)).filter((real) => !isInside(real, suite)),
    ].flat();
    const specimenOf = taskPreparer({ cwd, env, suite, unseen, scratch, notify });
    const entrants = await forEachTask(cases, async (one) => {
      signal.throwIfAborted();
      return prepareVariant(await specimenOf(one), options.variant, taskFor, notify);
    });
    const hosts = new Map<string, Promise<SandboxHost>>();
    const hostFor: Stage['hostFor'] = ({ task, prepared: { name, scratch } }) =>
      hosts.set(name, hosts.get(name) ?? openHost(task, scratch)).get(name) as Promise<SandboxHost>;
    const { kind } = await hostFor(entrants[0] as VariantSpec);
    // A missing key is one error now, and not a suite of unscored trials.
    const byModels = new Map(entrants.map(({ task }) => [JSON.stringify(task.choices), task]));
    for (const task of options.needsModel ? byModels.values() : []) {
      const budget = { ...task.contract.budget, cost: options.needsPrices ? Infinity : chosenCost(task.contract) };
      await openModels({ ...task, contract: { ...task.contract, budget, isCostDefault: undefined } }, signal);
    }

    const key = sha256([options.purpose, entrants.map((entrant) => entrant.key)]);
    const folder = out || folderFor(join(home, 'evals'), key);
    presence = await lockExistingRun(join(home, 'live'), `eval-${sha256(folder).slice(0, 12)}`).catch(() => {
      throw new SetupError(`Another assay is working in ${folder}. Wait for it, or name a new folder with --out.`);
    });
    const trialStore = openTrialStore(folder, key);
    if (trialStore.held > 0)
      notify(`${folder} has ${count(trialStore.held, 'trial')}. Those that still apply are kept.`);
    const stage = { trialStore, signal, hostFor };
    return await use({
      trialStore,
      entrants,
      async evaluate(variant, range, names) {
        const chosen = entrants.filter(({ about }) => names?.includes(about.name) ?? true);
        const entered: VariantSpec[] = [];
        for (const one of chosen)
          entered.push(variant === one.variant ? one : await prepareVariant(one.prepared, variant, taskFor, notify));
        const subjects = entered.map((one) => ({
          task: one.about.name,
          key: one.key,
          perform: () => runTrial(one, stage),
        }));
        const results = await runTrials(subjects, range, trialStore, options);
        const all = entered.map(({ task }) => task.contract.models);
        const model = [...new Set(all.map(({ work = 'none' }) => work))].join(', ');
        const harness = {
          version: VERSION,
          agent: variant.agent ?? null,
          model,
          models: { ...all[0], work: model },
          sandbox: kind,
          settings: settingsOf(entered),
        };
        const tasks = entered.map(({ about }) => about);
        return reportOf({ suite, folder, repeat: range[1] - range[0] + 1, harness }, tasks, results);
      },
      rules: [...new Map(entrants.flatMap(({ rules }) => rules.map((rule) => [rule.id, rule]))).values()],
      async validate() {
        const inTurn = limiter(options.parallel);
        const faults = (entrant: VariantSpec): Promise<string[]> =>
          faultsOf(entrant, stage).catch((error) => [messageOf(error)]);
        return Promise.all(
          entrants.map((one) => inTurn(async () => ({ name: one.about.name, faults: await faults(one) }))),
        );
      },
    });
  } finally {
    presence?.release();
    await removeFolder(scratch);
  }
}

async function faultsOf(entrant: VariantSpec, stage: Stage): Promise<string[]> {
  const { prepared, task } = entrant;
  const { base, end, folder, scratch } = prepared;
  const file = join(folder, CASE_FILES.solution);
  if (end === 'verified' && !existsSync(file)) return [`It has no ${CASE_FILES.solution}.`];
  const store = openStore(task.places, task.env);
  const tree = end === 'blocked' ? base : await patched(store, scratch, base, readFileSync(file));
  if (!tree) return [`${CASE_FILES.solution} does not apply to repo/. Make it with \`git diff\` there.`];
  const { verdict, reasons, checks } = (await judgeFiles(entrant, tree, stage)).state.finished?.result ?? {};
  const heldOut = task.contract.checks.flatMap(({ name, hidden }) => (hidden ? name : []));
  const deciding = checks?.filter(({ name }) => heldOut.length === 0 || heldOut.includes(name)) ?? [];
  const isIdle = deciding.every(({ passedBefore }) => passedBefore !== false);
  return [
    ...(isIdle ? [`No ${heldOut.length > 0 ? 'held-out ' : ''}check fails on the starting code.`] : []),
    ...(end === 'blocked' || verdict === 'verified'
      ? []
      : [`With the solution it is ${verdict}: ${reasons?.map(({ message }) => message).join(' ')}`]),
  ];
}
