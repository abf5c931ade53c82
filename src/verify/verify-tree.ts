// From a tree to its verdict. An agent's claim to be done, a step of a plan, a fleet's merge and `assay verify`
// all come here. Nothing that the model said is an input.
//
//   1. Apply the rules that need only the changed paths.          rules/index.ts
//      A plan's step then runs its own checks once, and ends.     step-checks.ts
//   2. Read the change, and make the two mixed trees.             change/read-change.ts
//   3. Run the checks that it calls for, on the four trees.       selection.ts, run-checks.ts
//   4. Say what their results come to.                            check-reasons.ts
//   5. Apply the other rules.                                     rules/index.ts
//   6. Give the verdict, and choose what the model is told.       schema/reasons.ts
//
// The claim that will stand then goes to `reviewVerdict`, for mutation testing and a reviewer. Both can only lower it.

import type { Check } from '../schema/contract.ts';
import type { ClaimVerdict, StepVerdict } from '../schema/events.ts';
import type { Mutant, TreeId } from '../schema/evidence.ts';
import { REASONS } from '../schema/reasons.ts';
import { type Reason, verdictOf } from '../schema/result.ts';
import { changedCode, readChange } from './change/read-change.ts';
import { judgeChecks, summarizeChecks } from './check-reasons.ts';
import { isFatal, proofOf } from './comparison.ts';
import type { Review } from './review-reply.ts';
import { reviewReasons } from './reviewer.ts';
import { AFTER_CHECKS, BEFORE_CHECKS, ON_REVIEW } from './rules/index.ts';
import { applyRules, type RuleContext } from './rules/rule.ts';
import { compareTrees } from './run-checks.ts';
import { inStages } from './selection.ts';
import { runStepChecks, type StepToVerify } from './step-checks.ts';

/** The whole change, whoever made it. */
interface ChangeToVerify {
  /** A failure will not go back to the agent, so all of the evidence is gathered even then. */
  isLastAttempt: boolean;
  /** Why the run gave up, if it did and its files are judged as they are. */
  exhaustedReasons?: Reason[];
}

const MOST_FINDINGS = 200;

export function verifyTree(context: RuleContext, tree: TreeId, purpose: StepToVerify): Promise<StepVerdict>;
export function verifyTree(context: RuleContext, tree: TreeId, purpose: ChangeToVerify): Promise<ClaimVerdict>;
export async function verifyTree(
  context: RuleContext,
  tree: TreeId,
  purpose: StepToVerify | ChangeToVerify,
): Promise<StepVerdict | ClaimVerdict> {
  const { contract, state, workspace, checkRunner } = context;

  // 1. Rules on the changed paths.
  const changes = await workspace.changes(tree);
  const early = await applyRules(BEFORE_CHECKS, { ...context, changes });
  if ('step' in purpose) {
    const { checks, failures } = await runStepChecks(context, tree, purpose);
    return { tree, reasons: [...early.reasons, ...failures], checks };
  }

  // 2. The change.
  const change = await readChange(workspace, tree, contract);

  // 3. The checks.
  const { isLastAttempt, exhaustedReasons = [] } = purpose;
  const failedEarly = verdictOf(early.reasons) === 'failed';
  const { results: comparisons, skipped } = await inStages(
    contract.checks,
    changes,
    (check) => compareTrees(check, { trees: workspace, change, checkRunner, isLastAttempt, hasFailed: failedEarly }),
    (comparison) => !failedEarly && !isFatal(comparison),
  );

  // 4. What they show.
  const checked = judgeChecks(comparisons, change, state);
  const proof = [...new Set(comparisons.flatMap((comparison) => proofOf(comparison, change)))];
  const hasFailed = failedEarly || comparisons.some(isFatal);

  // 5. The other rules.
  const late = await applyRules(AFTER_CHECKS, { ...context, change, comparisons, proof, hasFailed });
  const findings = [...early.findings, ...late.findings];
  if (!findings.some(({ code }) => code === 'tests-changed')) findings.push(...checked.changedTests);

  // 6. The verdict.
  const doubtFromResume = state.doubt ? [state.doubt] : [];
  const reasons = [...exhaustedReasons, ...early.reasons, ...checked.reasons, ...late.reasons, ...doubtFromResume];
  const forModel = [...early.reasons, ...checked.visibleReasons, ...late.reasons, ...checked.heldOutNotice];
  return {
    tree,
    verdict: verdictOf(reasons),
    reasons,
    mendable: forModel.filter(({ code }) => REASONS[code].isModelTold),
    checks: summarizeChecks(contract.checks, comparisons, skipped),
    proof,
    findings: findings.slice(0, MOST_FINDINGS),
    notExamined: [...early.notExamined, ...late.notExamined],
    trees: { 'old-tests': change.oldTests, proof: change.proof },
    exercised: late.measured.exercised,
    sources: changedCode(change.edits).length,
    unread: change.edits.filter(({ cap }) => cap === 'size').map(({ path }) => path),
  };
}

interface ReviewParts {
  recordMutants(mutants: Mutant[]): void;
  /** Missing if there is no reviewer. It gives nothing if the reviewer could not be reached. */
  askReviewer?(verdict: ClaimVerdict): Promise<Review[] | undefined>;
}

/** Gives nothing if the reviewer could not be reached. */
export async function reviewVerdict(
  context: RuleContext,
  judged: ClaimVerdict,
  { recordMutants, askReviewer }: ReviewParts,
): Promise<ClaimVerdict | undefined> {
  const { contract, workspace } = context;
  const hasPassed = ({ name }: Check): boolean => judged.checks.some((check) => check.name === name && check.passed);
  const change = await readChange(workspace, judged.tree, contract);
  const found = await applyRules(ON_REVIEW, { ...context, change, passingChecks: contract.checks.filter(hasPassed) });
  if (found.measured.mutants) recordMutants(found.measured.mutants);
  const reasons = [...judged.reasons, ...found.reasons];
  const findings = [...judged.findings, ...found.findings];

  if (askReviewer) {
    const reviews = await askReviewer({ ...judged, reasons });
    if (!reviews) return undefined;
    reasons.push(...reviewReasons(reviews));
    findings.push(...reviews.flatMap(({ doubts }) => doubts));
  }
  const notExamined = [...judged.notExamined, ...found.notExamined];
  return { ...judged, verdict: verdictOf(reasons), reasons, findings, notExamined, appraised: true };
}
