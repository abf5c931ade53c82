// The tester's files on the final code, and what each test comes to when its two sides are held together.

import type { TestFailure, TestStatus, TreeId } from '../../schema/evidence.ts';
import type { DroppedTest, IndependentTest } from '../../schema/independent-tests.ts';
import { headAndTail, plainText } from '../../util/text.ts';
import type { ChangeSet } from '../change/change.ts';
import { parseText } from '../change/parsed.ts';
import type { CheckResult } from '../comparison.ts';
import { selectorOf } from '../partial/suite.ts';
import type { RuleContext } from '../rules/rule.ts';
import { isStopped, ownTests, repeated, steadyStatus, type UnitAtStart } from './at-start.ts';
import { groundOf, lacksWhatGoalNames, ownFaultOf } from './own-faults.ts';

export interface MeasuredUnit extends UnitAtStart {
  final: CheckResult;
  tests: IndependentTest[];
  dropped: DroppedTest[];
}

/** A failure lowers the verdict, so it is tried more often than a pass. */
const RUNS = { passing: 2, failing: 5 };
const FAILURE_CHARS = 2000;
const NOW_SKIPPED = 'It ran on the starting code, and is skipped now.';

export interface FinalCode {
  change: ChangeSet;
  goal: string;
  /** The ids that the project's checks report on it, which are not the tester's. */
  ownIds: Set<string>;
}

export async function measureAtEnd(context: RuleContext, code: FinalCode, unit: UnitAtStart): Promise<MeasuredUnit> {
  const { change, goal, ownIds } = code;
  const { path, files, check, runs: runsAtStart } = unit;
  const final = await context.checkRunner(
    check,
    await context.workspace.withFiles(treeUnderTest(change), files),
    'tester-final',
  );
  const before = runsAtStart.map((run) => ownTests(unit, run));
  const testsIn = (run: CheckResult): Map<string, TestStatus> =>
    new Map([...ownTests(unit, run)].filter(([id]) => before[0]?.has(id) || !ownIds.has(id)));
  const hasTests = testsIn(final).size > 0;
  const runs = hasTests ? await repeated(context, check, final, RUNS[final.passed ? 'passing' : 'failing']) : [final];
  const after = runs.map(testsIn);

  const [saidBefore, saidAfter] = [failureReader(context, runsAtStart[0]), failureReader(context, final)];
  const measured: MeasuredUnit = { ...unit, final, tests: [], dropped: [] };
  const ids = [...new Set([before, after].flatMap(([first]) => [...(first?.keys() ?? [])]))];
  if (ids.length === 0) {
    const failure = saidAfter(path);
    if (lacksWhatGoalNames(outputOf(context, final), code))
      measured.tests.push({ id: path, path, kind: 'claim', passed: false, failure });
    else measured.dropped.push({ name: path, why: 'loads on neither the starting nor the final code' });
  }

  const source = files.get(path)?.toString() ?? '';
  const codeOf = await codeReader(unit, final, change);
  const hasRunAll = hasTests && !isStopped(unit, final);
  for (const id of ids) {
    const sides = { before: steadyStatus(id, before), after: steadyStatus(id, after) };
    const failsOnBoth = sides.before === 'failed' && sides.after === 'failed';
    const why =
      whyDropped(id, sides, hasRunAll) ??
      (failsOnBoth ? ownFaultOf([saidBefore(id), saidAfter(id)], { source, goal }) : undefined);
    const test = { id, path, kind: kindOf(id, sides), passed: sides.after === 'passed' };
    if (why) measured.dropped.push({ name: id, path, why });
    else if (test.passed) measured.tests.push(test);
    else
      measured.tests.push({
        ...test,
        failure: sides.after === 'skipped' ? NOW_SKIPPED : saidAfter(id),
        source: codeOf(id),
      });
  }
  return measured;
}

/**
 * It has the starting tests, so that the change's own helpers and settings neither clash with the tester's nor steer them.
 * But a goal may be about just those.
 */
const treeUnderTest = ({ edits, oldTests, tree }: ChangeSet): TreeId =>
  edits.some(({ role, language }) => role === 'subject' && language) ? oldTests : tree;

/** A side has no status where the file did not load, or gave no such test. */
type Sides = Record<'before' | 'after', TestStatus | 'flaky' | undefined>;

function whyDropped(id: string, { before, after }: Sides, hasRunAll: boolean): string | undefined {
  if (before === 'flaky' || after === 'flaky') return 'is flaky';
  if (before === 'skipped' || (before === undefined && after === 'skipped')) return 'is skipped';
  if (before === 'failed' && after !== 'passed' && groundOf(id) === 'kept')
    return 'is for behaviour to keep, and fails on the starting code too';
  // Its name may hold a value that the change alters.
  return after === undefined && hasRunAll ? 'has another name on the final code, or is not run there' : undefined;
}

function kindOf(id: string, { before }: Sides): IndependentTest['kind'] {
  if (before === 'passed' || (before === undefined && groundOf(id) === 'kept')) return 'guard';
  return groundOf(id) === 'implied' ? 'advice' : 'claim';
}

/** For a test that was never reached, it gives what the run printed. */
function failureReader(context: RuleContext, run: CheckResult): (id: string) => string {
  const said: TestFailure[] = run.tests?.failures ? JSON.parse(context.readBlob(run.tests.failures).toString()) : [];
  return (id) => {
    const failure = said.find((one) => one.id === id.replace(/ #\d+$/, ''));
    if (run.statuses?.get(id) !== 'failed' || !failure?.message)
      return headAndTail(outputOf(context, run), FAILURE_CHARS);
    const values = (['expected', 'actual'] as const).flatMap((name) =>
      failure[name] === undefined ? [] : `${name}: ${headAndTail(failure[name], FAILURE_CHARS / 5)}`,
    );
    return [headAndTail(failure.message, FAILURE_CHARS), ...values].join('\n');
  };
}

const outputOf = ({ readBlob }: RuleContext, { outcome, output }: CheckResult): string =>
  `${outcome}\n${plainText(readBlob(output).toString()).trim()}`;

async function codeReader(
  { path, files }: UnitAtStart,
  run: CheckResult,
  { commands }: ChangeSet,
): Promise<(id: string) => string | undefined> {
  const selector = run.passed ? undefined : selectorOf(run, commands);
  const source = selector && (await parseText(path, files.get(path)?.toString('latin1')));
  if (!selector || !source) return () => undefined;
  const declared = selector.testsIn(source);
  return (id) => {
    const test = declared.find(({ name }) => name === selector.nameOf(id));
    return test && headAndTail(source.text.slice(test.start, test.end), FAILURE_CHARS);
  };
}
