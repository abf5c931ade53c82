// Completes the folder of a finished run: its trees, its packet and its seal.

import type { RunRecord } from '../record/runs.ts';
import { seal } from '../record/seal.ts';
import type { TreeId } from '../schema/evidence.ts';
import { allOrThrow } from '../util/async.ts';
import { printStack } from '../util/debug.ts';
import { messageOf, stackOf } from '../util/errors.ts';
import { once } from '../util/once.ts';
import { packRest, packStart } from '../workspace/git/packs.ts';
import { openStore, packetFile } from './adapters.ts';
import type { Task } from './task.ts';

/** Past this, a record's pack of the starting tree is made beside the run, and not after it. */
const PACK_DELAY_MS = 1000;

/** Gives what completes the folder of a finished run: its trees, its packet and its seal. */
export function sealer(
  { places, env }: Task,
  base: TreeId,
  folder: string,
  notify: (text: string) => void,
): (record: RunRecord) => Promise<void> {
  const store = openStore(places, env);
  const startPacked = once(() => packStart(store, base, folder));
  setTimeout(() => startPacked().catch(() => {}), PACK_DELAY_MS).unref();
  return async (record) => {
    await allOrThrow([startPacked(), packRest(store, record)]).catch((error) => {
      printStack(stackOf(error));
      notify(`The trees could not be kept, so this record cannot be rerun: ${messageOf(error)}`);
    });
    await seal(record, packetFile(record), places.home);
  };
}
