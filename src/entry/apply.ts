import { join } from 'node:path';
import type { Places } from '../config/places.ts';
import { messageOf, Refusal } from '../core/errors.ts';
import { absorb } from '../core/fold.ts';
import { shellQuote } from '../core/text.ts';
import { auditFolder } from '../record/audit.ts';
import { openLedger, setAsideTornLine } from '../record/ledger.ts';
import { takeOver } from '../record/presence.ts';
import { findRun, readRun, refuseChild } from '../record/runs.ts';
import { publicKeyFile, seal } from '../record/seal.ts';
import { type DeliverOptions, deliver } from '../workspace/deliver.ts';
import type { Applied } from '../workspace/merge.ts';
import { restoreObjects } from '../workspace/packs.ts';

import { openStore, packetFile } from './parts.ts';

export type { Applied, DeliverOptions };

/** Throws a `Refusal`, having changed nothing, if the verdict, the seal or a conflict stands in the way. */
export async function apply(
  places: Places,
  env: NodeJS.ProcessEnv,
  prefix: string | undefined,
  options: DeliverOptions,
): Promise<Applied> {
  const run = findRun(places.runs, prefix);
  refuseChild(
    run,
    `Apply that one, or take this patch alone with: git apply ${shellQuote(join(places.runs, run, 'patch.diff'))}`,
  );
  // A resume must not add to the ledger meanwhile.
  const presence = await takeOver(places.live, run).catch((error) => Promise.reject(new Refusal(messageOf(error))));
  return applyHeld(places, env, run, options).finally(presence.release);
}

async function applyHeld(
  places: Places,
  env: NodeJS.ProcessEnv,
  run: string,
  options: DeliverOptions,
): Promise<Applied> {
  const record = readRun(places.runs, run);
  // Beside the record, since the seal never covered it and the next one must not.
  if (record.state.finished) setAsideTornLine(record.folder, places.runs);
  const { faults, trust } = await auditFolder(record.folder, places.home);
  const doubt =
    faults[0] ?? (trust === 'unknown' ? `It is not signed by your key, ${publicKeyFile(places.home)}.` : undefined);
  const [store, { started, finished }] = [openStore(places, env), record.state];
  if (finished && !doubt) await restoreObjects(store, record.folder, [started.base, finished.tree]);
  const { event, ...applied } = await deliver(store, record.state, { ...options, doubt });
  if (!event) return applied;
  const ledger = openLedger(record.folder, record.events.length);
  absorb(record.state, ledger.append(event));
  ledger.close();
  // A new seal would vouch for whatever broke the old one.
  if (!doubt) await seal(record, packetFile(record), places.home);
  return applied;
}
