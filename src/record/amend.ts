// Adds to a record that exists: one event and a new seal, or a resume. Nothing is written until the record is known to
// be whole.

import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { EventBody } from '../schema/events.ts';
import { reduce } from '../state/reduce.ts';
import { attempt } from '../util/errors.ts';
import { ledgerFile, openLedger } from './ledger.ts';
import type { RecordWithEvents } from './runs.ts';
import { SEAL_FILE, SIGNER_FILE, seal } from './seal.ts';

/** A kill between the event and the new seal would look like tampering, so what is about to change is noted first. */
interface AmendmentBackup {
  ledgerBytes: number;
  files: Record<string, string>;
}

const REWRITTEN = [SEAL_FILE, SIGNER_FILE, 'packet.md'];

export const amendmentFile = (folder: string): string => `${folder}.amending`;

export function appendEvent(record: RecordWithEvents, event: EventBody): void {
  const ledger = openLedger(record.folder, record.events.length);
  reduce(record.state, ledger.append(event));
  ledger.close();
}

export async function amendAndSeal(
  record: RecordWithEvents,
  event: EventBody,
  packet: () => string,
  home: string,
): Promise<void> {
  const { folder } = record;
  const before: AmendmentBackup = {
    ledgerBytes: statSync(ledgerFile(folder)).size,
    files: Object.fromEntries(REWRITTEN.map((name) => [name, readFileSync(join(folder, name), 'utf8')])),
  };
  writeFileSync(amendmentFile(folder), JSON.stringify(before));
  appendEvent(record, event);
  await seal(record, packet(), home);
  rmSync(amendmentFile(folder));
}

/** Puts back a record that a killed amendment left under its old seal. An audit still has to pass it. */
export function undoKilledAmendment(folder: string): void {
  const before: AmendmentBackup | undefined = attempt(() => JSON.parse(readFileSync(amendmentFile(folder), 'utf8')));
  if (before && before.files[SEAL_FILE] === attempt(() => readFileSync(join(folder, SEAL_FILE), 'utf8'))) {
    truncateSync(ledgerFile(folder), before.ledgerBytes);
    for (const [name, text] of Object.entries(before.files))
      if (name !== SEAL_FILE) writeFileSync(join(folder, name), text);
    rmSync(join(folder, `${SEAL_FILE}.part`), { force: true });
  }
  rmSync(amendmentFile(folder), { force: true });
}
