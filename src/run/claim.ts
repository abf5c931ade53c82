// A claim to be done: its verification, and the last looks that can only lower its verdict.

import { affordPrompt } from '../agent/budget/cost-limit.ts';
import type { Rig } from '../agent/run-context.ts';
import { recover } from '../agent/turn.ts';
import { namingWithheld, report, withheldCode } from '../agent/untracked-guard.ts';
import type { Model } from '../models/model.ts';
import type { EventOf, Judged } from '../schema/events.ts';
import type { SeededBug } from '../schema/evidence.ts';
import { LIMITS } from '../schema/limits.ts';
import { type Reason, verdictOf } from '../schema/result.ts';
import { count, listSome } from '../util/text.ts';
import { readChange } from '../verify/change/read-change.ts';
import { gather } from '../verify/evidence.ts';
import { seedBugs } from '../verify/mutants.ts';
import { type Review, readReview } from '../verify/review-reply.ts';
import { askAgain, reviewPrompt, reviewReasons } from '../verify/reviewer.ts';
import { judge } from '../verify/verdict.ts';

export async function verifyClaim(rig: Rig): Promise<void> {
  const { journal, workspace, bench } = rig;
  const { state, log } = journal;
  const { contract } = state.started;
  const { course } = state;
  const tree = await workspace.snapshot();
  const masked = workspace.maskedFiles();
  report(rig);
  log({
    type: 'claim',
    attempt: state.attempts + Number(!state.isCounted && course.gaveUp?.[0]?.code !== 'stuck'),
    tree,
    isForced: course.gaveUp && true,
  });
  const isLast = course.gaveUp !== undefined || course.tries >= contract.budget.attempts;
  const judged = judge(contract, await gather(workspace, tree, contract, bench, isLast));
  const reasons = [
    ...(course.gaveUp ?? []),
    ...namingWithheld(state, judged.reasons),
    ...withheldCode(rig),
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
export async function appraise(
  rig: Rig,
  { seq: _seq, time: _time, prev: _prev, ...judged }: EventOf<'judged'>,
): Promise<void> {
  const { journal, workspace: trees, bench, models } = rig;
  const { contract } = journal.state.started;
  const reasons = [...judged.reasons];
  const passing = contract.checks.filter(({ name }) =>
    judged.checks.some((check) => check.name === name && check.passed),
  );
  if (contract.seedBugs > 0 && passing.length > 0) {
    const ordered = passing.toSorted((a, b) => Number(a.last ?? 0) - Number(b.last ?? 0));
    const bugs = await seedBugs(
      trees,
      await readChange(trees, judged.tree, contract),
      ordered,
      contract.seedBugs,
      bench,
    );
    journal.log({ type: 'seeded', bugs });
    reasons.push(...weakChecks(bugs));
  }
  const reviews = models.review ? await review(rig, models.review, { ...judged, reasons }) : [];
  if (!reviews) return;
  if (models.review) reasons.push(...reviewReasons(reviews));
  journal.log({
    ...judged,
    verdict: verdictOf(reasons),
    reasons,
    findings: [...judged.findings, ...reviews.flatMap(({ doubts }) => doubts)],
    appraised: true,
  });
}

function weakChecks(bugs: SeededBug[]): Reason[] {
  const missed = bugs
    .filter(({ fate }) => fate === 'survived')
    .map(({ path, line, after }) => `${path}:${line} \`${after}\``);
  const valid = bugs.filter(({ fate }) => fate !== 'invalid').length;
  const message = `The checks missed ${missed.length} of ${count(valid, 'seeded bug')}: ${listSome(missed, 5)}.`;
  return missed.length > 0 ? [{ code: 'weak-checks', message }] : [];
}

/** One reply, or two if the first was of no use. Nothing, having halted the run, if the reviewer cannot be reached. */
async function review(rig: Rig, model: Model, judged: Judged): Promise<Review[] | undefined> {
  const { journal, workspace, signal } = rig;
  const { state, log, ledger } = journal;
  const room = Math.min(LIMITS.reviewChars, (model.window ?? Number.POSITIVE_INFINITY) * 2);
  const patch = await workspace.patch(judged.tree);
  const { contract } = state.started;
  const asked = { ...contract, constraints: [...contract.constraints, ...state.said] };
  let first: { text: string; review: Review } | undefined;
  while (!state.halted) {
    const overflows = state.faults.filter((kind) => kind === 'overflow').length;
    const { prompt: request, isWhole } = reviewPrompt(asked, judged, patch, Math.floor(room / 4 ** overflows));
    const prompt = first ? askAgain(request, first.text, first.review) : request;
    const { refusal, maxOutputTokens } = await affordPrompt(rig, model, prompt);
    if (refusal) return void journal.halt(refusal);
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
    } else await recover(rig, outcome, `The reviewer, ${model.name}, gave no review. `);
  }
  return undefined;
}
