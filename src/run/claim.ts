// A claim to be done: its verification, and the last looks that can only lower its verdict.

import { affordPrompt } from '../agent/budget/cost-limit.ts';
import type { RunContext } from '../agent/run-context.ts';
import { handleFault } from '../agent/turn.ts';
import { logUntrackedChanges, namingWithheld, withheldCode } from '../agent/untracked-guard.ts';
import type { Model } from '../models/model.ts';
import type { ClaimVerdict, EventOf } from '../schema/events.ts';
import type { Mutant } from '../schema/evidence.ts';
import { LIMITS } from '../schema/limits.ts';
import { type Reason, verdictOf } from '../schema/result.ts';
import { count, listSome } from '../util/text.ts';
import { readChange } from '../verify/change/read-change.ts';
import { gatherEvidence } from '../verify/evidence.ts';
import { testMutants } from '../verify/mutants.ts';
import { type Review, readReview } from '../verify/review-reply.ts';
import { askAgain, reviewPrompt, reviewReasons } from '../verify/reviewer.ts';
import { judge } from '../verify/verdict.ts';

export async function verifyClaim(context: RunContext): Promise<void> {
  const { eventLog, workspace, checkRunner } = context;
  const { state, log } = eventLog;
  const { contract } = state.started;
  const { progress } = state;
  const tree = await workspace.snapshot();
  const masked = workspace.maskedFiles();
  logUntrackedChanges(context);
  log({
    type: 'claim',
    attempt: state.attempts + Number(!state.isCounted && progress.gaveUp?.[0]?.code !== 'stuck'),
    tree,
    isForced: progress.gaveUp && true,
  });
  const isLast = progress.gaveUp !== undefined || progress.tries >= contract.budget.attempts;
  const judged = judge(contract, await gatherEvidence(workspace, tree, contract, checkRunner, isLast));
  const reasons = [
    ...(progress.gaveUp ?? []),
    ...namingWithheld(state, judged.reasons),
    ...withheldCode(context),
    ...(state.doubt ? [state.doubt] : []),
  ];
  if (masked.length > 0)
    reasons.push({
      code: 'suspect-change',
      message: `A secret was written to ${listSome(masked)}. The patch has a mask in its place.`,
    });
  for (const message of await workspace.unchecked(tree)) reasons.push({ code: 'not-checked', message });
  workspace.assertRoom();
  log({
    type: 'judged',
    ...judged,
    reasons,
    mendable: namingWithheld(state, judged.mendable),
    verdict: verdictOf(reasons),
  });
}

/** Seeded bugs and the reviewer. Both are dear, so they wait for the claim that will stand. */
export async function reviewClaim(
  context: RunContext,
  { seq: _seq, time: _time, prev: _prev, ...judged }: EventOf<'judged'>,
): Promise<void> {
  const { eventLog, workspace: trees, checkRunner, models } = context;
  const { contract } = eventLog.state.started;
  const reasons = [...judged.reasons];
  const passing = contract.checks.filter(({ name }) =>
    judged.checks.some((check) => check.name === name && check.passed),
  );
  if (contract.seedBugs > 0 && passing.length > 0) {
    const ordered = passing.toSorted((a, b) => Number(a.last ?? 0) - Number(b.last ?? 0));
    const bugs = await testMutants(
      trees,
      await readChange(trees, judged.tree, contract),
      ordered,
      contract.seedBugs,
      checkRunner,
    );
    eventLog.log({ type: 'seeded', bugs });
    reasons.push(...weakChecks(bugs));
  }
  const reviews = models.review ? await askReviewer(context, models.review, { ...judged, reasons }) : [];
  if (!reviews) return;
  if (models.review) reasons.push(...reviewReasons(reviews));
  eventLog.log({
    ...judged,
    verdict: verdictOf(reasons),
    reasons,
    findings: [...judged.findings, ...reviews.flatMap(({ doubts }) => doubts)],
    appraised: true,
  });
}

function weakChecks(bugs: Mutant[]): Reason[] {
  const missed = bugs
    .filter(({ fate }) => fate === 'survived')
    .map(({ path, line, after }) => `${path}:${line} \`${after}\``);
  const valid = bugs.filter(({ fate }) => fate !== 'invalid').length;
  const message = `The checks missed ${missed.length} of ${count(valid, 'seeded bug')}: ${listSome(missed, 5)}.`;
  return missed.length > 0 ? [{ code: 'weak-checks', message }] : [];
}

/** One reply, or two if the first was of no use. Nothing, having halted the run, if the reviewer cannot be reached. */
async function askReviewer(context: RunContext, model: Model, judged: ClaimVerdict): Promise<Review[] | undefined> {
  const { eventLog, workspace, signal } = context;
  const { state, log, ledger } = eventLog;
  const room = Math.min(LIMITS.reviewChars, (model.window ?? Number.POSITIVE_INFINITY) * 2);
  const patch = await workspace.patch(judged.tree);
  const { contract } = state.started;
  const asked = { ...contract, constraints: [...contract.constraints, ...state.userMessages] };
  let first: { text: string; review: Review } | undefined;
  while (!state.halted) {
    const overflows = state.faults.filter((kind) => kind === 'overflow').length;
    const { prompt: request, isWhole } = reviewPrompt(asked, judged, patch, Math.floor(room / 4 ** overflows));
    const prompt = first ? askAgain(request, first.text, first.review) : request;
    const { refusal, maxOutputTokens } = await affordPrompt(context, model, prompt);
    if (refusal) return void eventLog.halt(refusal);
    log({ type: 'reviewing', model: model.name, prompt: ledger.putBlob(Buffer.from(JSON.stringify(prompt))) });
    const outcome = await model.request(prompt, { signal, maxOutputTokens, readBlob: ledger.readBlob });
    signal.throwIfAborted();
    if ('reply' in outcome) {
      const { reply, usage } = outcome;
      const review = await readReview(workspace, judged.tree, reply.text);
      const { doubts, unplaced, isUnderstood } = review;
      const counts = { doubts: doubts.length, discarded: unplaced.length };
      log({ type: 'reviewed', model: model.name, text: reply.text, usage, ...counts, isUnderstood, isWhole });
      if (first) return [first.review, review];
      if (doubts.length > 0 || (isUnderstood && unplaced.length === 0)) return [review];
      first = { text: reply.text, review };
    } else await handleFault(context, outcome, `The reviewer, ${model.name}, gave no review. `);
  }
  return undefined;
}
