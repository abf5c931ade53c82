import type { Budget } from '../core/contract.ts';
import type { Reason } from '../core/result.ts';
import type { State } from '../core/state.ts';
import { count, formatSeconds } from '../core/text.ts';

/** Why no further request may be sent, if there is a reason. Time is kept by a timer, since it runs out mid-step. */
export function spent({ started, turns, usage, promptTokens }: State): Reason | undefined {
  const { budget } = started.contract;
  if (turns >= budget.turns) {
    return { code: 'budget', message: `The budget of ${count(budget.turns, 'turn')} is spent. --max-turns raises it.` };
  }
  if (budget.cost !== undefined && (usage.costUsd ?? 0) >= budget.cost) {
    const basis = usage.estimated ? ', by an estimate, since the server reported no usage' : '';
    return { code: 'budget', message: `The cost budget of $${budget.cost} is spent${basis}. --max-cost raises it.` };
  }
  // Some servers would silently drop the start of the prompt, and the task with it.
  if (started.window !== null && promptTokens >= started.window) {
    const message = `The conversation, about ${promptTokens} tokens, has filled the context window of ${started.window}. Serve the model with a larger one, or give it a smaller task.`;
    return { code: 'provider', message };
  }
  return undefined;
}

export const outOfTime = (budget: Budget): Reason => ({
  code: 'budget',
  message: `The time budget of ${formatSeconds(budget.time ?? 0)} is spent. --max-time raises it.`,
});
