// A run's ledger and blobs, on disk. Each event is written before the action that it announces, so a killed run loses none.

import { createHash } from 'node:crypto';
import {
  appendFileSync,
  closeSync,
  existsSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { type EventBody, type EventOf, LEDGER_REVISION, LEDGER_VERSION, type RunEvent } from '../schema/events.ts';
import { attempt, SetupError } from '../util/errors.ts';
import { toJson } from '../util/text.ts';
import { migrate } from './migrate.ts';

export interface Ledger {
  folder: string;
  /** Returns once the event is written. */
  append(event: EventBody): RunEvent;
  putBlob(bytes: Buffer): string;
  readBlob(id: string): Buffer;
  /** Writes a file of the record, such as the patch. */
  attach(name: string, content: Buffer | string): void;
  close(): void;
}

export const ledgerFile = (folder: string): string => join(folder, 'ledger.jsonl');

export const hashOfLine = (line: string | Buffer): string => createHash('sha256').update(line).digest('hex');

/** `recorded` is the number of events that the ledger already holds, none of them torn. */
export function openLedger(folder: string, recorded = 0): Ledger {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = openSync(ledgerFile(folder), 'a');
  const existing = recorded > 0 ? readFileSync(ledgerFile(folder)) : undefined;
  let seq = recorded;
  let size = existing?.length ?? 0;
  let lastLine: Buffer | undefined = existing && Buffer.from(existing.subarray(existing.lastIndexOf('\n', -2) + 1, -1));
  const attach: Ledger['attach'] = (name, content) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, 'part'), content);
    renameSync(join(folder, 'part'), join(folder, name));
  };
  return {
    folder,
    attach,
    append(body) {
      const revision = body.type === 'started' || body.type === 'resumed' ? LEDGER_REVISION : undefined;
      const event = {
        seq: seq + 1,
        time: new Date().toISOString(),
        ...body,
        revision,
        prev: lastLine && hashOfLine(lastLine),
      };
      const line = Buffer.from(`${toJson(event)}\n`);
      try {
        appendFileSync(file, line);
      } catch (error) {
        // A full disk takes part of a line, which would spoil the next one.
        ftruncateSync(file, size);
        throw error;
      }
      seq = event.seq;
      size += line.length;
      lastLine = line.subarray(0, -1);
      return event;
    },
    putBlob(bytes) {
      const id = createHash('sha256').update(bytes).digest('hex').slice(0, 16);
      attach(`blobs/${id}`, bytes);
      return id;
    },
    readBlob: (id) => readBlob(folder, id),
    close() {
      fsyncSync(file);
      closeSync(file);
    },
  };
}

/** What follows is a line still being written, or one torn by a crash, to which an editor may have added a line end. */
function wholeLength(ledger: Buffer): number {
  const start = ledger.lastIndexOf('\n', -2) + 1;
  return ledger.at(-1) === 0x0a && attempt(() => JSON.parse(ledger.toString('utf8', start))) ? ledger.length : start;
}

export const isTorn = (ledger: Buffer): boolean => wholeLength(ledger) < ledger.length;

export const wholeLines = (ledger: Buffer): string[] =>
  ledger.toString('utf8', 0, wholeLength(ledger)).split('\n').slice(0, -1);

/** What a crash left of a line would spoil the next one. It moves to a file of its own, whose name is returned. */
export function setAsideTornLine(folder: string, into = folder): string | undefined {
  const bytes = readFileSync(ledgerFile(folder));
  if (!isTorn(bytes)) return undefined;
  const end = wholeLength(bytes);
  const name = `torn-${hashOfLine(bytes).slice(0, 8)}.txt`;
  writeFileSync(join(into, name), bytes.subarray(end));
  truncateSync(ledgerFile(folder), end);
  return name;
}

export function readBlob(folder: string, id: string): Buffer {
  const path = join(folder, 'blobs', id);
  if (!/^[0-9a-f]{16}$/.test(id) || !existsSync(path)) throw new Error(`Nothing is kept under the reference "${id}".`);
  return readFileSync(path);
}

export function readEvents(folder: string): [EventOf<'started'>, ...RunEvent[]] {
  const file = ledgerFile(folder);
  const lines = wholeLines(readFileSync(file));
  const [first, ...rest] = lines.map((line, index): RunEvent => {
    try {
      const event = JSON.parse(line);
      if (typeof event.type === 'string') return event;
    } catch {
      // Reported below, with its place.
    }
    throw new SetupError(
      `${file} is damaged at line ${index + 1}. Nothing was changed. Any patch and packet beside it may still be whole.`,
    );
  });
  if (first?.type !== 'started')
    throw new SetupError(`${file} does not open with the start of a run. If it was killed at once, start a new one.`);
  if (first.version > LEDGER_VERSION) {
    throw new SetupError(
      `${file} is of format ${first.version}, and this assay reads up to ${LEDGER_VERSION}. Upgrade assay.`,
    );
  }
  const events = attempt(() => migrate([first, ...rest]));
  if (!events) throw damagedEvent(folder);
  return events;
}

export const damagedEvent = (folder: string): SetupError =>
  new SetupError(
    `${ledgerFile(folder)} has a damaged event. Nothing was changed. Any patch and packet beside it may still be whole.`,
  );
