// What a run does next, from its state alone.
import type { EventOf, TreeId } from '../core/events.ts';
import type { Judgement } from '../core/result.ts';
import type { State } from '../core/state.ts';

export type Step =
  | { do: 'work' }
  | { do: 'verify' }
  | { do: 'retry'; judgement: EventOf<'judged'> }
  /** A judgement names the tree that it is about. A halt has none yet. */
  | { do: 'finish'; judgement: Judgement & { tree?: TreeId } };

export function next(state: State): Step {
  const { halted, claimed, judgement, attempts, started } = state;
  if (halted) return { do: 'finish', judgement: halted };
  if (!claimed) return { do: 'work' };
  if (!judgement) return { do: 'verify' };
  return attempts < started.contract.budget.attempts && isWorthRetrying(state)
    ? { do: 'retry', judgement }
    : { do: 'finish', judgement };
}

function isWorthRetrying({ judgement, judgements }: State): boolean {
  if (judgement?.verdict === 'failed') return true;
  // A model that only talked is told so once. If it still changes nothing, it means it.
  const changedNothing = ({ reasons }: Judgement): boolean => reasons.some(({ code }) => code === 'no-change');
  return judgement !== undefined && changedNothing(judgement) && judgements.filter(changedNothing).length === 1;
}
