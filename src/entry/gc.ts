import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { COMPILED } from '../config/home.ts';
import type { Places } from '../config/places.ts';
import { SECONDS } from '../core/fields.ts';
import { staleNotebooks } from '../record/notebook.ts';
import { holdersOf, presentRuns, takeOver } from '../record/presence.ts';
import { CACHES, type PruneOptions, planPruning } from '../record/prune.ts';
import { dropUnused } from '../workspace/cache.ts';
import { prune } from '../workspace/packs.ts';
import { isLive } from '../workspace/scratch.ts';
import { removeFolder } from '../workspace/transfer.ts';

import { openStore } from './parts.ts';

export async function collectGarbage(
  places: Places,
  env: NodeJS.ProcessEnv,
  options: PruneOptions,
  dryRun: boolean,
): Promise<{ runs: string[]; kept: number; unapplied: string[]; evaluations: string[] }> {
  const began = new Date();
  const pruning = planPruning(places, { isLive, present: await presentRuns(places.live) }, options);
  const { unapplied } = pruning;
  // Evaluations belong to no repository, so only a long rest makes one due.
  const evaluations = staleNotebooks(join(places.home, 'evals'), Math.max(options.olderThan, 30 * SECONDS.d));
  if (dryRun) return { runs: [...pruning.folders.keys()], kept: pruning.kept, unapplied, evaluations };
  // First, while it is still true that no run has begun.
  if (existsSync(places.store)) await prune(openStore(places, env), pruning.trees, pruning.isIdle ? began : undefined);
  const runs: string[] = [];
  for (const [run, folders] of pruning.folders) {
    // It may have been resumed since. On a full disk no lock can be made, and a look must do.
    const presence = await takeOver(places.live, run).catch(() => undefined);
    if (!presence && (await holdersOf(places.live, run)).length > 0) continue;
    for (const folder of folders.filter((folder) => existsSync(folder))) await removeFolder(folder);
    presence?.release();
    runs.push(run);
  }
  for (const name of CACHES) await dropUnused(join(places.scratch, name), (ms) => ms >= options.olderThan * 1000 - 1);
  for (const path of [...pruning.paths, ...evaluations, join(places.home, COMPILED)]) await removeFolder(path);
  return { runs, kept: pruning.kept + pruning.folders.size - runs.length, unapplied, evaluations };
}
