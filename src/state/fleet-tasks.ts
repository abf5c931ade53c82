// Where each task of a fleet stands, from the fleet's state alone.

import type { Group, Member } from '../schema/children.ts';
import type { Budget } from '../schema/contract.ts';
import type { Result } from '../schema/result.ts';
import type { Child, State } from './state.ts';

export interface FleetTask extends Member {
  /** `passed` waits to be merged, and `refused` to be repaired. `blocked` comes after one that was left out. */
  status: 'waiting' | 'going' | 'passed' | 'refused' | 'merged' | 'left out' | 'blocked';
  runs: Child[];
}

/** Of a task's own budget, over all of its runs. */
export function budgetLeft({ contract: { budget }, runs }: Pick<FleetTask, 'contract' | 'runs'>): Budget {
  const results = runs.flatMap(({ ending }) => ending?.result ?? []);
  const less = (whole: number, used: (result: Result) => number): number =>
    results.reduce((left, result) => left - used(result), whole);
  return {
    turns: less(budget.turns, ({ harness }) => harness.turns),
    attempts: less(budget.attempts, ({ harness }) => harness.attempts),
    cost: budget.cost && less(budget.cost, ({ usage }) => usage.costUsd ?? 0),
    time: budget.time && runs.reduce((left, { ending }) => left - (ending?.seconds ?? 0), budget.time),
  };
}

/** In the file's order. */
export function fleetTasksOf({ started, children, merging }: State): FleetTask[] {
  const merged = new Set(merging.merged);
  const all = new Map(
    (started.group as Group).members.map((member): [string, FleetTask] => [
      member.name,
      { ...member, status: 'waiting', runs: [] },
    ]),
  );
  for (const child of children.values()) if (child.kind !== 'merge') all.get(child.name)?.runs.push(child);
  for (const task of all.values()) task.status = merged.has(task.name) ? 'merged' : statusOf(task);
  const lost = new Set([...all.values()].flatMap(({ name, status }) => (status === 'left out' ? name : [])));
  for (const name of lost)
    for (const other of all.values())
      if (other.status === 'waiting' && other.after.includes(name)) {
        other.status = 'blocked';
        lost.add(other.name);
      }
  return [...all.values()];
}

function statusOf(task: FleetTask): FleetTask['status'] {
  const last = task.runs.at(-1);
  if (!last?.ending) return last ? 'going' : 'waiting';
  if (last.ending.result?.verdict !== 'verified') return 'left out';
  if (!last.refusal) return 'passed';
  return Object.values(budgetLeft(task)).every((left) => left === undefined || left > 0) ? 'refused' : 'left out';
}
