// A worker cannot ask the shared budget before each request, so a job is given a share of it beforehand.

import type { SharedBudget, Used } from '../../agent/budget/budget-tracker.ts';
import type { RunRecord } from '../../record/runs.ts';
import type { Group } from '../../schema/children.ts';
import type { Budget } from '../../schema/contract.ts';
import { fleetTasksOf } from '../../state/fleet-tasks.ts';
import { activeSeconds, type State } from '../../state/state.ts';

export const hasSome = (budget: Partial<Budget>): boolean =>
  Object.values(budget).every((left) => left === undefined || left > 0);

export const usedBy = (record: RunRecord | undefined): Used => ({
  turns: record?.state.finished?.result.harness.turns ?? 0,
  cost: record?.state.usage.costUsd ?? 0,
});

/** Of a job's own budget. */
export const leftAfter = ({ turns, attempts, cost, time }: Budget, record: RunRecord | undefined): Budget => ({
  turns: turns - usedBy(record).turns,
  attempts: Math.max(1, attempts - (record?.state.attempts ?? 0)),
  cost: cost && cost - usedBy(record).cost,
  time: time && time - (record ? activeSeconds(record.state) : 0),
});

/** What is left is split evenly among the jobs that could start now. `holders` have their shares already. */
export function shareOf(own: Budget, budgetTracker: SharedBudget, fleet: State, holders: number): Budget {
  const { members, parallel } = fleet.started.group as Group;
  const open = fleetTasksOf(fleet).filter(({ status }) => status === 'going' || status === 'waiting').length;
  const [takers, left] = [Math.max(1, Math.min(parallel, open) - holders), budgetTracker.left()];
  const part = (kind: 'turns' | 'cost'): number => {
    const asked = members.reduce((sum, { contract }) => sum + (contract.budget[kind] ?? Number.POSITIVE_INFINITY), 0);
    const isEnoughForAll = asked <= (fleet.started.contract.budget[kind] as number);
    return Math.min(own[kind] ?? Number.POSITIVE_INFINITY, (left[kind] as number) / (isEnoughForAll ? 1 : takers));
  };
  return { ...own, turns: Math.ceil(part('turns')), cost: left.cost === undefined ? own.cost : part('cost') };
}
