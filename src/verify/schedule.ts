// The order in which the checks of one tree run, and which of them are left out.
//
// The linters start first. While the agent has attempts left, the tests wait for them, and a retry starts with the tests that
// failed last: either kind of failure goes straight back. Otherwise the suite starts at once, while the change is being read.
// A stop hook has a time limit. There the tests nearest to the change go before all others, and their failure ends it.

import { testChecks } from '../schema/contract.ts';
import type { Change } from '../schema/events.ts';
import type { CheckSummary, TreeId } from '../schema/evidence.ts';
import type { Reason } from '../schema/result.ts';
import { allOrThrow } from '../util/async.ts';
import { needsNoProof } from './basis.ts';
import type { ChangeSet } from './change/change.ts';
import { summarizeChecks } from './check-reasons.ts';
import { type CheckComparison, isFatal } from './comparison.ts';
import { touchesHashOrder } from './flakiness.ts';
import { idleChecks, idlenessOf } from './idle-checks.ts';
import { isWorse, type LintResult } from './linting/judge.ts';
import { lintSummary } from './linting/lint-reasons.ts';
import { runLinters } from './linting/run-linters.ts';
import { affectedChecks } from './monorepo/affected.ts';
import { nearestTests } from './partial/nearest.ts';
import { lastFailure } from './partial/retry.ts';
import { maySelect } from './partial/suite.ts';
import type { RuleContext } from './rules/rule.ts';
import { type ComparisonSetup, compareNearest, compareTrees, seekProof } from './run-checks.ts';
import { firstStage, inStages, NOTHING_CHANGED } from './selection.ts';

interface Circumstances {
  tree: TreeId;
  changes: Change[];
  isLastAttempt: boolean;
  /** A rule has failed the change before any check ran. */
  hasFailed: boolean;
  /** Why the tree could not be given its own packages. */
  ofPackages: Reason[];
}

export interface CheckResults {
  comparisons: CheckComparison[];
  linted: LintResult[];
  /** One for each check of the contract, run or not. */
  summaries: CheckSummary[];
  /** A check or an earlier rule has failed the change, or no more checks can run. */
  hasFailed: boolean;
  /** The results once the whole suite has been searched for proof. Nothing, if parts of it had left nothing out. */
  withProofSought(): Promise<CheckResults | undefined>;
}

interface StartedChecks {
  /** Runs the rest, and waits for all. */
  finish(change: ChangeSet): Promise<CheckResults>;
  /** What is known, if the run is stopped first. */
  resultsSoFar(): CheckResults;
}

/** Starts the checks that need no reading of the change. */
export async function startChecks(context: RuleContext, circumstances: Circumstances): Promise<StartedChecks> {
  const { contract, state, workspace, checkRunner } = context;
  const { tree, changes, isLastAttempt, hasFailed, ofPackages } = circumstances;
  const whyNone = whyNoneRuns(context, circumstances);
  const affected = await affectedChecks(workspace, tree, whyNone ? [] : contract.checks);

  const linting = runLinters(affected.checks, { tree, changes }, context);
  let lintedSoFar: LintResult[] = [];
  const testedSoFar = new Map<string, CheckComparison>();
  const keep = (comparison: CheckComparison): CheckComparison => {
    testedSoFar.set(comparison.check.name, comparison);
    return comparison;
  };
  linting.then(({ results }) => (lintedSoFar = results)).catch(() => {});
  const lintersPass = async (): Promise<boolean> => !(await linting).results.some(isWorse);

  const tests = testChecks(affected.checks);
  const waitsForLinters = !isLastAttempt && tests.length < affected.checks.length;
  const lastFailures = new Map(
    tests.map((check) => [check.name, isLastAttempt ? undefined : lastFailure(state, check, tree)]),
  );
  for (const check of waitsForLinters || contract.stopHook ? [] : firstStage(tests, changes))
    if (!lastFailures.get(check.name)) checkRunner(check, tree, 'final').catch(() => {});
  // Reading the change will keep this process busy.
  await context.checksUnderWay();

  function summariesOf(
    comparisons: CheckComparison[],
    linted: LintResult[],
    skipped: Map<string, string>,
  ): CheckSummary[] {
    const ofLinters = new Map(linted.map((result) => [result.check.name, lintSummary(result)]));
    return summarizeChecks(contract.checks, comparisons, skipped).map((summary) => ({
      ...(ofLinters.get(summary.name) ?? summary),
      ...affected.notes.get(summary.name),
    }));
  }

  function resultsSoFar(whySkipped = 'the run was stopped first'): CheckResults {
    const comparisons = [...testedSoFar.values()];
    // A part of a check can fail it, and never pass it.
    const settled = comparisons.filter((comparison) => !comparison.final[0].only || isFatal(comparison));
    const done = new Set([...settled, ...lintedSoFar].map(({ check }) => check.name));
    const skipped = new Map(affected.checks.flatMap(({ name }) => (done.has(name) ? [] : [[name, whySkipped]])));
    const summaries = summariesOf(settled, lintedSoFar, skipped);
    return { comparisons, linted: lintedSoFar, summaries, hasFailed: true, withProofSought: async () => undefined };
  }

  async function nearestTestsFail(setup: ComparisonSetup): Promise<boolean> {
    const selectable = firstStage(tests, changes).filter(maySelect);
    const only = selectable.length > 0 && (await nearestTests(workspace, setup.change));
    if (!only) return false;
    const found = await allOrThrow(selectable.map((check) => compareNearest(check, only, setup)));
    return found.flatMap((comparison) => (comparison ? keep(comparison) : [])).some(isFatal);
  }

  async function finish(change: ChangeSet): Promise<CheckResults> {
    const setup: ComparisonSetup = {
      trees: workspace,
      change,
      checkRunner,
      // A stop hook's failure goes back too, and has no time to wait for the mixed trees.
      isLastAttempt: isLastAttempt && !contract.stopHook,
      hasFailed,
      isHashOrdered: touchesHashOrder(change),
      // A fleet holds each task's tests against its baseline.
      isBaselineWhole: async (check) => state.started.lineage !== undefined || context.hasBaseline(check),
      lastFailure: ({ name }) => lastFailures.get(name),
    };
    if (contract.stopHook && (await nearestTestsFail(setup))) {
      await linting;
      return resultsSoFar('the tests nearest to the change failed first');
    }
    const isPutOff = waitsForLinters && !(await lintersPass());
    const testing = inStages(
      isPutOff ? [] : tests,
      changes,
      (check) => compareTrees(check, setup).then(keep),
      (comparison) => !hasFailed && (idlenessOf(comparison) !== undefined || !isFatal(comparison)),
      lintersPass,
    );
    const [tested, { results: linted, skipped: unlinted }] = await allOrThrow([testing, linting]);
    const hasOtherFailure = hasFailed || ofPackages.length > 0 || linted.some(isWorse);

    const idle = idleChecks(tested.results, Boolean(contract.prove));
    const skipped = new Map([...tested.skipped, ...unlinted, ...idle]);
    if (isPutOff) for (const { name } of tests) skipped.set(name, 'a cheaper check failed first');
    if (whyNone) for (const { name } of contract.checks) skipped.set(name, whyNone);
    const resultsOf = (comparisons: CheckComparison[]): CheckResults => ({
      comparisons,
      linted,
      summaries: summariesOf(comparisons, linted, skipped),
      hasFailed: hasOtherFailure || comparisons.some(isFatal),
      async withProofSought() {
        const sought = await seekProof(comparisons, setup);
        return sought.some((comparison) => !comparisons.includes(comparison)) ? resultsOf(sought) : undefined;
      },
    });

    const results = resultsOf(tested.results.filter(({ check }) => !idle.has(check.name)));
    const wantsProof = contract.prove && !hasOtherFailure && !(await needsNoProof(workspace, change));
    return (wantsProof && (await results.withProofSought())) || results;
  }
  return { finish, resultsSoFar };
}

function whyNoneRuns({ state }: RuleContext, { changes, ofPackages }: Circumstances): string | undefined {
  // On other packages than its own, a tree's checks would say nothing, whichever way they went.
  if (ofPackages.length > 0) return 'its packages could not be installed';
  // An agent that has changed nothing is shown the failing tests. A person has no use for them.
  return state.kind === 'verify' && changes.length === 0 ? NOTHING_CHANGED : undefined;
}
