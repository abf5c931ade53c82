// Three-way merge of one path: how it was at the start, how the run left it, and how it is now.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Store } from './store.ts';

export const MODES = { file: '100644', executable: '100755', link: '120000', submodule: '160000' };

/** undefined stands for a path that is absent. */
export type Content = { mode: string; bytes: Buffer } | undefined;

export interface Applied {
  /** Paths that changed. None means that the patch was already there. */
  written: string[];
  /** Of those, the ones merged with other edits, and so not exactly what was checked. */
  merged: string[];
  /** The other paths where the checkout is not what was checked; or for a commit, some of them. */
  differing?: string[];
  /** The folder that has the large files as they were, if it replaced or deleted any. */
  backup?: string;
  /** A fleet's tasks that the patch lacks. */
  leftOut?: string[];
}

export const isSame = (a: Content, b: Content): boolean =>
  a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;

export async function mergeContent(
  store: Store,
  before: Content,
  after: Content,
  current: Content,
): Promise<Content | 'conflict'> {
  if (isSame(current, before) || isSame(current, after)) return after;
  if (!before || !after || !current || [before, after, current].some(({ mode }) => mode === MODES.link))
    return 'conflict';
  const mode = after.mode === before.mode ? current.mode : after.mode;
  if (after.bytes.equals(before.bytes)) return { mode, bytes: current.bytes };
  if (current.bytes.equals(before.bytes) || current.bytes.equals(after.bytes)) return { mode, bytes: after.bytes };

  const cwd = mkdtempSync(join(store.dir, 'merge-'));
  try {
    for (const [name, { bytes }] of Object.entries({ current, before, after })) writeFileSync(join(cwd, name), bytes);
    const merge = store.run(['merge-file', '--stdout', 'current', 'before', 'after'], {
      folder: cwd,
      index: join(cwd, 'no-index'),
    });
    return await merge.then(
      (bytes) => ({ mode, bytes }),
      () => 'conflict' as const,
    );
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
