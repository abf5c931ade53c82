// What `gc` removes. A run that was applied is what `why` leads to, so it stays unless it is asked for.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { lockedObjects } from '../core/contract.ts';
import { attempt } from '../core/errors.ts';
import type { TreeId } from '../core/events.ts';
import type { State } from '../core/state.ts';
import { BASELINE_MS } from './baselines.ts';
import { ledgerFile } from './ledger.ts';
import { readRun, runIds, withDescendants } from './runs.ts';

export interface PruneOptions {
  /** Seconds since a run was last written to. */
  olderThan: number;
  /** So many of the newest stay, whatever their age. */
  keep: number;
  applied: boolean;
}

export interface Pruning {
  runs: string[];
  kept: number;
  /** No run is going or starting, so nothing is in use. */
  isIdle: boolean;
  /** The runs' folders, what killed runs left in the scratch folder, and what is cached and stale. */
  paths: string[];
  /** What the runs that stay still need in the store. */
  trees: TreeId[];
}

/** In the scratch folder, beside the runs' copies. */
const CACHES = ['setup', 'trees'];

export function planPruning(
  places: { runs: string; scratch: string; baselines: string; claudeTurns: string; live: string },
  isLive: (scratch: string) => boolean,
  { olderThan, keep, applied }: PruneOptions,
): Pruning {
  const isOlder = (path: string, ms: number): boolean =>
    Date.now() - (attempt(() => statSync(path).mtimeMs) ?? 0) >= ms;
  const within = (folder: string): string[] =>
    existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  const all = runIds(places.runs).map((id) => ({ id, state: attempt(() => readRun(places.runs, id).state) }));
  const going = all.slice(keep).filter(({ id, state }) => {
    // One that cannot be read may have been applied.
    const isPinned =
      !applied && (!state || state.applied.length || (state.started.inPlace && state.finished?.changes.length));
    return (
      !isPinned && !isLive(join(places.scratch, id)) && isOlder(ledgerFile(join(places.runs, id)), olderThan * 1000)
    );
  });
  const kept = all.filter((run) => !going.includes(run));
  const children = withDescendants(
    places.runs,
    kept.map(({ id }) => id),
  ).filter((path) => path.includes('/'));
  const staying = [
    ...kept,
    ...children.map((path) => ({ id: basename(path), state: attempt(() => readRun(places.runs, path).state) })),
  ];
  // A killed run's copy may be all that is left of its work, so it goes only with its record.
  const leftovers = within(places.scratch).filter(
    (path) => !CACHES.includes(basename(path)) && !isLive(path) && !staying.some(({ id }) => path.endsWith(`/${id}`)),
  );
  const isIdle =
    within(places.live).length === 0 &&
    !within(places.scratch).some((path) => !CACHES.includes(basename(path)) && isLive(path));
  const cached = isIdle ? CACHES.flatMap((name) => within(join(places.scratch, name))) : [];
  return {
    isIdle,
    runs: going.map(({ id }) => id),
    kept: kept.length,
    paths: [
      ...going.map(({ id }) => join(places.runs, id)),
      ...leftovers,
      ...cached.filter((path) => isOlder(path, olderThan * 1000)),
      ...[places.baselines, places.claudeTurns].flatMap(within).filter((path) => isOlder(path, BASELINE_MS)),
    ],
    trees: staying.flatMap(({ state }) =>
      state
        ? [
            state.started.base,
            state.saved.tree,
            state.course.goodTree,
            ...treesToUndo(state),
            state.crew.trunk,
            ...[state.started, ...(state.started.group?.members ?? [])].flatMap(({ contract }) =>
              lockedObjects(contract.checks),
            ),
          ]
        : [],
    ),
  };
}

function treesToUndo({ session, course }: State): TreeId[] {
  const judged = [...(session?.standings.values() ?? [])].flatMap(({ judgement }) =>
    Object.values(judgement?.trees ?? {}),
  );
  const known = session ? [session, ...session.marks].map(({ known }) => known) : [];
  return [...(session ?? course).strokes.flatMap(({ from, to }) => [from, to]), ...known, ...judged];
}
