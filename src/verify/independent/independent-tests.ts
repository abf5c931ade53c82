// Tests that come from the goal, and not from the change. They can lower a verdict to `needs-review`, and no further.
//
//   1. Take the tester's files, and run each on the starting code.        tester.ts, test-files.ts, at-start.ts
//   2. Run them on the final code, and drop what cannot count.            at-end.ts, own-faults.ts
//   3. If nothing is left, ask the tester once more.
//   4. Give the reasons, the proof, and the rounds for coverage.         rounds.ts

import type { TreeId } from '../../schema/evidence.ts';
import { failedAdvice, failedTests, type TesterReport, type WrittenTests } from '../../schema/independent-tests.ts';
import type { Reason } from '../../schema/result.ts';
import { goalToTest } from '../../state/tested-goal.ts';
import { count, listSome, shorten } from '../../util/text.ts';
import type { ChangeSet } from '../change/change.ts';
import type { CheckComparison } from '../comparison.ts';
import type { Round } from '../coverage/rounds.ts';
import type { RuleContext } from '../rules/rule.ts';
import { type FinalCode, measureAtEnd } from './at-end.ts';
import { measureAtStart } from './at-start.ts';
import { checklistOf } from './checklist.ts';
import { roundsOf } from './rounds.ts';
import type { Files } from './test-files.ts';
import type { Tester } from './tester.ts';

export interface IndependentEvidence {
  report: TesterReport;
  reasons: Reason[];
  advice: Reason[];
  /** The tests that fail on the starting code and pass on the final code. */
  proof: string[];
  rounds: Round[];
  files: Files;
  trees: TreeId[];
}

export async function runIndependentTests(
  context: RuleContext,
  { change, comparisons }: { change: ChangeSet; comparisons: CheckComparison[] },
  tester: Tester,
): Promise<IndependentEvidence | undefined> {
  const written = await tester.tests();
  if (!written) return undefined;
  const ownIds = new Set(comparisons.flatMap(({ final }) => [...(final[0].statuses?.keys() ?? [])]));
  const code = { change, ownIds, goal: goalToTest(context.state) };
  const first = await measure(context, code, written);
  const isOfUse = ({ report }: IndependentEvidence): boolean => report.tests.length > 0;
  const last = isOfUse(first) || written.isLast ? written : await tester.askAgain();
  const evidence = last === written ? first : await measure(context, code, last);
  if (isOfUse(evidence)) tester.keep(last);
  return evidence;
}

async function measure(context: RuleContext, code: FinalCode, written: WrittenTests): Promise<IndependentEvidence> {
  const { change, goal } = code;
  const atStart = await measureAtStart(context, written);
  const all = await Promise.all(atStart.units.map((unit) => measureAtEnd(context, code, unit)));
  const units = all.filter(({ tests }) => tests.length > 0);
  const tests = units.flatMap((unit) => unit.tests);
  const files = new Map(units.flatMap((unit) => [...unit.files]));
  const { model, run, isReused, account } = written;
  const report: TesterReport = {
    model,
    run,
    isReused,
    files: [...files.keys()],
    tests,
    checklist: checklistOf(account, goal, tests),
    // A helper that is named like a test file has no tests of its own.
    dropped: [...atStart.dropped.filter(({ name }) => !files.has(name)), ...all.flatMap(({ dropped }) => dropped)],
  };
  return {
    report,
    reasons: reasonsOf(report),
    advice: adviceOf(report),
    proof: tests.filter(({ kind, passed }) => passed && kind !== 'guard').map(({ id }) => id),
    rounds: (await Promise.all(units.map((unit) => roundsOf(context.workspace, unit, change)))).flat(),
    files,
    trees: units.flatMap(({ runs, final }) => [runs[0].tree, final.tree]),
  };
}

const namesOf = (tests: { id: string }[]): string =>
  listSome(
    tests.map(({ id }) => shorten(id, 200)),
    5,
  );

function reasonsOf(report: TesterReport): Reason[] {
  if (report.tests.length === 0) {
    const why = listSome(
      report.dropped.map(({ name, why }) => `${shorten(name, 200)} ${why}`),
      5,
    );
    const message = `The tester gave no test that could be used, so nothing checked the change against the goal: ${why || 'it added no test file'}.`;
    return [{ code: 'no-independent-tests', message }];
  }
  const failed = failedTests(report);
  if (failed.length === 0) return [];
  const message = `The final code fails ${count(failed.length, 'independent test')}, written from the goal alone: ${namesOf(failed)}.`;
  return [{ code: 'independent-test-failed', message }];
}

function adviceOf(report: TesterReport): Reason[] {
  const failed = failedAdvice(report);
  if (failed.length === 0) return [];
  const message = `Advice, which lowers no verdict: an independent tester thinks that the goal implies more, and these tests of that fail: ${namesOf(failed)}.`;
  return [{ code: 'independent-test-failed', message, isAdvice: true }];
}
