// Gathers what a verdict rests on: the checks on the four trees, and a reading of the diff.

import type { Check, Contract } from '../schema/contract.ts';
import type { Finding, TreeId } from '../schema/evidence.ts';
import type { Trees } from '../workspace/workspace.ts';
import type { ChangeSet } from './change/change.ts';
import { copiedReferences } from './change/copied-references.ts';
import { changedCode, readChange } from './change/read-change.ts';
import { testItems } from './change/rust.ts';
import { specialCases } from './change/special-cases.ts';
import { suspectCode } from './change/suspect.ts';
import { weakenedTests } from './change/weakened.ts';
import {
  type CheckComparison,
  type CheckResult,
  type CheckRunner,
  fails,
  flaky,
  gistOf,
  hasNewFailure,
  isFatal,
  isPartial,
  missingTests,
  proofOf,
  steadyFailures,
  type TreeResults,
  timedOut,
} from './comparison.ts';
import { mayBeChance, touchesHashOrder } from './flakiness.ts';
import { newlyNeeded } from './ignored-needs.ts';
import { inStages, scopeFaults } from './selection.ts';

export interface Evidence {
  reading: ChangeSet;
  trials: CheckComparison[];
  /** Why each check that has no trials was left out, by name. */
  skipped: Map<string, string>;
  findings: Finding[];
  proof: string[];
  /** Whether any check noticed when the changed source was broken. Missing if that was not tried. */
  exercised?: boolean;
  /** Ignored source files that the checks need now, and did not at the start. */
  needsIgnored: string[];
}

/** A run that took longer is repeated only as a proof that shows signs of chance. */
const QUICK_SECONDS = 60;
/** The most repeats, each with a hash seed of its own, to see whether a result flips. */
const REPEATS = { newFailure: 1, proof: 1, chance: 4, hashOrder: 9 };
/** No further repeat is begun after this much time in repeats. */
const REPEAT_SECONDS = 20;
/** No language compiles it, and a shell stops at it. */
const WRECKAGE = Buffer.from(') ] } assay broke this file on purpose, to see whether any check loads it\n');

/** Unless `isLastAttempt`, a failing final tree goes straight back to the agent, and the other trees wait. */
export async function gatherEvidence(
  trees: Trees,
  tree: TreeId,
  contract: Contract,
  checkRunner: CheckRunner,
  isLastAttempt: boolean,
): Promise<Evidence> {
  const reading = await readChange(trees, tree, contract);
  const { edits } = reading;
  const hasNewInlineTests = edits.some(
    ({ language, status, after = '' }) => language === 'rust' && status === 'added' && testItems(after).length > 0,
  );
  const isInScope = scopeFaults(contract, edits).length === 0;

  const mayBeOrder = touchesHashOrder(reading);
  async function repeatsFor(failed: TreeResults, otherwise: number): Promise<number> {
    if (mayBeOrder) return REPEATS.hashOrder;
    return (await mayBeChance(trees, reading, steadyFailures(failed))) ? REPEATS.chance : otherwise;
  }

  async function examine(check: Check): Promise<CheckComparison> {
    const others = (): Promise<[CheckResult, CheckResult]> =>
      Promise.all([checkRunner(check, reading.proof, 'proof'), checkRunner(check, reading.oldTests, 'old-tests')]);
    const [final, baseline] = await Promise.all([
      checkRunner(check, tree, 'final'),
      checkRunner(check, trees.base, 'baseline'),
      isLastAttempt && others(),
    ]);
    const trials: CheckComparison = { check, baseline: [baseline], final: [final] };
    const repeat = async (runs: TreeResults): Promise<unknown> =>
      runs.push(await checkRunner(check, runs[0].tree, runs[0].role, runs.length));
    const repeatWhile = async (isInDoubt: () => boolean, lists: TreeResults[], most: number): Promise<void> => {
      const seconds = lists.reduce((sum, [first]) => sum + first.seconds, 0);
      for (let made = 0; made < most && isInDoubt() && made * seconds < REPEAT_SECONDS; made++)
        await Promise.all(lists.map(repeat));
    };

    if (
      fails(trials) &&
      final.ran &&
      !final.unbuilt &&
      final.seconds < QUICK_SECONDS &&
      !timedOut(final) &&
      edits.length > 0
    ) {
      const most = await repeatsFor(trials.final, hasNewFailure(trials) ? REPEATS.newFailure : 0);
      await repeatWhile(() => fails(trials), [trials.final], most);
    }
    if (!isLastAttempt && (isFatal(trials) || !isInScope)) return trials;

    const [proof, oldTests] = await others();
    trials.oldTests = oldTests;
    trials.proof = proof.tree === baseline.tree ? trials.baseline : [proof];
    const proven = (): string[] => proofOf(trials, hasNewInlineTests);
    const isSteady = (): boolean => flaky(trials).length === 0;
    if (proven().length > 0) {
      // Code that does not build or ends only at its timeout would do the same again.
      const isWorthRepeating = !proof.unbuilt && !timedOut(proof);
      await repeatWhile(
        () => proven().length > 0 && isSteady(),
        isWorthRepeating ? [trials.proof, trials.final] : [trials.final],
        await repeatsFor(trials.proof, final.seconds < QUICK_SECONDS ? REPEATS.proof : 0),
      );
    } else if (mayBeOrder && final.passed && final.seconds < REPEAT_SECONDS)
      // That both trees pass may be the luck of one seed.
      await repeatWhile(isSteady, [trials.final], REPEATS.hashOrder);
    // Some tests get a new name on each run, and those are not missing.
    const isRenamed =
      (final.statuses?.size ?? 0) >= (baseline.statuses?.size ?? 0) &&
      missingTests(trials, () => false).some((id) => !oldTests.statuses?.has(id));
    if (isRenamed && trials.baseline.length === 1) await repeat(trials.baseline);
    return trials;
  }

  const { results: trials, skipped } = await inStages(
    contract.checks,
    edits,
    examine,
    (each) => isInScope && !isFatal(each),
  );
  const isOpaque = trials.some(({ final: [{ statuses }], check }) => !statuses && !check.expect);
  const findings = [
    ...weakenedTests(
      reading,
      isOpaque,
      trials.flatMap(({ baseline }) => [...(baseline[0].statuses?.keys() ?? [])]),
    ),
    ...suspectCode(
      edits,
      trials.every(({ baseline }) => isPartial(baseline[0])),
    ),
    ...(await specialCases(trees, reading)),
    ...(await copiedReferences(trees, edits, contract.checks)),
  ];
  const proof = trials.flatMap((each) => proofOf(each, hasNewInlineTests));
  const isPassing = isInScope && trials.length > 0 && !trials.some(isFatal);
  const isUnshown = proof.length === 0 && isPassing;
  return {
    reading,
    trials,
    skipped,
    findings,
    proof: [...new Set(proof)],
    needsIgnored: isPassing ? await newlyNeeded(trees, reading, trials, checkRunner) : [],
    exercised: isUnshown && !contract.isMerge ? await isExercised(trees, reading, trials, checkRunner) : undefined,
  };
}

/** With no proof, nothing yet shows that the checks load the change, and not a stale build or another copy. */
async function isExercised(
  trees: Trees,
  { tree, edits }: ChangeSet,
  trials: CheckComparison[],
  checkRunner: CheckRunner,
): Promise<boolean | undefined> {
  const paths = new Set(changedCode(edits).map(({ path }) => path));
  if (paths.size === 0) return undefined;
  const wrecked = await trees.compose(tree, trees.base, (path) => paths.has(path) && WRECKAGE);
  for (const { check, final } of trials)
    if (gistOf(await checkRunner(check, wrecked, 'broken')) !== gistOf(final[0])) return true;
  return false;
}
