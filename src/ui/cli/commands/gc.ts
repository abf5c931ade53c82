// `assay gc`: removes a repository's old runs, and the caches that nothing uses.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { COMPILED } from '../../../config/home.ts';
import { locatePlaces, type Places } from '../../../config/places.ts';
import { staleTrialStores } from '../../../eval/trial-store.ts';
import { CACHE_FOLDERS, type PruneOptions, planPruning } from '../../../record/prune.ts';
import { lockExistingRun, lockedRuns, lockHolders } from '../../../record/run-lock.ts';
import { openStore } from '../../../run/adapters.ts';
import { toSeconds } from '../../../schema/fields.ts';
import { SetupError } from '../../../util/errors.ts';
import { count, listSome } from '../../../util/text.ts';
import { SECONDS } from '../../../util/units.ts';
import { dropUnused } from '../../../workspace/copies/cache.ts';
import { removeFolder } from '../../../workspace/files/transfer.ts';
import { pruneStore } from '../../../workspace/git/packs.ts';
import { isScratchInUse } from '../../../workspace/scratch.ts';
import type { Args } from '../args.ts';
import { printJson, printNotice, writeOut } from '../output.ts';

export async function gc(args: Args): Promise<number> {
  const age = args.value('older-than') ?? (args.has('keep') ? '0' : '30d');
  const keep = args.value('keep') ?? '1';
  if (!/^(0|(\d+(\.\d+)?[smhd])+)$/.test(age))
    throw new SetupError(`--older-than must be a duration such as 30d or 12h, not "${age}".`);
  if (!/^\d+$/.test(keep)) throw new SetupError(`--keep must be a whole number, not "${keep}".`);
  const dryRun = args.has('dry-run');
  const options = {
    olderThan: toSeconds(age),
    keep: Number(keep),
    applied: args.has('applied'),
    unapplied: args.has('unapplied'),
  };
  const { runs, kept, unapplied, evaluations } = await collectGarbage(
    locatePlaces(process.cwd(), process.env),
    process.env,
    options,
    dryRun,
  );
  if (args.has('json')) printJson({ version: 1, removed: runs, kept, unapplied, evaluations, dryRun });
  else
    writeOut(
      `${dryRun ? 'Would remove' : 'Removed'} ${count(runs.length, 'run')}, keeping ${kept}.\n${[...runs, ...evaluations].map((run) => `  ${run}\n`).join('')}`,
    );
  if (unapplied.length > 0)
    printNotice(
      `Kept for a verified patch that was never applied: ${listSome(unapplied)}. --unapplied removes these too.`,
    );
  return 0;
}

async function collectGarbage(
  places: Places,
  env: NodeJS.ProcessEnv,
  options: PruneOptions,
  dryRun: boolean,
): Promise<{ runs: string[]; kept: number; unapplied: string[]; evaluations: string[] }> {
  const began = new Date();
  const plan = planPruning(places, { isLive: isScratchInUse, present: await lockedRuns(places.live) }, options);
  const { unapplied } = plan;
  // Evaluations belong to no repository, so one is removed only after a long time unused.
  const evaluations = staleTrialStores(join(places.home, 'evals'), Math.max(options.olderThan, 30 * SECONDS.d));
  if (dryRun) return { runs: [...plan.folders.keys()], kept: plan.kept, unapplied, evaluations };
  // First, while it is still true that no run has begun.
  if (existsSync(places.store)) await pruneStore(openStore(places, env), plan.trees, plan.isIdle ? began : undefined);
  const runs: string[] = [];
  for (const [run, folders] of plan.folders) {
    // It may have been resumed since. On a full disk no lock can be made, and a look must do.
    const lock = await lockExistingRun(places.live, run).catch(() => undefined);
    if (!lock && (await lockHolders(places.live, run)).length > 0) continue;
    for (const folder of folders.filter((folder) => existsSync(folder))) await removeFolder(folder);
    lock?.release();
    runs.push(run);
  }
  for (const name of CACHE_FOLDERS)
    await dropUnused(join(places.scratch, name), (ms) => ms >= options.olderThan * 1000 - 1);
  for (const path of [...plan.paths, ...evaluations, join(places.home, COMPILED)]) await removeFolder(path);
  return { runs, kept: plan.kept + plan.folders.size - runs.length, unapplied, evaluations };
}
