// `assay fleet`: makes the plan's moves until there are none.

import type { Choice } from '../schema/events.ts';
import type { Child } from '../state/state.ts';
import { count, listSome } from '../util/text.ts';
import type { Leading } from './coordinator.ts';
import { repairOf, restartOf, startOf } from './jobs.ts';
import { merge, mergedTasks } from './merge.ts';
import { trialsFor } from './merge-checks.ts';
import { MERGING, type Move, nextMoves } from './plan.ts';
import { keepBusy } from './scheduler.ts';

export async function fleet(leading: Leading): Promise<Choice> {
  const { state, purse } = leading;
  await keepBusy(leading, (busy, signal) =>
    nextMoves(state, busy, purse.spent() !== undefined).map((move) => ({
      key: move.do === 'merge' ? MERGING : move.task.name,
      act: () => make(leading, move, signal),
    })),
  );
  const { trunk: tree, deciders: runs, merged } = state.crew;
  const summary = `${merged.length} of ${count(state.started.group?.members.length ?? 0, 'task')} merged${merged.length > 0 ? `: ${listSome(merged, 50)}` : ''}.`;
  return { runs, tree, terms: { checks: trialsFor(mergedTasks(leading)).flatMap(({ checks }) => checks) }, summary };
}

async function make(leading: Leading, move: Move, signal: AbortSignal): Promise<unknown> {
  if (move.do === 'merge') return merge(leading, move.tasks, signal);
  const { task } = move;
  const { name, runs } = task;
  if (move.do === 'start')
    return leading.employ({ name, kind: 'task', ...(await startOf(leading, task)), contract: task.contract }, signal);
  if (move.do === 'repair')
    return leading.employ(
      { name, kind: 'repair', ...(await restartOf(leading, task)), contract: await repairOf(leading, task) },
      signal,
    );
  const { run, kind, base, head, over } = runs.at(-1) as Child;
  const contract = kind === 'repair' ? await repairOf(leading, { ...task, runs: runs.slice(0, -1) }) : task.contract;
  return leading.employ({ run, name, kind, base, head, over, contract }, signal);
}
