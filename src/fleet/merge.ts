// A merge is a transaction: the patches are kept only if the merged tree is `verified` by the checks of them all.
// That tree is verified by a child run with no agent, so it goes through `verifyTree` as `assay verify` does.

import type { RunRecord } from '../record/runs.ts';
import type { TreeDelta } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import { type FleetTask, fleetTasksOf } from '../state/fleet-tasks.ts';
import type { Child } from '../state/state.ts';
import { listSome } from '../util/text.ts';
import type { Coordinator } from './coordinator.ts';
import { lostTests } from './lost-tests.ts';
import { mergeContractsFor } from './merge-checks.ts';

export function patchOf({ runs }: FleetTask): TreeDelta {
  const { base, ending } = runs.at(-1) as Child;
  return { from: base, to: ending?.tree ?? base };
}

export const mergedTasks = ({ state }: Coordinator): FleetTask[] => {
  const all = new Map(fleetTasksOf(state).map((task) => [task.name, task]));
  return state.merging.merged.map((name) => all.get(name) as FleetTask);
};

export async function merge(coordinator: Coordinator, tasks: FleetTask[], signal: AbortSignal): Promise<void> {
  const { state, log, runChild, read } = coordinator;
  const { tree, taken } = await combinePatches(coordinator, tasks);
  if (taken.length === 0) return;

  const names = taken.map(({ name }) => name);
  const all = [...mergedTasks(coordinator), ...taken];
  const mergeRuns: string[] = [];
  for (const contract of mergeContractsFor(all)) {
    const name = `merge of ${listSome(names, 3)}`;
    const { run, result, fault } = await runChild(
      { name, kind: 'merge', base: state.started.base, head: tree, contract },
      signal,
    );
    if (signal.aborted) return;
    // That says nothing about the patches.
    if (!result || result.verdict === 'stopped') throw new Error(fault ?? result?.reasons[0]?.message);
    const reasons = result.reasons.length > 0 ? result.reasons : lostTests(all, read(run) as RunRecord, read);
    if (reasons.length > 0) {
      log({ type: 'refused', names, reasons, trials: [run], tree });
      return;
    }
    mergeRuns.push(run);
  }
  log({ type: 'merged', names, tree, trials: mergeRuns });
}

/** Lays each patch that fits on what is merged so far, and refuses one that conflicts with that. */
async function combinePatches(
  { state, log, trees }: Coordinator,
  tasks: FleetTask[],
): Promise<{ tree: TreeId; taken: FleetTask[] }> {
  const taken: FleetTask[] = [];
  let tree = state.merging.mergedTree;
  for (const task of tasks) {
    const { tree: next, clashes } = await trees.merge(tree, patchOf(task));
    if (clashes.length === 0) {
      taken.push(task);
      tree = next;
    } else if (taken.length === 0) {
      // Otherwise the conflict may be with a patch that is yet to be refused, and this one waits for the next merge.
      const message = `Its patch conflicts with what was merged before it, in ${listSome(clashes)}.`;
      log({ type: 'refused', names: [task.name], reasons: [{ code: 'merge-conflict', message }], trials: [] });
    }
  }
  return { tree, taken };
}
