// Three-way merge of whole trees, in the store.

import type { TreeDelta } from '../../schema/events.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { ancestorsOf } from '../../util/paths.ts';
import { type RawPath, shown } from '../files/raw-paths.ts';
import type { Merge } from '../workspace.ts';
import { type Content, mergeContent } from './merge-file.ts';
import type { Store, Version } from './store.ts';
import { putObject, withEntries } from './trees.ts';

/** Makes the stroke's change on `onto`. A path that clashes, or is `spared`, stays as `onto` has it. */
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
  const entries = new Map<RawPath, Version | undefined>();
  const clashes: RawPath[] = [];
  for (const { path, before, after } of theirs) {
    const merged = spared.includes(shown(path))
      ? 'conflict'
      : present.has(path)
        ? await mergeFile(store, before, after, present.get(path))
        : after;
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
  return { tree: await withEntries(store, scratch, onto, [...entries]), clashes: clashes.map(shown) };
}

async function mergeFile(
  store: Store,
  ...versions: (Version | undefined)[]
): Promise<Version | undefined | 'conflict'> {
  const bytesOf = await store.read(versions);
  const [before, after, current] = versions.map(
    (version): Content => version && { mode: version.mode, bytes: bytesOf(version) },
  );
  const merged = await mergeContent(store, before, after, current);
  return typeof merged === 'object' ? { mode: merged.mode, object: await putObject(store, merged.bytes) } : merged;
}
