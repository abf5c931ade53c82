// A claim to be done: its verification, what goes back to the agent, and the last looks that can only lower its verdict.
import { setTimeout as sleep } from 'node:timers/promises';
import { roomFor } from '../context/clip.ts';
import { failureOutputs, refusal } from '../context/feedback.ts';
import type { EventOf, Judged } from '../core/events.ts';
import { type Finding, type SeededBug, visible } from '../core/evidence.ts';
import { LIMITS } from '../core/limits.ts';
import type { Model } from '../core/model.ts';
import type { Trees } from '../core/ports.ts';
import { type Reason, reasonsFor, verdictOf } from '../core/result.ts';
import { checkRunOn } from '../core/state.ts';
import { count, listSome } from '../core/text.ts';
import { costSpent } from '../policy/budget.ts';
import { afterFault } from '../policy/retry.ts';
import { readChange } from '../verify/change/edits.ts';
import { gather } from '../verify/evidence.ts';
import { readReview, reviewPrompt } from '../verify/reviewer.ts';
import { seedBugs } from '../verify/seeds.ts';
import type { Bench } from '../verify/trials.ts';
import { judge } from '../verify/verdict.ts';
import type { Journal } from './journal.ts';

export interface ClaimParts {
  journal: Journal;
  trees: Trees;
  bench: Bench;
  reviewer?: Model;
  signal: AbortSignal;
}

export async function verifyClaim({ journal: { state, log }, trees, bench }: ClaimParts): Promise<void> {
  const { contract } = state.started;
  const tree = await trees.snapshot();
  log({ type: 'claim', attempt: state.attempts + 1, tree });
  const evidence = await gather(trees, tree, contract, bench, state.attempts >= contract.budget.attempts);
  log({ type: 'judged', ...judge(contract, evidence) });
}

export function sendBack({ journal: { state, log, ledger }, trees }: ClaimParts, { tree, mendable }: Judged): void {
  const { contract, window } = state.started;
  const runs = visible(contract.checks).flatMap((check) => checkRunOn(state, tree, check) ?? []);
  const outputs = [...trees.omissions(), ...failureOutputs(runs, roomFor(window), ledger.readBlob)];
  log({ type: 'note', text: refusal(mendable, outputs, contract.budget.attempts - state.attempts) });
}

/** Seeded bugs and the reviewer. Both are dear, so they wait for the claim that will stand. */
export async function appraise(
  parts: ClaimParts,
  { seq: _seq, time: _time, prev: _prev, ...judged }: EventOf<'judged'>,
): Promise<void> {
  const { journal, trees, bench, reviewer } = parts;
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
  const doubts = reviewer ? await review(parts, reviewer, { ...judged, reasons }) : [];
  if (!doubts) return;
  reasons.push(...reasonsFor(doubts));
  journal.log({
    ...judged,
    verdict: verdictOf(reasons),
    reasons,
    findings: [...judged.findings, ...doubts],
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

/** Nothing, having halted the run, if the review that was asked for cannot be had. */
async function review(
  { journal, trees, signal }: ClaimParts,
  model: Model,
  judged: Judged,
): Promise<Finding[] | undefined> {
  const { state, log, ledger } = journal;
  const room = Math.min(LIMITS.reviewChars, (model.window ?? Number.POSITIVE_INFINITY) * 2);
  const { prompt, isWhole } = reviewPrompt(state.started.contract, judged, await trees.patch(judged.tree), room);
  const halt = (reason: Reason): undefined => void log({ type: 'halted', verdict: 'stopped', reasons: [reason] });
  for (;;) {
    const spent = costSpent(state);
    if (spent) return halt(spent);
    log({ type: 'reviewing', model: model.name, prompt: ledger.putBlob(Buffer.from(JSON.stringify(prompt))) });
    const outcome = await model.request(prompt, { signal, readBlob: ledger.readBlob });
    signal.throwIfAborted();
    if ('reply' in outcome) {
      const { text } = outcome.reply;
      const { doubts, ...reading } = await readReview(trees, judged.tree, text);
      log({
        type: 'reviewed',
        model: model.name,
        text,
        usage: outcome.usage,
        doubts: doubts.length,
        isWhole,
        ...reading,
      });
      return doubts;
    }
    const next = afterFault(outcome.fault, state.faults);
    log({ type: 'fault', ...outcome, retryInSeconds: 'wait' in next ? next.wait : undefined });
    if ('giveUp' in next)
      return halt({ code: 'provider', message: `The reviewer, ${model.name}, gave no review. ${next.giveUp}` });
    await sleep(next.wait * 1000, undefined, { signal });
  }
}
