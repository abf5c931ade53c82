// `assay learn`: why a run failed or was costly, and a lasting remedy as a diff.

import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { locatePlaces, type Places } from '../../../config/places.ts';
import { type Cause, causesOf, type Recurrence, recurrences, traceDigestOf } from '../../../eval/learn/causes.ts';
import type { Remedy } from '../../../eval/learn/remedy.ts';
import { taskFromRun } from '../../../eval/new-task.ts';
import { askForRemedy } from '../../../eval/proposals.ts';
import { isReport, readReport } from '../../../eval/report.ts';
import { remedyDiff } from '../../../eval/settings-diff.ts';
import { findRun, type RecordWithEvents, readRecord, readRun, runIds } from '../../../record/runs.ts';
import { type Block, itemsUpTo, renderText, section } from '../../../report/blocks.ts';
import { describeEvent } from '../../../report/trace.ts';
import { keepLocal, openModel } from '../../../run/models.ts';
import { isVerifyOnly } from '../../../schema/run-kind.ts';
import { attempt, Refusal, SetupError } from '../../../util/errors.ts';
import { count, listSome, plainText, shellQuote, shorten } from '../../../util/text.ts';
import { type Args, atMostOne } from '../args.ts';
import { printJson, printNotice, textStyle, writeOut } from '../output.ts';
import { watchSignals } from '../signals.ts';
import { taskFrom } from '../task.ts';

const RECENT_RUNS = 100;
const CITED_EVENTS = 3;
const DIGEST_CHARS = 12_000;

function recurringIn(runs: string, ids: string[]): Recurrence[] {
  const read = (run: string): Cause[] => attempt(() => causesOf(readRun(runs, run))) ?? [];
  return recurrences(ids.map((run) => ({ run, causes: read(run) })));
}

export async function learn(args: Args): Promise<number> {
  atMostOne(args, ['json', 'diff']);
  const path = args.operand === undefined ? '' : resolve(args.operand);
  if (args.has('all') || isReport(path)) {
    atMostOne(args, ['all', 'diff', 'case', 'model']);
    const report = args.has('all') ? undefined : await readReport(path);
    const runs = report ? join(report.folder, 'runs') : locatePlaces(process.cwd(), process.env).runs;
    if (!report) findRun(runs);
    // To be blocked may be the right end, and then it has no cause.
    const trials = report?.results.filter(({ outcome, verdict }) => outcome !== 'solved' || verdict !== 'blocked');
    const ids = trials?.flatMap(({ run }) => run ?? []).reverse() ?? runIds(runs);
    if (report && !ids.some((id) => existsSync(join(runs, id))) && report.solved < report.trials)
      throw new SetupError(
        `${runs} has no run of assay's own to learn from. Name the folder of an evaluation without --agent.`,
      );
    return showGroups(args, recurringIn(runs, ids), report && runs);
  }
  const places = locatePlaces(process.cwd(), process.env);
  const record =
    path && existsSync(join(path, 'ledger.jsonl'))
      ? readRecord(path)
      : readRun(places.runs, findRun(places.runs, args.operand));
  const { run, group } = record.state.started;
  const verdict = record.state.finished?.result.verdict;
  if (!verdict) throw new Refusal(`Run ${run} has not finished. Wait for it, or continue it with: assay resume ${run}`);
  if (group) throw new SetupError(`Run ${run} is a ${group.kind}. Name one of its runs, which \`assay show\` lists.`);

  const causes = causesOf(record);
  const isSame = (cause: Cause, other: Recurrence): boolean =>
    cause.name === other.name && cause.subject === other.subject;
  const recurring = recurringIn(places.runs, runIds(places.runs).slice(0, RECENT_RUNS)).filter(
    (other) => other.runs.some((id) => id !== run) && causes.some((cause) => isSame(cause, other)),
  );
  const originOf = ({ area, name, events }: Cause): string =>
    `run ${run}, ${area} (${name}), events ${events.slice(0, 5).join(' ')}`;
  const origin = causes[0] ? originOf(causes[0]) : `run ${run}`;
  const remedy = await remedyFor(args, places, record, causes, originOf, origin);
  const suite = args.value('case');
  const taskFolder = suite === undefined ? undefined : await taskFromRun(places, process.env, suite, record, origin);
  if (taskFolder)
    printNotice(
      `Wrote ${taskFolder}. Run it with: assay eval ${shellQuote(suite ?? '')} --only ${basename(taskFolder)}`,
    );

  if (args.has('json'))
    printJson({ version: 1, run, verdict, causes, recurring, remedy: remedy ?? null, case: taskFolder ?? null });
  else if (!args.has('diff'))
    writeOut(renderText(blocksOf(record, causes, recurring, remedy, args.operand ?? run, places), textStyle()));
  else if (remedy?.diff) writeOut(process.stdout.isTTY ? plainText(remedy.diff) : remedy.diff);
  else throw new Refusal('There is no change to propose for this run. `assay learn` says why.');
  return 0;
}

type Proposed = Remedy & { diff: string };

async function remedyFor(
  args: Args,
  places: Places,
  record: RecordWithEvents,
  causes: Cause[],
  originOf: (cause: Cause) => string,
  origin: string,
): Promise<Proposed | undefined> {
  if (args.has('model')) {
    const signal = watchSignals();
    const { sensitivity } = record.state.started.contract;
    const task = await taskFrom(args, { places, contracts: [{ sensitivity }] });
    keepLocal(task);
    const proposed = await askForRemedy(
      await openModel(task, task.choices.work, signal),
      traceDigestOf(record, DIGEST_CHARS),
      signal,
    );
    if ('proposal' in proposed)
      return { ...proposed.proposal, diff: await remedyDiff(places, proposed.proposal, origin) };
    printNotice(`The model's proposal is not used. ${proposed.refusal}`);
  }
  const hasFailed = causes.some(({ isDecisive }) => isDecisive);
  // A remedy that the project has already did not help, so the next cause has its turn.
  for (const cause of causes.filter(({ isDecisive }) => isDecisive === hasFailed)) {
    const diff = cause.remedy && (await remedyDiff(places, cause.remedy, originOf(cause)));
    if (cause.remedy && diff) return { ...cause.remedy, diff };
  }
  return hasFailed && !isVerifyOnly(record.state.kind) && causes[0]?.name !== 'provider'
    ? { kind: 'case', diff: '' }
    : undefined;
}

function blocksOf(
  { state, events }: RecordWithEvents,
  causes: Cause[],
  recurring: Recurrence[],
  remedy: Proposed | undefined,
  named: string,
  { cwd, repository }: Places,
): Block[] {
  const { run } = state.started;
  const command = `assay learn ${shellQuote(named)}`;
  const cited = (seq: number): string[] => {
    const event = events.find((event) => event.seq === seq);
    return [`event ${seq}: ${shorten((event && describeEvent(event, false)?.trim()) || `${event?.type}`, 200)}`];
  };
  const decisiveLabel = (rank: number): string => (rank === 0 ? 'Cause' : 'Also');
  const causeTone = causes[0]?.isDecisive ? 'bad' : 'unsure';
  const next = [
    remedy?.diff && [
      'Nothing was changed. To adopt it: ',
      { code: `${command} --diff | git ${cwd === repository ? '' : `-C ${shellQuote(repository)} `}apply` },
    ],
    remedy?.kind === 'hook' && ['A hook runs only after ', { code: 'assay trust' }],
    !isVerifyOnly(state.kind) && ['To keep this task as an eval case: ', { code: `${command} --case ../evals` }],
  ];
  return [
    {
      title: `${state.finished?.result.verdict}: run ${run}`,
      tone: causes.length > 0 ? causeTone : 'good',
    },
    ...(causes.length === 0
      ? [
          {
            line: [
              isVerifyOnly(state.kind)
                ? 'No agent worked in it, and its checks did their job. `assay show` gives the verdict.'
                : 'Its ledger shows no failure or waste to learn from.',
            ],
          },
        ]
      : []),
    ...causes.flatMap(({ area, name, words, isDecisive, events: seqs }, index) =>
      section(
        `${isDecisive ? decisiveLabel(index) : 'Cost'}: ${area} (${name})`,
        { line: [words] },
        itemsUpTo(CITED_EVENTS, seqs.map(cited)),
      ),
    ),
    ...(recurring.length > 0 ? section('Seen in other runs too', { items: recurring.map(describeGroup) }) : []),
    ...(remedy
      ? section(
          `Remedy: ${remedy.kind === 'case' ? 'an eval case' : `a ${remedy.kind}`}`,
          remedy.diff
            ? { verbatim: remedy.diff.trimEnd() }
            : {
                line: [
                  'No change to the project would prevent this. As an evaluation task, it will show when a harness or a model can solve it.',
                ],
              },
          { items: next.flatMap((item) => (item ? [item] : [])) },
        )
      : []),
  ];
}

const describeGroup = ({ area, name, runs, decided }: Recurrence): string[] => [
  `${area} (${name}): in ${count(runs.length, 'run')}, and a cause of the verdict in ${decided}: ${listSome(runs, 3)}`,
];

function showGroups(args: Args, recurring: Recurrence[], folder?: string): number {
  const blocks = recurring.flatMap((group) =>
    section(
      describeGroup(group).join(),
      { line: [`In the latest: ${group.words}`] },
      { line: [{ code: `assay learn ${shellQuote(join(folder ?? '', group.runs[0] ?? ''))}` }] },
    ),
  );
  if (args.has('json')) printJson({ version: 1, recurring });
  else
    writeOut(
      blocks.length > 0
        ? renderText(blocks, textStyle()).trimStart()
        : 'These runs show no failure or waste to learn from.\n',
    );
  return 0;
}
