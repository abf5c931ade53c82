// Readies a record to be added to. Nothing is written until all of it is known to be whole.

import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RunEvent } from '../schema/events.ts';
import { SetupError } from '../util/errors.ts';
import { inspectSeal, whereChainBreaks } from './audit.ts';
import { isTorn, ledgerFile, wholeLines } from './ledger.ts';
import { digestsOfFolder, publicKeyFile, SEAL_FILE } from './seal.ts';

/** Throws what is damaged. Otherwise says whether there is a seal, and whether it still holds. */
export async function checkIntegrity(
  folder: string,
  events: RunEvent[],
  home: string,
): Promise<{ isSealed: boolean; isIntact: boolean }> {
  const refuse = (fault: string): never => {
    throw new SetupError(
      `${fault} Nothing was changed. Restore the record in ${folder} from a copy, or start a new run.`,
    );
  };
  const bytes = readFileSync(ledgerFile(folder));
  const broken = whereChainBreaks(wholeLines(bytes));
  if (broken) refuse(`ledger.jsonl is damaged ${broken}.`);
  if (!existsSync(join(folder, SEAL_FILE))) {
    // The next seal would vouch for these, and each is named by its hash.
    const found = await digestsOfFolder(folder);
    for (const [name, digest] of found)
      if (name.startsWith('blobs/') && name !== `blobs/${digest?.slice(0, 16)}`) refuse(`${name} is damaged.`);
    for (const blob of events.flatMap(blobsOf)) if (!found.has(`blobs/${blob}`)) refuse(`blobs/${blob} is missing.`);
    return { isSealed: false, isIntact: false };
  }

  const { faults, trust, changedLedger } = await inspectSeal(folder, home);
  // A torn last line is a change too, but not one that stands in the way.
  const [fault] = faults.filter((fault) => !(isTorn(bytes) && fault === changedLedger));
  if (fault) refuse(`The record does not match its seal: ${fault}`);
  if (trust === 'unknown') refuse(`The record is not signed by your key, ${publicKeyFile(home)}.`);
  return { isSealed: true, isIntact: faults.length === 0 };
}

function blobsOf(event: RunEvent): string[] {
  if (event.type === 'evicted') return event.items.map(({ ref }) => ref);
  if (event.type === 'checked') return [event.output, event.tests?.rows ?? []].flat();
  if (event.type === 'note') return event.images?.map(({ blob }) => blob) ?? [];
  return event.type === 'result' && event.image ? [event.image.blob] : [];
}

/** The seal of the ledger's first `events` lines is kept, and what a kill left half written goes. */
export function unseal(folder: string, events: number): void {
  for (const name of ['part', `${SEAL_FILE}.part`]) rmSync(join(folder, name), { force: true });
  if (existsSync(join(folder, SEAL_FILE))) {
    mkdirSync(join(folder, 'earlier'), { recursive: true });
    renameSync(join(folder, SEAL_FILE), join(folder, `earlier/seal-${events}.json`));
  }
  // The next finish makes these again.
  for (const name of ['artifacts', 'packet.md']) rmSync(join(folder, name), { recursive: true, force: true });
}
