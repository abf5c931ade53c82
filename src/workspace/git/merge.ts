// Three-way merges of a file and of whole trees: how it was at the start, how the run left it, and how it is now.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeDelta } from '../../schema/events.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { ancestorsOf } from '../../util/paths.ts';
import { fromRaw, type RawPath } from '../files/raw-paths.ts';
import type { Merge } from '../workspace.ts';
import { type FileVersion, MODES, type Store } from './store.ts';
import { putObject, withEntries } from './trees.ts';

/** undefined stands for a path that is absent. */
export type Content = { mode: string; bytes: Buffer } | undefined;

export const isSameContent = (a: Content, b: Content): boolean =>
  a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;

export async function mergeContent(
  store: Store,
  before: Content,
  after: Content,
  current: Content,
): Promise<Content | 'conflict'> {
  if (isSameContent(current, before) || isSameContent(current, after)) return after;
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

/** Makes the delta's change on `onto`. A path that clashes, or is `spared`, stays as `onto` has it. */
export async function mergeTrees(
  store: Store,
  scratch: string,
  onto: TreeId,
  { from, to }: TreeDelta,
  spared: string[] = [],
): Promise<Merge> {
  if (onto === from && spared.length === 0) return { tree: to, clashes: [] };
  const [theirs, ours] = await Promise.all([store.differences(from, to), store.differences(from, onto)]);
  const present = new Map(ours.map(({ path, after }) => [path, after]));
  const entries = new Map<RawPath, FileVersion | undefined>();
  const clashes: RawPath[] = [];
  for (const { path, before, after } of theirs) {
    let merged: FileVersion | undefined | 'conflict' = after;
    if (spared.includes(fromRaw(path))) merged = 'conflict';
    else if (present.has(path)) merged = await mergeFile(store, before, after, present.get(path));
    if (merged === 'conflict') clashes.push(path);
    else entries.set(path, merged);
  }
  // A file must not push out a folder that the other side has put something in, nor the other way round.
  const staying = new Set([
    ...clashes.filter((path) => !present.has(path)),
    ...ours.flatMap(({ path, after }) => (after && !entries.has(path) ? path : [])),
  ]);
  const folders = new Set([...staying].flatMap(ancestorsOf));
  for (const [path, version] of entries)
    if (version && (folders.has(path) || ancestorsOf(path).some((folder) => staying.has(folder)))) {
      entries.delete(path);
      clashes.push(path);
    }
  return { tree: await withEntries(store, scratch, onto, [...entries]), clashes: clashes.map(fromRaw) };
}

async function mergeFile(
  store: Store,
  ...versions: (FileVersion | undefined)[]
): Promise<FileVersion | undefined | 'conflict'> {
  const bytesOf = await store.read(versions);
  const [before, after, current] = versions.map(
    (version): Content => version && { mode: version.mode, bytes: bytesOf(version) },
  );
  const merged = await mergeContent(store, before, after, current);
  return typeof merged === 'object' ? { mode: merged.mode, object: await putObject(store, merged.bytes) } : merged;
}
