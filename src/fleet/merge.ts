// A merge is a transaction: the patches are kept only if the merged tree is `verified` by the checks of them all.

import type { RunRecord } from '../record/runs.ts';
import type { TreeDelta } from '../schema/events.ts';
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
  return state.children.merged.map((name) => all.get(name) as FleetTask);
};

export async function merge(coordinator: Coordinator, tasks: FleetTask[], signal: AbortSignal): Promise<void> {
  const { state, log, trees, runChild: employ, read } = coordinator;
  const taken: FleetTask[] = [];
  let tree = state.children.mergedTree;
  for (const task of tasks) {
    const { tree: next, clashes } = await trees.merge(tree, patchOf(task));
    // A clash with a patch that may yet be refused is none so far.
    if (clashes.length > 0 && taken.length > 0) continue;
    if (clashes.length > 0) {
      const message = `Its patch conflicts with what was merged before it, in ${listSome(clashes)}.`;
      log({ type: 'refused', names: [task.name], reasons: [{ code: 'merge-conflict', message }], trials: [] });
    } else {
      taken.push(task);
      tree = next;
    }
  }
  if (taken.length === 0) return;

  const names = taken.map(({ name }) => name);
  const trials: string[] = [];
  const all = [...mergedTasks(coordinator), ...taken];
  for (const contract of mergeContractsFor(all)) {
    const name = `merge of ${listSome(names, 3)}`;
    const { run, result, fault } = await employ(
      { name, kind: 'merge', base: state.started.base, head: tree, contract },
      signal,
    );
    if (signal.aborted) return;
    // That says nothing about the patches.
    if (!result || result.verdict === 'stopped') throw new Error(fault ?? result?.reasons[0]?.message);
    trials.push(run);
    const reasons = result.reasons.length > 0 ? result.reasons : lostTests(all, read(run) as RunRecord, read);
    if (reasons.length > 0) return log({ type: 'refused', names, reasons, trials: [run], tree });
  }
  log({ type: 'merged', names, tree, trials });
}
