// Whether a file holds something that the model has not seen, which a `write` would lose.

import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { FileSighting } from '../../schema/events.ts';
import type { State } from '../../state/state.ts';
import { attempt } from '../../util/errors.ts';

export interface FileMemory {
  /** Whether the file, which has these bytes now, has changed since the model last saw it. */
  isStale(path: string, bytes: Buffer): boolean;
  afterRead(path: string, bytes: Buffer): FileSighting;
  /** For an edit, give the `old` bytes too, before the file is written. */
  afterChange(path: string, bytes: Buffer, old?: Buffer): FileSighting;
}

/** A file's time can be a tick behind the clock. */
const TICK_MS = 10;
/** No content has this hash. */
const UNSEEN = 'unseen';

const hashOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex').slice(0, 16);

/** `root` is the repository as the tools see it. */
export function fileMemory({ started, seenFiles }: State, root: string): FileMemory {
  const { inPlace, contract, repository } = started;
  const keyOf = (path: string): string => relative(root, resolve(root, path));

  function isStale(path: string, bytes: Buffer): boolean {
    const key = keyOf(path);
    const known = seenFiles.hashes.get(key);
    if (known) return known !== hashOf(bytes);
    if (!inPlace || key.startsWith('../')) return false;
    // The model may have seen it through bash or search. In the checkout, what was saved between its calls is the person's.
    const saved = Math.floor(attempt(() => statSync(resolve(repository, key)).mtimeMs) ?? 0);
    const isOwn = seenFiles.calls.some(([from, to]) => saved >= from - TICK_MS && saved <= to);
    return !isOwn && saved > (seenFiles.restored.get(key) ?? Date.parse(started.time));
  }

  return {
    isStale,
    afterRead: (path, bytes) => ({ path: keyOf(path), hash: hashOf(bytes) }),
    afterChange(path, bytes, old) {
      const key = keyOf(path);
      // To edit one place is not to have seen the rest.
      if (old && isStale(path, old)) return { path: key, hash: UNSEEN };
      // A formatter in a hook may be about to change it again.
      const mayBeFormatted = Boolean(contract.afterEdit?.length || contract.hooks?.PostToolUse);
      const isTracked = inPlace || seenFiles.hashes.has(key);
      return { path: key, hash: isTracked && !mayBeFormatted ? hashOf(bytes) : undefined };
    },
  };
}
