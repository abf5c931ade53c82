// A large tree is laid out once, and kept between runs. A check then gets only what differs from it, in a layer above.

import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readdirSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import type { TreeId } from '../../schema/evidence.ts';
import { ancestorsOf, parentOf } from '../../util/paths.ts';
import type { Checkout, SharedTree } from '../checkout/checkout.ts';
import { isSameTime } from '../files/plain-files.ts';
import { diskPath, fromNulList, type RawPath, statOf } from '../files/raw-paths.ts';
import { SYSTEM_PATH, transfer } from '../files/transfer.ts';
import type { Staging, Store } from '../git/store.ts';
import { stubsIn } from '../git/stubs.ts';
import { cacheEntries, reuseCached, saveToCache } from './cache.ts';
import { isPrivate, layOutTree, restoreMetadata } from './lay-out.ts';

/** With more than this share of its files out of date, one is made anew. */
const MAX_DRIFT = 0.1;

export async function shareTree(store: Store, checkout: Checkout, cache: string, scratch: string): Promise<SharedTree> {
  const maxDrifted = checkout.inventory.files.size * MAX_DRIFT;
  for (const folder of cacheEntries(cache)) {
    const [tree = ''] = basename(folder).split('.');
    const differences = await store.differences(tree, checkout.tree).catch(() => undefined);
    const drifted = differences && differences.length <= maxDrifted ? driftOf(folder, checkout) : undefined;
    if (drifted && drifted.length <= maxDrifted * 2 && reuseCached(folder, scratch)) return { folder, tree, drifted };
  }
  const draft = join(scratch, 'shared');
  const folder = join(cache, `${checkout.tree}.${randomUUID()}`);
  // Empty folders come and go with no trace in a tree, so they belong in the layer above.
  await layOutTree(store, { ...checkout, looseFolders: async () => [] }, checkout.tree, {
    folder: draft,
    index: `${draft}-index`,
  });
  await saveToCache(draft, folder, scratch);
  return { folder, tree: checkout.tree, drifted: [] };
}

function driftOf(folder: string, { inventory: { files, folders } }: Checkout): RawPath[] {
  const differs = (original: Stats, laid?: Stats): boolean =>
    !laid ||
    !isSameTime(laid.mtimeMs, original.mtimeMs) ||
    (original.isFile() &&
      (laid.size !== original.size || ([original, laid].some(isPrivate) && laid.mode !== original.mode)));
  return [...files, ...folders].flatMap(([path, original]) =>
    original && !original.isSymbolicLink() && differs(original, statOf(folder, path)) ? path : [],
  );
}

/**
 * Fills an overlay's upper folder, so that over the shared tree it shows just what `layOutTree` would. `beneath` are the
 * layers below that. It gives false, having written nothing, where an overlay cannot show that.
 */
export async function layOutOver(
  store: Store,
  checkout: Checkout,
  shared: SharedTree,
  tree: TreeId,
  { beneath, ...staging }: Staging & { beneath: string[] },
): Promise<boolean> {
  const [stale, changed, loose, folders] = await Promise.all([
    store.differences(shared.tree, tree).catch(() => undefined), // `gc` may have dropped that tree
    store.differences(checkout.tree, tree),
    checkout.looseFolders(),
    foldersOf(store, tree),
  ]);
  const except = [...(await stubsIn(store, checkout, tree)).keys()];
  // A file that has grown large since lies in a layer below the shared one.
  if (!stale || except.some((path) => statOf(shared.folder, path))) return false;
  const removed = new Set(changed.flatMap(({ path, after }) => (after ? [] : path)));
  const files = new Set([
    ...[...stale, ...changed].flatMap(({ path, after }) => (after ? path : [])),
    ...shared.drifted.filter((path) => checkout.inventory.files.has(path) && !removed.has(path)),
  ]);
  const touched = new Set(changed.flatMap(({ path }) => [path, ...ancestorsOf(path)]));
  const staying = new Set(loose.flatMap((path) => (touched.has(path) ? [] : [path, ...ancestorsOf(path)])));
  const lower = (path: RawPath): Stats | undefined => beneath.map((layer) => statOf(layer, path)).find(Boolean);

  const whiteouts = new Set<RawPath>();
  for (const { path } of stale.filter(({ after }) => !after)) {
    // A folder goes with its last file, unless something else keeps it.
    const isKept = (part: RawPath): boolean =>
      folders.has(part) || staying.has(part) || Boolean(lower(part)?.isDirectory());
    const top = ancestorsOf(path).findLast((part) => !isKept(part) || files.has(part)) ?? path;
    if (files.has(top)) continue;
    if (lower(top)) return false; // a whiteout would hide that too
    if (!isKept(top)) whiteouts.add(top);
  }
  const whiteout = `${staging.index}-whiteout`;
  mkdirSync(staging.folder, { recursive: true });
  if (!existsSync(shared.folder) || (whiteouts.size > 0 && !(await makeWhiteout(whiteout)))) return false;

  await store.checkOut(tree, staging, { only: files, except });
  for (const path of [...touched, ...shared.drifted].filter((path) => folders.has(path)))
    mkdirSync(diskPath(staging.folder, path), { recursive: true });
  for (const path of whiteouts) {
    mkdirSync(diskPath(staging.folder, parentOf(path)), { recursive: true });
    linkSync(whiteout, diskPath(staging.folder, path));
  }
  await restoreMetadata(store, checkout, tree, staging.folder, files);
  return true;
}

/** The device 0:0 hides what lies below it in an overlay, and anyone may make one. */
const makeWhiteout = (path: string): Promise<boolean> =>
  new Promise((resolve) =>
    execFile('mknod', [path, 'c', '0', '0'], { env: { PATH: SYSTEM_PATH } }, (error) => resolve(!error)),
  );

/** A tree as files that are only to be read, since most are hard links. */
export async function linkOut(store: Store, shared: SharedTree, tree: TreeId, staging: Staging): Promise<void> {
  const [differences, folders] = await Promise.all([store.differences(shared.tree, tree), foldersOf(store, tree)]);
  const stale = new Set(differences.map(({ path }) => path));
  const skip = (path: RawPath, stat: Stats): boolean => (stat.isDirectory() ? !folders.has(path) : stale.has(path));
  await transfer(shared.folder, staging.folder, readdirSync(shared.folder, 'latin1'), { mayLink: () => true, skip });
  await store.checkOut(tree, staging, { only: differences.flatMap(({ path, after }) => (after ? path : [])) });
}

const foldersOf = async (store: Store, tree: TreeId): Promise<Set<RawPath>> =>
  new Set(fromNulList(await store.run(['ls-tree', '-r', '-d', '-z', '--name-only', tree])));
