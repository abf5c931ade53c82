// What a fleet reports of each task.

import type { Reason, Result } from '../schema/result.ts';
import { type FleetTask, fleetTasksOf } from './fleet-tasks.ts';
import { addUsageByRole, noSpending } from './spending.ts';
import type { State } from './state.ts';

/** A task's verdict is `verified` only if its patch is in the fleet's. One that never ran has no run and no record. */
export type TaskResult = Omit<Result, 'run' | 'record'> & {
  name: string;
  merged: boolean;
  run: string | null;
  record: string | null;
};

export function taskResults(state: State): TaskResult[] {
  const tasks = fleetTasksOf(state);
  const { assay: version, sandbox } = state.started;
  return tasks.map((task) => {
    const { name, status, runs, contract } = task;
    const result = runs.findLast(({ ending }) => ending?.result)?.ending?.result;
    const spending = noSpending();
    for (const { charged } of runs) addUsageByRole(spending, charged?.usageByRole ?? {}, 1);
    const harness = { version, models: contract.models, sandbox, attempts: 0, turns: 0 };
    const unrun = {
      version: 1 as const,
      run: null,
      summary: '',
      changed: [],
      checks: [],
      proof: [],
      harness,
      record: null,
    };
    const { usage, usageByRole } = spending;
    return {
      name,
      merged: status === 'merged',
      ...unrun,
      ...result,
      ...outcomeOf(task, tasks, state),
      usage,
      usageByRole,
    };
  });
}

function outcomeOf(
  { status, runs, after }: FleetTask,
  all: FleetTask[],
  { halted }: State,
): Pick<Result, 'verdict' | 'reasons'> {
  if (status === 'merged') return { verdict: 'verified', reasons: [] };
  if (status === 'blocked') {
    const lost = all.filter(
      ({ name, status }) => after.includes(name) && (status === 'left out' || status === 'blocked'),
    );
    const message = `It comes after ${lost.map(({ name }) => name).join(' and ')}, which was left out.`;
    return { verdict: 'blocked', reasons: [{ code: 'gave-up', message }] };
  }
  const { result, fault } = runs.at(-1)?.ending ?? {};
  const clash = runs.findLast(({ refusal }) => refusal)?.refusal?.reasons ?? [];
  const refusals = clash.map(
    (reason): Reason => ({ ...reason, message: `It passed alone, but not when merged. ${reason.message}` }),
  );
  if (status === 'left out' && result)
    return {
      verdict: result.verdict === 'verified' ? 'failed' : result.verdict,
      reasons: [...refusals, ...result.reasons],
    };
  const spent: Reason = { code: 'budget', message: "The fleet's budget was spent before its turn." };
  return {
    verdict: 'stopped',
    reasons: [
      ...refusals,
      fault ? { code: 'interrupted', message: fault } : (halted?.verdict === 'stopped' && halted.reasons[0]) || spent,
    ],
  };
}
