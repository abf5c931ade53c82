// The runs of one repository.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../core/errors.ts';
import type { RunEvent } from '../core/events.ts';
import { fold } from '../core/fold.ts';
import type { RunRecord } from '../core/ports.ts';
import { listSome } from '../core/text.ts';
import { ledgerFile, readBlob, readEvents } from './ledger.ts';

/** Such as 20261225-063012-k3f9. The suffix starts with the milliseconds, so ids sort in the order they were made. */
export function newRunId(now: Date = new Date()): string {
  const stamp = now.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  const suffix = now.getMilliseconds() * 1296 + Math.floor(Math.random() * 1296);
  return `${stamp}-${suffix.toString(36).padStart(4, '0')}`;
}

/** Newest first. */
export function runIds(runs: string): string[] {
  const names = existsSync(runs) ? readdirSync(runs) : [];
  return names
    .filter((name) => existsSync(ledgerFile(join(runs, name))) || existsSync(join(runs, name, 'seal.json')))
    .sort()
    .reverse();
}

export const readRun = (runs: string, id: string): ReturnType<typeof readRecord> => readRecord(join(runs, id));

export function readRecord(folder: string): RunRecord & { events: RunEvent[] } {
  const events = readEvents(folder);
  return { folder, events, state: fold(events), readBlob: (blob) => readBlob(folder, blob) };
}

/** The run with this id, unique prefix or last part; with none given, the latest. */
export function findRun(runs: string, prefix?: string): string {
  const ids = runIds(runs);
  if (ids.length === 0)
    throw new SetupError('This repository has no runs yet. Start one with `assay run "your task"`.');
  const matches =
    prefix === undefined ? ids.slice(0, 1) : ids.filter((id) => id.startsWith(prefix) || id.endsWith(`-${prefix}`));
  if (matches.length > 1)
    throw new SetupError(`"${prefix}" fits several runs: ${listSome(matches, 5)}. Give more of the id.`);
  if (!matches[0])
    throw new SetupError(`No run of this repository starts with "${prefix}". \`assay list\` shows them.`);
  return matches[0];
}
