// `assay tune`: searches the harness's settings on a suite, and proposes the winner as a diff.

import { basename, dirname, join } from 'node:path';
import { compareReports, MEASURES } from '../../../eval/compare.ts';
import { describeDifference, percent, roundTokens } from '../../../eval/describe.ts';
import { askForCandidate, type Candidate } from '../../../eval/proposals.ts';
import type { Report } from '../../../eval/schema.ts';
import { settingsDiff } from '../../../eval/settings-diff.ts';
import { proposerPrompt } from '../../../eval/tune/proposer-prompt.ts';
import { type Aim, type Round, tune as search, type TuneResult } from '../../../eval/tune/search.ts';
import { readRecord } from '../../../record/runs.ts';
import { type Block, renderText, section } from '../../../report/blocks.ts';
import { keepLocal, openModel } from '../../../run/models.ts';
import type { ContractFile } from '../../../schema/contract.ts';
import { EXIT_CODES } from '../../../schema/result.ts';
import { mergeTuning, type Tuning } from '../../../schema/tuning.ts';
import { attempt, SetupError } from '../../../util/errors.ts';
import { count, shellQuote, toJson } from '../../../util/text.ts';
import { type Args, wholeNumber, withFlags } from '../args.ts';
import { type EvalSession, reportCutShort, saveReport, withEvalSession } from '../eval-session.ts';
import { printJson, printNotice, textStyle, writeOut } from '../output.ts';
import { taskFrom } from '../task.ts';

const FIGURES = { solved: percent, tokens: roundTokens, cost: (dollars: number) => `$${dollars.toFixed(4)}` };

class CutShort extends Error {}

/** As a config file would have it. */
function layerOf({ why: _, attempts, plan, planModel, ...tuning }: Candidate): ContractFile {
  const layer = {
    tuning: mergeTuning(tuning),
    plan,
    budget: attempts && { attempts },
    models: planModel && { plan: planModel },
  };
  return JSON.parse(JSON.stringify(layer));
}

export function tune(args: Args): Promise<number> {
  const aim = (args.value('aim') ?? 'solved') as Aim;
  if (!Object.hasOwn(MEASURES, aim)) throw new SetupError(`--aim must be solved, tokens or cost, not "${aim}".`);
  const rounds = wholeNumber(args, 'rounds', 5, 1000);
  const seed = wholeNumber(args, 'seed', 1, 1e9);
  const maxTrials = wholeNumber(args, 'trials', Infinity, 1e9);
  return withEvalSession(args, 3, async (session) => {
    const { variant, spent, repeat, trialStore } = session;
    // The latest of each, which after a test are those of the held-back tasks.
    const latest: Partial<Record<'before' | 'after', Report>> = {};
    const tuned = await search({
      repeat,
      rounds,
      seed,
      aim,
      tasks: session.setups.map(({ about }) => about.name),
      propose: await proposer(args, session, aim),
      async trials(candidate, tasks, range) {
        const tried = candidate ? { ...variant, layers: [...variant.layers, layerOf(candidate)] } : variant;
        const report = await session.evaluate(tried, range, tasks);
        if (!report.isComplete) throw new CutShort();
        if (range[0] === 1) latest[candidate ? 'after' : 'before'] = report;
        return report.results;
      },
      canAfford: (trials) =>
        spent.trials + trials <= maxTrials && spent.dollars * (1 + trials / (spent.trials || 1)) <= spent.limit,
      onRound: (round) => printNotice(describeRound(round, aim)),
    }).catch((error) => (error instanceof CutShort ? undefined : Promise.reject(error)));
    if (!tuned || session.signal.aborted) return reportCutShort(session);

    const { before, after } = latest as Required<typeof latest>;
    if (tuned.test) await saveReport(session, 'before', before);
    const page = tuned.test && (await saveReport(session, 'report', after, compareReports(before, after)));
    const settings = tuned.isAccepted ? layerOf(tuned.finalist as Candidate) : undefined;
    const { userConfig } = session.setups[0]?.task.places ?? { userConfig: '' };
    const diff = settings && (await configDiff(userConfig, settings));
    const { isAccepted: accepted, ...evidence } = tuned;
    const result = {
      version: 1,
      accepted,
      aim,
      seed,
      repeat,
      trials: spent.trials,
      unscored: spent.unscored,
      harness: before.harness,
      ...evidence,
    };
    const whole = { ...result, settings: settings ?? null, diff: diff ?? null, folder: trialStore.folder };
    trialStore.write('tune.json', `${toJson(whole, 2)}\n`);
    const folder = shellQuote(dirname(userConfig));
    const adopt =
      diff && `mkdir -p ${folder} && patch -p1 -d ${folder} < ${shellQuote(trialStore.write('config.diff', diff))}`;
    trialStore.finish();
    if (spent.unscored > 0)
      printNotice(
        `${count(spent.unscored, 'trial')} could not be scored. A candidate's unscored trials count as failures.`,
      );
    if (args.has('json')) printJson(whole);
    else writeOut(renderText(blocksOf(tuned, aim, { diff, adopt, page }), textStyle()));
    return before.unscored === before.trials ? EXIT_CODES.stopped : 0;
  });
}

async function configDiff(file: string, { tuning, plan, budget, models }: ContractFile): Promise<string> {
  return settingsDiff(dirname(file), basename(file), (old) => ({
    ...(tuning && { tuning: mergeTuning(old.tuning as Tuning, tuning) }),
    ...(plan !== undefined && { plan }),
    ...(budget && { budget: { ...(old.budget as object), ...budget } }),
    ...(models && { models: { ...(old.models as object), ...models } }),
  }));
}

async function proposer(args: Args, session: EvalSession, aim: Aim): Promise<Parameters<typeof search>[0]['propose']> {
  const { trialStore, signal, spent, setups } = session;
  const [first] = setups as [EvalSession['setups'][number]];
  const named = args.value('proposer') ?? first.task.contract.models.work;
  const { choices } = await taskFrom(withFlags(args, { 'plan-model': named }), {
    places: first.task.places,
    contracts: [{ models: first.task.contract.models }],
    notify() {},
  });
  // It is shown the traces of every task that is searched.
  for (const { task } of setups) keepLocal({ ...task, choices });
  const model = await openModel(first.task, choices.plan, signal);
  const cascade = args.values('cascade');
  return async (round, best, tried) => {
    const name = `proposal ${round} ${JSON.stringify([aim, named, cascade])}`;
    const kept = trialStore.recall(name);
    if (kept) return { proposal: kept as Candidate };
    const text = proposerPrompt(aim, best, tried, (run) => attempt(() => readRecord(join(trialStore.runs, run))));
    const proposed = await askForCandidate(model, { text, round, cascade }, signal);
    spent.dollars += proposed.usage?.costUsd ?? 0;
    if ('proposal' in proposed) trialStore.note(name, proposed.proposal);
    return proposed;
  };
}

const describeRound = ({ round, refusal, aim: measured, candidate }: Round, aim: Aim): string =>
  `Round ${round}: ${measured ? `${aim} ${describeDifference(measured, FIGURES[aim])}. ${candidate?.why ?? ''}` : `no candidate. ${refusal}`}`.trim();

function blocksOf(
  { isAccepted, why, split, rounds, test }: TuneResult,
  aim: Aim,
  { diff, adopt, page }: Record<string, string | undefined>,
): Block[] {
  const figures = test && [
    [`${aim}: ${describeDifference(test.aim, FIGURES[aim])}`],
    ...(aim === 'solved' ? [] : [[`solved: ${describeDifference(test.solved, percent)}`]]),
  ];
  return [
    { title: isAccepted ? 'A candidate won' : 'No change is proposed', tone: isAccepted ? 'good' : 'unsure' },
    { line: [why] },
    ...(rounds.length > 0
      ? section(`The search, on ${count(split.search.length, 'task')}`, {
          items: rounds.map((round) => [describeRound(round, aim)]),
        })
      : []),
    ...(figures
      ? section(`The test, on ${count(split.heldBack.length, 'task')} that it never saw`, {
          items: [...figures, ['Each trial: ', { code: page ?? '' }]],
        })
      : []),
    ...(diff
      ? section(
          'The change',
          { verbatim: diff.trimEnd() },
          { line: ['Nothing was changed. To adopt it: ', { code: adopt ?? '' }] },
        )
      : []),
  ];
}
