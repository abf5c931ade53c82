// What a run does next, from its state alone.
import type { EventOf } from '../core/events.ts';
import type { Judgement } from '../core/result.ts';
import type { State } from '../core/state.ts';

export type Step =
  | { do: 'work' | 'verify' }
  | { do: 'retry' | 'appraise'; judgement: EventOf<'judged'> }
  | { do: 'finish'; judgement: Judgement };

export function next(state: State): Step {
  const { halted, claimed, judgement, attempts } = state;
  const { budget, seedBugs, models } = state.started.contract;
  if (halted) return { do: 'finish', judgement: halted };
  if (!claimed) return { do: 'work' };
  if (!judgement) return { do: 'verify' };
  if (judgement.appraised) return { do: 'finish', judgement };
  if (attempts < budget.attempts && isWorthRetrying(judgement, state.judgements)) return { do: 'retry', judgement };
  const isEmpty = judgement.tree === state.started.base;
  const canBeLowered = (seedBugs > 0 || models.review) && judgement.verdict !== 'failed' && !isEmpty;
  return canBeLowered ? { do: 'appraise', judgement } : { do: 'finish', judgement };
}

/** A failure goes back every time. Of a doubt the agent is told once: if that stands, the agent means it. */
function isWorthRetrying(judgement: EventOf<'judged'>, all: EventOf<'judged'>[]): boolean {
  const told = all.filter((other) => other !== judgement).flatMap(({ mendable }) => mendable.map(({ code }) => code));
  return judgement.verdict === 'failed' || judgement.mendable.some(({ code }) => !told.includes(code));
}
