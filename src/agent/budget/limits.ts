// Tests one run against its limits on turns and cost, and words the reason for a stop. A timer keeps the limit on time.

import type { Budget } from '../../schema/contract.ts';
import type { Started } from '../../schema/events.ts';
import type { Reason } from '../../schema/result.ts';
import { isGroup, kindOf } from '../../schema/run-kind.ts';
import type { State } from '../../state/state.ts';
import { count } from '../../util/text.ts';
import { formatDollars, formatSeconds } from '../../util/units.ts';

export function turnLimitReason({ started }: State, used: number): Reason | undefined {
  const { turns } = started.contract.budget;
  if (used < turns) return undefined;
  return {
    code: 'budget',
    message: `The ${whose(started)}budget of ${count(turns, 'turn')} is spent. --max-turns raises it.`,
  };
}

const whose = (started: Started): string => (isGroup(kindOf(started)) ? 'shared ' : '');

/** The last request may pass the limit by a twentieth. As much again is left for an error in its estimate. */
export const costCeiling = ({ started }: State): number =>
  (started.contract.budget.cost ?? Number.POSITIVE_INFINITY) * 1.05;

/** `next` is the least that the next request must be able to cost. */
export function costSpent(state: State, used: number, next: number): Reason | undefined {
  const { started, usage } = state;
  const { cost } = started.contract.budget;
  if (cost === undefined || (used < cost && next <= costCeiling(state) - used)) return undefined;
  const budget = `The ${started.contract.isCostDefault ? 'default ' : whose(started)}cost budget of ${formatDollars(cost)}`;
  const basis = usage.estimated ? ', by an estimate, since the server reported no usage' : '';
  const status =
    used < cost
      ? `has ${formatDollars(cost - used)} left${basis}, and the next request could cost ${formatDollars(next)} or more`
      : `is spent${basis}`;
  return { code: 'budget', message: `${budget} ${status}. --max-cost raises it.` };
}

export const outOfTime = (budget: Budget): Reason => ({
  code: 'budget',
  message: `The time budget of ${formatSeconds(budget.time ?? 0)} is spent. --max-time raises it.`,
});

export const LONGEST_PAUSE_MS = 3600_000;

export const outOfPatience: Reason = { code: 'interrupted', message: 'The run waited an hour for the person.' };
