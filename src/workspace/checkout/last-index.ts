// The index of the checkout's last snapshot. With it git reads only the files that changed, and is not run if none did.

import { createHash, randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../../schema/evidence.ts';
import { attempt } from '../../util/errors.ts';
import type { Store } from '../git/store.ts';
import type { Inventory } from './inventory.ts';

/** A file that is this new could change again and keep its times, on a file system with a coarse clock. */
const SETTLED_MS = 2500;

/** Each is named TREE.STAMP. There is one, unless two runs have just started. */
const shelfOf = (store: Store): string => join(store.dir, 'indexes');
const namesOn = (store: Store): string[] => attempt(() => readdirSync(shelfOf(store))) ?? [];
const treeIn = (name: string): TreeId => name.split('.')[0] as TreeId;

export const lastTrees = (store: Store): TreeId[] => namesOn(store).map(treeIn);

export const forgetLast = (store: Store): void => rmSync(shelfOf(store), { recursive: true, force: true });

/** The tree of these files, whose index is put at `index`. They were listed at the time `listed`. */
export async function treeOf(store: Store, inventory: Inventory, index: string, listed: number): Promise<TreeId> {
  const [shelf, names, stamp] = [shelfOf(store), namesOn(store), stampOf(inventory, listed)];
  const last = names.find((name) => name.endsWith(stamp)) ?? names[0];
  // Another run may be replacing it.
  const isTaken = last && attempt(() => copyIndex(join(shelf, last), index) ?? true);
  if (isTaken && last.endsWith(stamp)) return treeIn(last);
  if (!isTaken) rmSync(index, { force: true });

  const tree = await store.writeTree({ index, folder: inventory.root }, Promise.resolve(inventory));
  if (!existsSync(index)) return tree;
  const [draft, name] = [join(store.dir, `index-${randomUUID()}`), `${tree}.${stamp}`];
  try {
    mkdirSync(shelf, { recursive: true });
    copyIndex(index, draft);
    renameSync(draft, join(shelf, name));
  } finally {
    rmSync(draft, { force: true });
  }
  for (const older of names) if (older !== name) rmSync(join(shelf, older), { force: true });
  return tree;
}

/** The same only while no file has been touched: nothing can set a change time back. */
function stampOf({ files }: Inventory, listed: number): string {
  const hash = createHash('sha256');
  for (const [path, { ino, mode, size, mtimeMs, ctimeMs }] of files) {
    if (ctimeMs > listed - SETTLED_MS) return randomUUID();
    hash.update(`${path}\0${ino} ${mode} ${size} ${mtimeMs} ${ctimeMs}\0`);
  }
  return hash.digest('hex');
}

/** git reads a file again if it is as new as the index, so a copy must not look newer than its source. */
export function copyIndex(from: string, to: string): void {
  const { atime, mtimeMs } = statSync(from);
  copyFileSync(from, to);
  utimesSync(to, atime, Math.floor(mtimeMs / 1000));
}
