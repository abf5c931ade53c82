// What the person has typed in a repository's sessions, for the editor's Up key. Losing it costs nothing else.

import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../../util/errors.ts';

const MAX_ENTRIES = 100;

/** Oldest first. */
export function readHistory(file: string): string[] {
  const lines = attempt(() => readFileSync(file, 'utf8').trimEnd().split('\n')) ?? [];
  if (lines.length > 2 * MAX_ENTRIES) attempt(() => writeFileSync(file, `${lines.slice(-MAX_ENTRIES).join('\n')}\n`));
  return lines.slice(-MAX_ENTRIES).flatMap((line) => {
    const { version, text } = attempt(() => JSON.parse(line)) ?? {};
    return version === 1 && typeof text === 'string' ? text : [];
  });
}

export function addToHistory(file: string, text: string): void {
  attempt(() => {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, `${JSON.stringify({ version: 1, text })}\n`, { mode: 0o600 });
  });
}
