// What a run does next, from its state alone. So to resume is to fold the ledger and ask again.

import type { EventOf, Rung } from '../schema/events.ts';
import type { ToolCall } from '../schema/messages.ts';
import type { Reason } from '../schema/result.ts';
import { rutIn } from '../state/loops.ts';
import { canReplan, stepDue } from '../state/progress.ts';
import type { Session, State } from '../state/state.ts';

export interface Climb {
  do: 'climb';
  rung: Rung;
  reasons: Reason[];
  isStuck?: true;
}

export type Step =
  | { do: 'heed'; point: 'start' | 'claim' }
  | { do: 'wait' | 'hear' | 'turn' | 'askForPlan' | 'verify' }
  | { do: 'act'; call: ToolCall }
  | { do: 'beginStep' | 'verifyStep'; index: number }
  | Climb
  | { do: 'appraise'; judgement: EventOf<'judged'> }
  | { do: 'wake' | 'rest' }
  | { do: 'rewind'; to: number }
  | { do: 'finish' };

/** A warning, a fresh context, and then the work changes hands or ends. */
const RUTS_ALLOWED = 3;
/** A rut this many turns ago was got out of. */
const RUT_MEMORY = 100;

export function next(state: State): Step {
  const { session } = state;
  if (!session || session.phase === 'unattended') return work(state);
  if (session.phase === 'left') return { do: 'finish' };
  if (session.phase === 'resting') {
    if (session.order?.command === 'rewind') return { do: 'rewind', to: session.order.to };
    return { do: session.order || state.inbox.length > 0 ? 'wake' : 'wait' };
  }
  const step = session.phase === 'checking' ? judgeOnly(state) : exchange(state, session);
  return step.do === 'finish' ? { do: 'rest' } : step;
}

/** A reply that changed no file is an answer, and not a claim to send back to work. */
function exchange(state: State, { hasChanged, isDue }: Session): Step {
  const { claimed, halted, inbox, course } = state;
  const isAnswer = claimed && !hasChanged && !course.isStaged && !course.isPlanning && !course.gaveUp;
  if (!isAnswer || halted || inbox.length > 0) return work(state);
  return isDue ? judgeOnly(state) : { do: 'finish' };
}

function judgeOnly(state: State): Step {
  if (state.halted) return { do: 'finish' };
  return state.judgement ? lastLook(state, state.judgement) : { do: 'verify' };
}

function work(state: State): Step {
  const { halted, claimed, judgement, course, pending } = state;
  if (halted) return { do: 'finish' };
  if (state.isPaused) return { do: 'wait' };
  if (state.hooksDue.start) return { do: 'heed', point: 'start' };
  if (pending[0]) return { do: 'act', call: pending[0] };
  // A failure is answered first, or its evidence would never reach the model.
  const hasFailed = !course.gaveUp && (course.setback !== undefined || judgement?.verdict === 'failed');
  if (state.inbox.length > 0 && !hasFailed) return { do: 'hear' };
  if (course.gaveUp) return { do: judgement ? 'finish' : 'verify' };

  const index = course.isPlanning ? undefined : stepDue(course);
  if (index !== undefined && index !== course.step) return { do: 'beginStep', index };
  const rut = !claimed && rutIn(state.deeds);
  if (rut) return { do: 'climb', rung: rungAfterRut(state), reasons: [{ code: 'stuck', message: rut }], isStuck: true };
  if (!claimed) return { do: 'turn' };
  if (course.isPlanning && course.isStaged && course.isReminded)
    return { do: 'climb', rung: 'stop', reasons: course.rungs.findLast(({ rolledBack }) => rolledBack)?.reasons ?? [] };
  if (course.isPlanning) return { do: 'askForPlan' };
  if (course.setback) return { do: 'climb', rung: rungAfterFailure(state), reasons: course.setback.reasons };
  if (index !== undefined) return { do: 'verifyStep', index };
  if (state.hooksDue.claim) return { do: 'heed', point: 'claim' };
  return judgement ? afterJudgement(state, judgement) : { do: 'verify' };
}

/** A failure goes back every time. Of a doubt the agent is told once: if that stands, the agent means it. */
function afterJudgement(state: State, judgement: EventOf<'judged'>): Step {
  const { contract, judging } = state.started;
  const { tries, told } = state.course;
  const { mendable: reasons, verdict, appraised } = judgement;
  if (verdict === 'failed' && !judging) return { do: 'climb', rung: rungAfterFailure(state), reasons };
  const mayBeTold = !appraised && verdict !== 'failed' && tries < contract.budget.attempts;
  if (mayBeTold && reasons.some(({ code }) => !told.includes(code))) return { do: 'climb', rung: 'retry', reasons };
  return lastLook(state, judgement);
}

function lastLook({ started: { contract, base } }: State, judgement: EventOf<'judged'>): Step {
  const { appraised, verdict, tree } = judgement;
  const canBeLowered = (contract.seedBugs > 0 || contract.models.review) && verdict !== 'failed' && tree !== base;
  return canBeLowered && !appraised ? { do: 'appraise', judgement } : { do: 'finish' };
}

function rungAfterFailure(state: State): Rung {
  const { tries, step } = state.course;
  const { budget, plan, tuning } = state.started.contract;
  if (tries >= budget.attempts) return step === undefined ? 'stop' : lastResort(state);
  const isFresh = tries % 3 === (tuning?.ladder?.fresh ?? 2) % 3;
  if (tries === 3 && step === undefined) return canEscalate(state) ? 'stronger' : 'replan';
  // Without a plan, that is all that the stronger model was named for, so it gets the last attempt at least.
  if (tries === 2 && budget.attempts === 3 && !plan && canEscalate(state)) return 'stronger';
  return isFresh ? 'fresh' : 'retry';
}

function rungAfterRut(state: State): Rung {
  const ruts = 1 + state.course.ruts.filter((turn) => state.turns - turn < RUT_MEMORY).length;
  if (ruts < (state.started.contract.tuning?.ladder?.ruts ?? RUTS_ALLOWED)) return ruts === 1 ? 'retry' : 'fresh';
  return lastResort(state);
}

/** The stronger model may replan for itself, so nothing comes after it. */
function lastResort(state: State): Rung {
  const { course } = state;
  if (course.isEscalated || course.isPlanning || state.started.contract.budget.attempts === 1) return 'stop';
  if (canEscalate(state)) return 'stronger';
  return course.step !== undefined && canReplan(course) ? 'replan' : 'stop';
}

function canEscalate({ started, course }: State): boolean {
  const { work, plan = work } = started.contract.models;
  return plan !== work && !course.isEscalated;
}
