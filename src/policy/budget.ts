import type { Budget } from '../core/contract.ts';
import type { Reason } from '../core/result.ts';
import type { State } from '../core/state.ts';
import { count, formatSeconds } from '../core/text.ts';

/** Why no further request may be sent, if there is a reason. Time is kept by a timer, since it runs out mid-step. */
export function spent(state: State): Reason | undefined {
  const { started, turns, promptTokens } = state;
  const { budget } = started.contract;
  if (turns >= budget.turns) {
    return { code: 'budget', message: `The budget of ${count(budget.turns, 'turn')} is spent. --max-turns raises it.` };
  }
  const overspent = costSpent(state);
  if (overspent) return overspent;
  // Some servers would silently drop the start of the prompt, and the task with it.
  if (started.window !== null && promptTokens >= started.window) {
    const message = `The conversation, about ${promptTokens} tokens, has filled the context window of ${started.window}. Serve the model with a larger one, or give it a smaller task.`;
    return { code: 'provider', message };
  }
  return undefined;
}

export function costSpent({ started, usage }: State): Reason | undefined {
  const { cost } = started.contract.budget;
  if (cost === undefined || (usage.costUsd ?? 0) < cost) return undefined;
  const basis = usage.estimated ? ', by an estimate, since the server reported no usage' : '';
  return { code: 'budget', message: `The cost budget of $${cost} is spent${basis}. --max-cost raises it.` };
}

export const outOfTime = (budget: Budget): Reason => ({
  code: 'budget',
  message: `The time budget of ${formatSeconds(budget.time ?? 0)} is spent. --max-time raises it.`,
});
