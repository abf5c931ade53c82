// `assay fleet`: starts, repairs and merges tasks, as plan.ts says, until nothing is left to do.

import type { GroupOutcome } from '../schema/events.ts';
import type { Child } from '../state/state.ts';
import { count, listSome } from '../util/text.ts';
import type { Coordinator } from './coordinator.ts';
import { repairOf, restartOf, startOf } from './jobs.ts';
import { merge, mergedTasks } from './merge.ts';
import { mergeContractsFor } from './merge-checks.ts';
import { MERGING, type Move, nextMoves } from './plan.ts';
import { keepBusy } from './scheduler.ts';

export async function fleet(coordinator: Coordinator): Promise<GroupOutcome> {
  const { state, budgetTracker } = coordinator;
  await keepBusy(coordinator, (busy, signal) =>
    nextMoves(state, busy, budgetTracker.spent() !== undefined).map((move) => ({
      key: move.do === 'merge' ? MERGING : move.task.name,
      act: () => makeMove(coordinator, move, signal),
    })),
  );
  const { mergedTree: tree, deciders: runs, merged } = state.merging;
  const summary = `${merged.length} of ${count(state.started.group?.members.length ?? 0, 'task')} merged${merged.length > 0 ? `: ${listSome(merged, 50)}` : ''}.`;
  return {
    runs,
    tree,
    terms: { checks: mergeContractsFor(mergedTasks(coordinator)).flatMap(({ checks }) => checks) },
    summary,
  };
}

async function makeMove(coordinator: Coordinator, move: Move, signal: AbortSignal): Promise<unknown> {
  if (move.do === 'merge') return merge(coordinator, move.tasks, signal);
  const { task } = move;
  const { name, runs } = task;
  if (move.do === 'start')
    return coordinator.runChild(
      { name, kind: 'task', ...(await startOf(coordinator, task)), contract: task.contract },
      signal,
    );
  if (move.do === 'repair')
    return coordinator.runChild(
      { name, kind: 'repair', ...(await restartOf(coordinator, task)), contract: await repairOf(coordinator, task) },
      signal,
    );
  const { run, kind, base, head, over } = runs.at(-1) as Child;
  const contract =
    kind === 'repair' ? await repairOf(coordinator, { ...task, runs: runs.slice(0, -1) }) : task.contract;
  return coordinator.runChild({ run, name, kind, base, head, over, contract }, signal);
}
