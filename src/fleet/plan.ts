// What a fleet does next. It is the same on one machine and on many, and a resume only asks again.

import type { Group } from '../schema/children.ts';
import { type FleetTask, fleetTasksOf } from '../state/fleet-tasks.ts';
import type { State } from '../state/state.ts';

export type Move = { do: 'start' | 'repair' | 'resume'; task: FleetTask } | { do: 'merge'; tasks: FleetTask[] };

/** No task can have this name. */
export const MERGING = '';

/** `busy` names the tasks that are running, and perhaps `MERGING`. */
export function nextMoves(state: State, busy: Set<string>, isSpent: boolean): Move[] {
  const { parallel } = state.started.group as Group;
  const all = fleetTasksOf(state);
  const statuses = new Map(all.map(({ name, status }) => [name, status]));
  const idle = (wanted: FleetTask['status']): FleetTask[] =>
    all.filter(({ name, status }) => status === wanted && !busy.has(name));
  const follows =
    (...wanted: FleetTask['status'][]) =>
    ({ after }: FleetTask) =>
      after.every((name) => wanted.includes(statuses.get(name) ?? 'waiting'));
  function isRepair({ name, status, runs }: FleetTask): boolean {
    if (status === 'refused') return busy.has(name);
    return runs.at(-1)?.kind === 'repair' && (status === 'going' || status === 'passed');
  }

  // Repairs go one at a time, each on the latest merge, or they would only clash with each other.
  const mayRepair = !isSpent && !busy.has(MERGING) && !all.some(isRepair) && idle('passed').length === 0;
  // A merge takes no worker's place.
  const free = parallel - [...busy].filter((name) => name !== MERGING).length;
  const moves: Move[] = [
    ...idle('going').map((task) => ({ do: 'resume', task }) as const),
    ...idle('refused')
      .slice(0, mayRepair ? 1 : 0)
      .map((task) => ({ do: 'repair', task }) as const),
    ...(isSpent ? [] : idle('waiting').filter(follows('merged'))).map((task) => ({ do: 'start', task }) as const),
  ].slice(0, free);

  // Each merge runs every check so far, so it waits until something needs it, and then takes all that is ready.
  const passed = idle('passed');
  const unblocks = idle('waiting').some((task) => follows('merged', 'passed')(task) && !follows('merged')(task));
  const isWanted = unblocks || idle('refused').length > 0;
  const isLast = free === parallel && moves.length === 0;
  // The time could run out on patches that were only waiting.
  const isNeeded = isLast || (isWanted && moves.length < free) || state.started.contract.budget.time !== undefined;
  const isRepairing = all.some((task) => isRepair(task) && !passed.includes(task));
  const mayMerge = passed.length > 0 && !busy.has(MERGING) && !isRepairing;
  const repairsFirst = [...passed.filter(isRepair), ...passed.filter((task) => !isRepair(task))];
  const tasks = repairsFirst.slice(0, state.merging.batch);
  return mayMerge && isNeeded ? [...moves, { do: 'merge', tasks }] : moves;
}
