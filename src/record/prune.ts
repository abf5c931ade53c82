// What `gc` removes. A run that was applied is what `why` leads to, and a verified patch that was not is the only
// copy of good work, so each stays unless it is asked for.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { lockedObjects } from '../schema/contract.ts';
import type { TreeId } from '../schema/evidence.ts';
import { isGroup, isVerifyOnly, kindOf } from '../schema/run-kind.ts';
import type { State } from '../state/state.ts';
import { attempt } from '../util/errors.ts';
import { amendmentFile } from './amend.ts';
import { BASELINE_TTL_MS } from './baselines.ts';
import { ledgerFile } from './ledger.ts';
import { peekAtRun, readRun, runIds, withDescendants } from './runs.ts';

export interface PruneOptions {
  /** Seconds since a run was last written to. */
  olderThan: number;
  /** So many of the newest stay, whatever their age. */
  keep: number;
  applied: boolean;
  unapplied: boolean;
}

interface PrunePlan {
  kept: number;
  /** The runs that stay only because their verified patch was never applied. */
  unapplied: string[];
  /** No run is running or starting, so nothing is in use. */
  isIdle: boolean;
  /** For each run that goes: the record, its backups, and its copy wherever that was made. */
  folders: Map<string, string[]>;
  /** What killed runs left in the scratch folder, and stale baselines. */
  paths: string[];
  /** What the runs that stay still need in the store. */
  trees: TreeId[];
}

/** In the scratch folder, beside the runs' copies. */
export const CACHE_FOLDERS = ['setup', 'trees'];

/** `present` are the runs that some process holds, in any repository. */
export function planPruning(
  places: { runs: string; scratch: string; backups: string; baselines: string; claudeTurns: string },
  { isLive, present }: { isLive(scratch: string): boolean; present: string[] },
  { olderThan, keep, applied, unapplied }: PruneOptions,
): PrunePlan {
  const isOlder = (path: string, ms: number): boolean =>
    Date.now() - (attempt(() => statSync(path).mtimeMs) ?? 0) >= ms;
  const entriesOf = (folder: string): string[] =>
    existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  const all = runIds(places.runs).map((id) => ({ id, state: attempt(() => readRun(places.runs, id).state) }));
  const expired = all.slice(keep).filter(({ id, state }) => {
    // One that cannot be read may have been applied. One that was killed in place may have overwritten uncommitted work.
    const isPinned =
      !applied && (!state || state.applied.length || (state.started.inPlace && state.finished?.changes.length !== 0));
    const isRunning = present.includes(id) || isLive(join(places.scratch, id));
    return !isPinned && !isRunning && isOlder(ledgerFile(join(places.runs, id)), olderThan * 1000);
  });
  const keptForPatch = expired.filter(
    ({ id, state }) => !unapplied && state && hasUnappliedPatch(places.runs, id, state),
  );
  const removed = expired.filter((run) => !keptForPatch.includes(run));
  const kept = all.filter((run) => !removed.includes(run));
  const children = withDescendants(
    places.runs,
    kept.map(({ id }) => id),
  ).filter((path) => path.includes('/'));
  const staying = [
    ...kept,
    ...children.map((path) => ({ id: basename(path), state: attempt(() => readRun(places.runs, path).state) })),
  ];
  // A killed run's copy may be all that is left of its work, so it goes only with its record.
  const leftovers = entriesOf(places.scratch).filter(
    (path) =>
      !CACHE_FOLDERS.includes(basename(path)) &&
      !isLive(path) &&
      ![...removed, ...staying].some(({ id }) => path.endsWith(`/${id}`)),
  );
  const isIdle =
    present.length === 0 &&
    !entriesOf(places.scratch).some((path) => !CACHE_FOLDERS.includes(basename(path)) && isLive(path));
  return {
    isIdle,
    kept: kept.length,
    unapplied: keptForPatch.map(({ id }) => id),
    folders: new Map(
      removed.map(({ id, state }) => {
        const copy = state?.started.scratch ?? '';
        const folders = [places.runs, places.scratch, places.backups].map((folder) => join(folder, id));
        return [id, [...folders, amendmentFile(join(places.runs, id)), ...(basename(copy) === id ? [copy] : [])]];
      }),
    ),
    paths: [
      ...leftovers,
      ...[places.baselines, places.claudeTurns].flatMap(entriesOf).filter((path) => isOlder(path, BASELINE_TTL_MS)),
    ],
    trees: staying.flatMap(({ state }) =>
      state
        ? [
            state.started.base,
            state.saved.tree,
            state.progress.goodTree,
            ...treesToUndo(state),
            state.merging.mergedTree,
            ...[state.started, ...(state.started.group?.members ?? [])].flatMap(({ contract }) =>
              lockedObjects(contract.checks),
            ),
          ]
        : [],
    ),
  };
}

/** A fleet that fell short as a whole may still hold the verified patches of its tasks. */
function hasUnappliedPatch(runs: string, id: string, { started, finished, applied }: State): boolean {
  // What was applied before a resume was an earlier patch.
  if (applied.some(({ seq }) => seq > (finished?.seq ?? Infinity))) return false;
  return (isGroup(kindOf(started)) ? withDescendants(runs, [id]) : [id]).some((path) =>
    attempt(() => isVerifiedPatch(peekAtRun(runs, path))),
  );
}

/** The change of a `verify`, or of a run in place, is in the repository already. */
const isVerifiedPatch = ({ started, finished }: Pick<State, 'started' | 'finished'>): boolean =>
  finished?.result.verdict === 'verified' &&
  finished.changes.length > 0 &&
  !isVerifyOnly(kindOf(started)) &&
  !started.inPlace;

function treesToUndo({ session, progress }: State): TreeId[] {
  const judged = [...(session?.verdicts.values() ?? [])].flatMap(({ judgement }) =>
    Object.values(judgement?.trees ?? {}),
  );
  const known = session ? [session, ...session.checkpoints].map(({ known }) => known) : [];
  return [...(session ?? progress).deltas.flatMap(({ from, to }) => [from, to]), ...known, ...judged];
}
