import { resolve } from 'node:path';
import { locate } from '../../../config/places.ts';
import { compare } from '../../../eval/compare.ts';
import {
  comparisonBlocks,
  describeExpense,
  harnessLines,
  headline,
  scoreLines,
  unscoredBlocks,
} from '../../../eval/describe.ts';
import { caseFromCommit } from '../../../eval/new-task.ts';
import { isReport, readReport } from '../../../eval/read-report.ts';
import type { Comparison, Report } from '../../../eval/schema.ts';
import { renderText, section } from '../../../report/blocks.ts';
import { EXIT_CODES } from '../../../schema/result.ts';
import { SetupError } from '../../../util/errors.ts';
import { count, oneLine, shellQuote } from '../../../util/text.ts';
import { type Args, atMostOne } from '../args.ts';
import { testRules } from '../eval/rules.ts';
import { cutShort, inSession, type Session, saveReport } from '../eval/session.ts';
import { addFromSweBench } from '../eval/swe-bench.ts';
import { print, printJson, table, tell, textStyle } from '../output.ts';
import { taskFrom } from '../task.ts';

export async function evaluate(args: Args): Promise<number> {
  const mode = atMostOne(args, ['compare', 'validate', 'rules', 'from-commit', 'from-swe-bench']);
  if (mode === 'from-swe-bench') return addFromSweBench(args);
  if (args.has('instance'))
    throw new SetupError("--instance goes with --from-swe-bench. Choose a suite's tasks with --only.");
  if (mode === 'from-commit') return addFromCommit(args);
  if (args.has('check'))
    throw new SetupError(
      "--check goes with --from-commit or --from-swe-bench. A suite's tasks are scored by their own checks.",
    );
  const earlier = mode === 'compare' ? await readReport(resolve(args.value('compare') as string)) : undefined;
  if (args.operand !== undefined && (earlier || !mode) && isReport(args.operand)) {
    const report = await readReport(resolve(args.operand));
    return show(args, report, earlier && compared(earlier, report));
  }
  return inSession(args, mode === 'rules' ? 3 : 1, async (session) => {
    if (mode === 'validate') return validate(args, session);
    if (mode === 'rules') return testRules(args, session);
    const report = await session.evaluate(session.variant, [1, session.repeat]);
    const comparison = earlier && compare(earlier, report);
    const page = await saveReport(session, 'report', report, comparison);
    if (report.isComplete) session.trialStore.finish();
    show(args, report, comparison, page);
    if (!report.isComplete) return cutShort(session);
    return report.unscored === report.trials ? EXIT_CODES.stopped : 0;
  });
}

function compared(earlier: Report, report: Report): Comparison {
  const comparison = compare(earlier, report);
  if (comparison.paired > 0) return comparison;
  throw new SetupError(
    'The two reports have no scored task in common, so there is nothing to compare. Run both on the same suite.',
  );
}

function show(args: Args, report: Report, comparison?: Comparison, page?: string): number {
  if (args.has('json')) {
    printJson({ ...report, comparison });
    return 0;
  }
  const rows = report.tasks.map(({ name, solved, trials, overclaimed, unscored, perSolved }) => [
    oneLine(name),
    `${solved}/${trials - unscored}`,
    `${overclaimed || ''}`,
    `${unscored || ''}`,
    solved > 0 ? describeExpense(perSolved) : '',
  ]);
  const blocks = [
    headline(report),
    scoreLines(report),
    ...section('Harness', harnessLines(report)),
    ...unscoredBlocks(report),
    ...(comparison ? comparisonBlocks(comparison) : []),
    ...(page
      ? section('Next', {
          items: [
            ['The report: ', { code: page }],
            ['Why trials failed: ', { code: `assay learn ${shellQuote(report.folder)}` }],
          ],
        })
      : []),
  ];
  print(
    `${table([['TASK', 'SOLVED', 'OVERCLAIMED', 'UNSCORED', 'FOR EACH SOLVED'], ...rows])}\n${renderText(blocks, textStyle())}`,
  );
  return 0;
}

async function validate(args: Args, session: Session): Promise<number> {
  const tasks = await session.validate();
  if (session.signal.aborted) return cutShort(session);
  session.trialStore.finish();
  const unsound = tasks.filter(({ faults }) => faults.length > 0);
  const items = unsound.map(({ name, faults }) => [`${name}: ${faults.join(' ')}`]);
  const title = `${tasks.length - unsound.length} of ${count(tasks.length, 'task')} fail at the start, and are solved by their reference`;
  if (args.has('json')) printJson({ version: 1, tasks });
  else print(renderText([{ title, tone: unsound.length > 0 ? 'bad' : 'good' }, { items }], textStyle()));
  return unsound.length > 0 ? EXIT_CODES.failed : 0;
}

async function addFromCommit(args: Args): Promise<number> {
  const { operand: suite } = args;
  if (suite === undefined)
    throw new SetupError('Name the suite to add to, as in: assay eval ../evals --from-commit HEAD');
  const places = locate(process.cwd(), process.env);
  const folders: string[] = [];
  for (const revision of args.values('from-commit')) {
    folders.push(
      await caseFromCommit(places, process.env, { suite, revision }, (atBase) => taskFrom(args, { places: atBase })),
    );
    tell(`Wrote ${folders.at(-1)}`);
  }
  if (args.has('json')) printJson({ version: 1, added: folders });
  tell(
    `Its goal is the commit's message, which may give the fix away: edit task.yaml.\nThen test it with: assay eval ${shellQuote(suite)} --validate`,
  );
  return 0;
}
