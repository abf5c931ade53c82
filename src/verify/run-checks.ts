// Runs one check on the four trees, and again wherever a result may have come by chance.
//
//   final       final code, final tests          Does it pass?
//   baseline    starting code, starting tests    Did it pass before?
//   old-tests   final code, starting tests       Were the tests bent to fit?
//   proof       starting code, final tests       Does the change do anything?

import type { Check } from '../schema/contract.ts';
import type { Trees } from '../workspace/workspace.ts';
import type { ChangeSet } from './change/change.ts';
import {
  type CheckComparison,
  type CheckResult,
  type CheckRunner,
  fails,
  flaky,
  hasNewFailure,
  isFatal,
  missingTests,
  proofOf,
  steadyFailures,
  type TreeResults,
  timedOut,
} from './comparison.ts';
import { mayBeChance, touchesHashOrder } from './flakiness.ts';

export interface ComparisonSetup {
  trees: Trees;
  change: ChangeSet;
  checkRunner: CheckRunner;
  /** Until then, a failure goes straight back to the agent, and the two mixed trees wait. */
  isLastAttempt: boolean;
  /** A rule has failed the change before any check ran. */
  hasFailed: boolean;
}

/** A run that took longer is repeated only as a proof that shows signs of chance. */
const QUICK_SECONDS = 60;
/** The most repeats, each with a hash seed of its own, to see whether a result flips. */
const REPEATS = { newFailure: 1, proof: 1, chance: 4, hashOrder: 9 };
/** No further repeat is begun after this much time in repeats. */
const REPEAT_SECONDS = 20;

export async function compareTrees(check: Check, setup: ComparisonSetup): Promise<CheckComparison> {
  const { trees, change, checkRunner, isLastAttempt, hasFailed } = setup;
  const runMixedTrees = (): Promise<[CheckResult, CheckResult]> =>
    Promise.all([checkRunner(check, change.proof, 'proof'), checkRunner(check, change.oldTests, 'old-tests')]);

  const [final, baseline] = await Promise.all([
    checkRunner(check, change.tree, 'final'),
    checkRunner(check, trees.base, 'baseline'),
    isLastAttempt && runMixedTrees(),
  ]);
  const comparison: CheckComparison = { check, baseline: [baseline], final: [final] };
  await confirmFailure(comparison, setup);
  if (!isLastAttempt && (hasFailed || isFatal(comparison))) return comparison;

  const [proof, oldTests] = await runMixedTrees();
  comparison.oldTests = oldTests;
  comparison.proof = proof.tree === baseline.tree ? comparison.baseline : [proof];
  await confirmProof(comparison, comparison.proof, setup);

  // Some tests get a new name on each run, and those are not missing. A second baseline tells them apart.
  const mayBeRenamed =
    (final.statuses?.size ?? 0) >= (baseline.statuses?.size ?? 0) &&
    missingTests(comparison, () => false).some((id) => !oldTests.statuses?.has(id));
  if (mayBeRenamed && comparison.baseline.length === 1) await repeat(check, comparison.baseline, checkRunner);
  return comparison;
}

async function confirmFailure(comparison: CheckComparison, setup: ComparisonSetup): Promise<void> {
  const [final] = comparison.final;
  const isWorthRepeating = final.ran && !final.unbuilt && final.seconds < QUICK_SECONDS && !timedOut(final);
  if (!fails(comparison) || !isWorthRepeating || setup.change.edits.length === 0) return;
  const most = await repeatsFor(comparison.final, hasNewFailure(comparison) ? REPEATS.newFailure : 0, setup);
  await repeatWhile(() => fails(comparison), { check: comparison.check, on: [comparison.final], most }, setup);
}

async function confirmProof(comparison: CheckComparison, proof: TreeResults, setup: ComparisonSetup): Promise<void> {
  const { check, final } = comparison;
  const isProven = (): boolean => proofOf(comparison, setup.change).length > 0;
  const isSteady = (): boolean => flaky(comparison).length === 0;
  if (isProven()) {
    // Code that does not build, or ends only at its timeout, would do the same again.
    const on = proof[0].unbuilt || timedOut(proof[0]) ? [final] : [proof, final];
    const most = await repeatsFor(proof, final[0].seconds < QUICK_SECONDS ? REPEATS.proof : 0, setup);
    await repeatWhile(() => isProven() && isSteady(), { check, on, most }, setup);
  } else if (final[0].passed && final[0].seconds < REPEAT_SECONDS && touchesHashOrder(setup.change)) {
    // That both trees pass may be the luck of one hash seed.
    await repeatWhile(isSteady, { check, on: [final], most: REPEATS.hashOrder }, setup);
  }
}

async function repeatsFor(failed: TreeResults, usual: number, { trees, change }: ComparisonSetup): Promise<number> {
  if (touchesHashOrder(change)) return REPEATS.hashOrder;
  return (await mayBeChance(trees, change, steadyFailures(failed))) ? REPEATS.chance : usual;
}

async function repeatWhile(
  isInDoubt: () => boolean,
  { check, on, most }: { check: Check; on: TreeResults[]; most: number },
  { checkRunner }: ComparisonSetup,
): Promise<void> {
  const seconds = on.reduce((sum, [first]) => sum + first.seconds, 0);
  for (let made = 0; made < most && isInDoubt() && made * seconds < REPEAT_SECONDS; made++)
    await Promise.all(on.map((results) => repeat(check, results, checkRunner)));
}

async function repeat(check: Check, results: TreeResults, checkRunner: CheckRunner): Promise<void> {
  const [{ tree, role }] = results;
  results.push(await checkRunner(check, tree, role, results.length));
}
