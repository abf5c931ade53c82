// What the runs of one check, on the four trees, say when they are held against each other.

import { RUNNERS } from '../ecosystems/lookup.ts';
import type { Check } from '../schema/contract.ts';
import { type CheckRun, isFailing, type TestStatus, type TreeId, type TreeRole } from '../schema/evidence.ts';
import { lacking } from '../util/counts.ts';
import type { ChangeSet } from './change/change.ts';
import { hasInlineTests } from './change/parsed.ts';

export interface CheckResult extends CheckRun {
  /** By test id. Missing where no runner reported. */
  statuses?: Map<string, TestStatus>;
  /** Some or all of its tests were not run, and are taken to go as they did in a whole run. See partial/runs.ts. */
  isInferred?: true;
}

/** Gives the nth run, from 0, of a check on a tree, and makes it only if it has not been made. */
export type CheckRunner = (check: Check, tree: TreeId, role: TreeRole, nth?: number) => Promise<CheckResult>;

export type TreeResults = [CheckResult, ...CheckResult[]];

/** A tree has several runs only where one was in doubt. */
export interface CheckComparison {
  check: Check;
  baseline: TreeResults;
  final: TreeResults;
  /** These two are put off while the final tree fails and there are attempts left. */
  oldTests?: CheckResult;
  proof?: TreeResults;
  /** Its flaky tests, if they are known not to reach the change. */
  unrelatedFlaky?: string[];
}

const idsIn = (result: CheckResult | undefined, wanted: (status: TestStatus) => boolean): string[] =>
  [...(result?.statuses ?? [])].flatMap(([id, status]) => (wanted(status) ? id : []));

const wasRun = (status: TestStatus | undefined): boolean => status === 'passed' || status === 'failed';

/** A coverage threshold is for the final code with all its own tests. On any other tree, missing it says nothing. */
export const testsPass = ({ passed, belowCoverage }: CheckResult): boolean => passed || belowCoverage === true;

/** It does not name all of its tests. */
export const isPartial = (result: CheckResult): boolean =>
  !result.statuses || idsIn(result, (status) => status === 'broken').length > 0;

/** Two runs with the same gist went alike. */
export const gistOf = ({ passed, unbuilt, tests, tally }: CheckResult): string =>
  JSON.stringify([passed, unbuilt, tests?.passed, tests?.failed, tally]);

export const timedOut = (run: Pick<CheckRun, 'timedOut'>): boolean => run.timedOut === true;

/** The tests that failed in every run. */
export const steadyFailures = (runs: TreeResults): string[] =>
  idsIn(runs[0], isFailing).filter((id) => runs.every(({ statuses }) => statuses?.get(id) !== 'passed'));

/** The tests, or else the check, that both passed and failed on one tree. */
function flips(runs: TreeResults): string[] {
  const failed = new Set(runs.flatMap((run) => idsIn(run, isFailing)));
  const tests = [...failed].filter((id) => runs.some(({ statuses }) => statuses?.get(id) === 'passed'));
  return tests.length > 0 || runs.every(({ passed }) => passed === runs[0].passed) ? tests : [runs[0].name];
}

export const flaky = ({ baseline, final, proof }: CheckComparison): string[] => [
  ...new Set([baseline, final, ...(proof ? [proof] : [])].flatMap(flips)),
];

/** Its flaky tests were so before the change, and passed in every run after it. */
export function flakesOnlyAtStart(comparison: CheckComparison): boolean {
  const atStart = new Set(flips(comparison.baseline));
  return comparison.final.every(({ passed }) => passed) && flaky(comparison).every((id) => atStart.has(id));
}

export const fails = ({ final }: CheckComparison): boolean =>
  final.every(({ passed }) => !passed) && (steadyFailures(final).length > 0 || flips(final).length === 0);

const foundNoTests = ({ statuses, unbuilt }: CheckResult): boolean => statuses?.size === 0 && !unbuilt;

export function hasNewFailure({ check, baseline: [before], final }: CheckComparison): boolean {
  const [after] = final;
  // One package of several may never have had any.
  if (check.folder && foundNoTests(before) && foundNoTests(after)) return false;
  if (before.passed || !before.ran || !after.ran || (after.unbuilt && !before.unbuilt)) return true;
  if (after.failedPackages?.some((folder) => !before.failedPackages?.includes(folder))) return true;
  if (!after.statuses) return Boolean(before.statuses) || (after.tally?.failed ?? 0) > (before.tally?.failed ?? 0);
  const failures = steadyFailures(final);
  // With every test passing, what fails is a step that the old failures may have kept from running.
  if (failures.length === 0) return !before.statuses || (!after.failedPackages && idsIn(before, isFailing).length > 0);
  return failures.some((id) => !isFailing(before.statuses?.get(id)));
}

/** Nobody asked that this check pass whole, and the change has not made it worse. */
export function isAlreadyFailing(comparison: CheckComparison): boolean {
  const { detectedFrom, allowsKnownFailures } = comparison.check;
  const isLenient = detectedFrom !== undefined || allowsKnownFailures === true;
  return isLenient && !comparison.final[0].obstacle && fails(comparison) && !hasNewFailure(comparison);
}

/** The tests that failed at the start and still do, if they are plainly all that is wrong. Otherwise none. */
export function oldFailuresOf(comparison: CheckComparison): string[] {
  const { final } = comparison;
  // Where no test passes, as after an error in collecting them, the rest may never have been run.
  const hasRunOthers = idsIn(final[0], (status) => status === 'passed').length > 0;
  return isAlreadyFailing(comparison) && hasRunOthers && !final[0].cutShort && !timedOut(final[0])
    ? steadyFailures(final)
    : [];
}

/** Those, if the contract lets them go on failing. */
export const knownFailuresOf = (comparison: CheckComparison): string[] =>
  comparison.check.allowsKnownFailures ? oldFailuresOf(comparison) : [];

/** Whether a test fails in `run` that does not in `other`, or the check does as a whole. */
export function isWorseThan(run: CheckResult, other: CheckResult): boolean {
  if (testsPass(run)) return false;
  if (other.passed || !run.statuses || timedOut(run)) return true;
  return idsIn(run, isFailing).some((id) => !isFailing(other.statuses?.get(id)));
}

export const isFatal = (comparison: CheckComparison): boolean => fails(comparison) && !isAlreadyFailing(comparison);

const withoutFile = (id: string): string => id.replace(/^.*?( > |::)/, '');

/** A runner names a row of data by its place, as in `test[case12]`, so one that is put in renames all that follow. */
const withoutPlace = (id: string): string =>
  id.replace(/\[.*\]$/s, (row) => row.replace(/(?<=[[-][a-z_]+)\d+(?=[\]-])/gi, ''));

/** The starting tests that the final tree no longer runs. `mayRename` says that the contract foresaw changes to a test. */
export function missingTests(
  { baseline, final: [after], oldTests }: CheckComparison,
  mayRename: (id: string) => boolean,
): string[] {
  // Where the starting code does not build, only the final code shows which starting tests there are.
  const started = idsIn(baseline[0], wasRun).filter((id) => baseline.every(({ statuses }) => statuses?.has(id)));
  const expected = new Set([...started, ...(isPartial(baseline[0]) ? idsIn(oldTests, wasRun) : [])]);
  // A file that did not load at the start, and now loads only to end.
  for (const id of idsIn(baseline[0], isFailing)) if (after.statuses?.get(id) === 'skipped') expected.add(id);
  const run = idsIn(after, wasRun);
  const arrived = run.filter((id) => !expected.has(id));
  const moved = new Set(arrived.map(withoutFile));
  // A file with no tests stands as one, until it has some.
  const files = new Set(arrived.map((id) => id.split(' > ')[0]));
  const isReplaced = (id: string): boolean =>
    !after.statuses?.has(id) &&
    (files.has(id) ||
      moved.has(withoutFile(id)) ||
      (run.length >= expected.size && mayRename(id) && !oldTests?.statuses?.has(id)));
  const gone = [...expected].filter(
    (id) => !wasRun(after.statuses?.get(id)) && !isFailing(after.statuses?.get(id)) && !isReplaced(id),
  );
  const absent = gone.filter((id) => !after.statuses?.has(id));
  const unmatched = new Set(lacking(absent, arrived, withoutPlace));
  return gone.filter((id) => after.statuses?.has(id) || unmatched.has(id));
}

export const everyTestSkipped = ({ tests }: CheckResult): boolean =>
  tests !== undefined && tests.skipped > 0 && tests.passed + tests.failed === 0;

/** The starting tests that the final code fails or cuts short, though the final tests do not show it. Or else the check. */
export function brokenByChange(comparison: CheckComparison, mayRename: (id: string) => boolean): string[] {
  const { check, oldTests } = comparison;
  const [[before], [after]] = [comparison.baseline, comparison.final];
  if (!oldTests || oldTests.tree === after.tree) return [];
  const failed = idsIn(oldTests, isFailing).filter(
    (id) => !isFailing(after.statuses?.get(id)) && before.statuses?.get(id) !== 'skipped',
  );
  const cutShort = idsIn(before, wasRun).filter(
    (id) => wasRun(after.statuses?.get(id)) && !wasRun(oldTests.statuses?.get(id)) && !mayRename(id),
  );
  if (failed.length > 0) return failed;
  // There may have been no tests at the start.
  const hadNone = before.statuses?.size === 0 && oldTests.statuses?.size === 0;
  if (after.passed && !testsPass(oldTests) && !hadNone && idsIn(oldTests, isFailing).length === 0) return [check.name];
  return after.passed || knownFailuresOf(comparison).length > 0 ? cutShort : [];
}

const UNBUILT_LABEL = ' (the check as a whole: its final tests do not build or load on the starting code)';

/** The tests that fail on the starting code and pass on the final code. Or else the check, if it does as a whole. */
export function proofOf(comparison: CheckComparison, change: ChangeSet): string[] {
  const { check, final, proof } = comparison;
  if (!proof || proof[0].tree === final[0].tree) return [];
  const unsteady = new Set(flaky(comparison));
  const passes = (id: string): boolean =>
    !unsteady.has(id) && final.every(({ statuses }) => statuses?.get(id) === 'passed');
  const tests = steadyFailures(proof).filter(passes);
  if (tests.length > 0 || unsteady.size > 0 || !final[0].passed) return tests;
  const [before] = proof;
  const isDoctest = (id: string): boolean => RUNNERS.some(({ doctests }) => doctests?.id?.test(id));
  const isNew = (id: string): boolean => !before.statuses?.has(id) && !isDoctest(id);
  if (before.unbuilt || (hasNewInlineTests(change) && idsIn(final[0], wasRun).some(isNew)))
    return [check.name + UNBUILT_LABEL];
  // A busy machine can make a slow check time out, but not one that is quick after the change.
  const wasOnlySlow = timedOut(before) && final[0].seconds * 2 > before.seconds;
  return before.ran && !testsPass(before) && !wasOnlySlow ? [check.name] : [];
}

/** Tests that live in a new source file, which the starting code has no place for. */
const hasNewInlineTests = ({ edits }: ChangeSet): boolean =>
  edits.some((edit) => edit.status === 'added' && hasInlineTests(edit));
