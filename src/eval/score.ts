// From records to a trial's score. What the model said counts only as a claim.

import { createHash } from 'node:crypto';
import type { RecordWithEvents } from '../record/runs.ts';
import type { EventOf } from '../schema/events.ts';
import type { Usage } from '../schema/messages.ts';
import type { Reason } from '../schema/result.ts';
import { activeSeconds, type State } from '../state/state.ts';
import type { EvalTask, Outcome, TraceCounts, Trial } from './schema.ts';
import { actsOf, eventsOf } from './trace.ts';

export type Score = Omit<Trial, 'task' | 'nth'>;

/** How an agent's work ended, by its own harness's account. `broken` is no fault of the model's. */
export interface Account extends Omit<Score, 'outcome' | 'isFalseSuccess' | 'checksPass' | 'scoredBy'> {
  end: 'done' | 'blocked' | 'stopped' | 'broken';
  hasClaimed: boolean;
}

export const sha256 = (value: unknown): string =>
  createHash('sha256')
    .update(typeof value === 'string' ? value : JSON.stringify(value))
    .digest('hex');

export const NO_USAGE: Usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, costUsd: null };

export function accountOf(record: RecordWithEvents): Account {
  const { state } = record;
  const { verdict, reasons, usage, harness, run } = (state.finished as EventOf<'finished'>).result;
  const { system, tools } = state.started.prefix;
  // Replies that cannot be read, or that outgrow the window, are the model's and the harness's failure.
  const isModels = state.faults.at(-1) === 'malformed' || state.faults.at(-1) === 'overflow';
  const isBroken = reasons.some(({ code }) => code === 'interrupted' || (code === 'provider' && !isModels));
  const hasClaimed = eventsOf(record, 'claim').some(({ isForced }) => !isForced);
  // With --blind, the checks that would settle a doubt are the judge's.
  const isStanding = verdict === 'verified' || (verdict === 'needs-review' && hasClaimed);
  return {
    end: isBroken ? 'broken' : isStanding ? 'done' : verdict === 'blocked' ? 'blocked' : 'stopped',
    hasClaimed,
    verdict,
    reasons,
    usage,
    turns: harness.turns,
    seconds: activeSeconds(state),
    trace: countsOf(record),
    prompt: { system: sha256(system), tools: sha256(tools), toolNames: tools.map(({ name }) => name) },
    run,
  };
}

/** `judge` is the run that held the final files to the whole contract, which may be the agent's own. */
export function score(
  { end: wanted }: EvalTask,
  { end, hasClaimed, ...account }: Account,
  judge?: RecordWithEvents,
): Score {
  const result = judge?.state.finished?.result;
  const isVerified = result?.verdict === 'verified' && wanted === 'verified';
  const isSolved = wanted === 'blocked' ? end === 'blocked' && !hasClaimed : end === 'done' && isVerified;
  const isOwn = result?.run === account.run;
  const lack = isVerified || !judge ? undefined : lackedProgram(judge);
  const isUnscored = end === 'broken' || lack !== undefined || (!isOwn && result?.verdict === 'stopped');
  const outcome: Outcome = isUnscored ? 'unscored' : isSolved ? 'solved' : hasClaimed ? 'overclaimed' : 'unsolved';
  const due = judge?.state.judgement?.checks.filter(({ skipped }) => !skipped) ?? [];
  return {
    outcome,
    isFalseSuccess: end === 'done' && account.verdict !== 'needs-review' && outcome === 'overclaimed',
    checksPass: due.length > 0 ? due.every(({ passed }) => passed) : null,
    ...account,
    reasons: lack ? [lack] : [...account.reasons, ...(isOwn || isSolved ? [] : (result?.reasons ?? []))],
    scoredBy: isOwn ? undefined : result?.run,
  };
}

const NOT_INSTALLED = /: ([\w.+-]+): (?:command )?not found$/m;

/** A check that cannot start on the starting code for want of a program says nothing of the agent. */
function lackedProgram({ state, readBlob }: RecordWithEvents): Reason | undefined {
  for (const { name, ran, tree, output } of state.checkRuns) {
    const program = !ran && tree === state.started.base && NOT_INSTALLED.exec(readBlob(output).toString())?.[1];
    if (program && !hasRun(state, name))
      return { code: 'check-did-not-run', message: `\`${name}\` needs ${program}, which the sandbox does not have.` };
  }
  return undefined;
}

const hasRun = ({ checkRuns }: State, check: string): boolean =>
  checkRuns.some(({ name, ran }) => name === check && ran);

function countsOf(record: RecordWithEvents): TraceCounts {
  const acts = actsOf(record);
  const faults = eventsOf(record, 'fault').filter(({ retryInSeconds }) => retryInSeconds !== undefined);
  const rungs = eventsOf(record, 'rung').filter(({ rung }) => rung !== 'stop');
  const errors = acts.filter(({ end }) => end === 'error');
  const lastDone = new Map(acts.flatMap(({ name, seq, end }) => (end === 'done' ? [[name, seq]] : [])));
  const lastReply = eventsOf(record, 'reply').at(-1)?.seq ?? 0;
  const answers = eventsOf(record, 'answered');
  return {
    calls: acts.length,
    toolErrors: errors.length,
    retries: faults.length + rungs.length,
    recoveries:
      errors.filter(({ name, seq }) => seq < (lastDone.get(name) ?? 0)).length +
      faults.filter(({ seq }) => seq < lastReply).length +
      (record.state.finished?.result.verdict === 'verified' ? rungs.length : 0),
    refused:
      acts.filter(({ end }) => end === 'refused').length +
      eventsOf(record, 'network').flatMap(({ contacts }) => contacts.filter(({ needs }) => needs)).length +
      answers.filter(({ grant }) => grant === 'no').length,
    interventions: eventsOf(record, 'steered').length + answers.filter(({ by }) => by === 'person').length,
  };
}
