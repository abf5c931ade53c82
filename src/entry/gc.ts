import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { COMPILED } from '../config/home.ts';
import type { Places } from '../config/places.ts';
import { SECONDS } from '../core/fields.ts';
import { staleNotebooks } from '../record/notebook.ts';
import { type PruneOptions, type Pruning, planPruning } from '../record/prune.ts';
import { prune } from '../workspace/packs.ts';
import { isLive } from '../workspace/scratch.ts';
import { removeFolder } from '../workspace/transfer.ts';

import { openStore } from './parts.ts';

export async function collectGarbage(
  places: Places,
  env: NodeJS.ProcessEnv,
  options: PruneOptions,
  dryRun: boolean,
): Promise<Pruning & { evaluations: string[] }> {
  const began = new Date();
  const pruning = planPruning(places, isLive, options);
  // Evaluations belong to no repository, so only a long rest makes one due.
  const evaluations = staleNotebooks(join(places.home, 'evals'), Math.max(options.olderThan, 30 * SECONDS.d));
  if (dryRun) return { ...pruning, evaluations };
  // First, while it is still true that no run has begun.
  if (existsSync(places.store)) await prune(openStore(places, env), pruning.trees, pruning.isIdle ? began : undefined);
  for (const path of [...pruning.paths, ...evaluations, join(places.home, COMPILED)]) await removeFolder(path);
  return { ...pruning, evaluations };
}
