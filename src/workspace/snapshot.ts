// The agent's files as a tree. The agent can write anything there, so git is given no configuration from that folder.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../core/events.ts';
import { type Checkout, copyIndex, wasIgnored } from './checkout.ts';
import { Inventory } from './inventory.ts';
import { fromList, type RawPath, shown, statOf, under } from './raw-paths.ts';
import type { Staging, Store } from './store.ts';

export interface SnapshotOptions {
  /** The person's own ignore files, which lie outside the tree. */
  excludeFiles: string[];
  /** The files that `setup` made. */
  installed?: string;
}

/** Holds every file of the starting tree that is still there, and each new one that is not ignored and never was. */
export async function snapshotFiles(
  store: Store,
  checkout: Checkout,
  staging: Staging,
  { excludeFiles, installed }: SnapshotOptions,
): Promise<{ tree: TreeId; inventory: Inventory }> {
  const inventory = new Inventory(staging.folder);
  const excludes = excludeFiles.map((file) => `--exclude-from=${file}`);
  const belongs = (path: RawPath): boolean => {
    if (checkout.inventory.files.has(path)) return true;
    return !wasIgnored(checkout, path) && !(installed && statOf(installed, path)?.isDirectory() === false);
  };

  async function gather(folder: RawPath, index: string): Promise<void> {
    const output = await store.run(['ls-files', '-z', '-co', '--exclude-standard', ...excludes], {
      folder: join(staging.folder, shown(folder)),
      index,
    });
    for (const nested of inventory.add(
      fromList(output)
        .map((path) => under(folder, path))
        .filter(belongs),
    )) {
      if (statOf(staging.folder, `${nested}/.git`)) await gather(nested, `${index}-none`);
    }
  }

  if (!existsSync(staging.index) && existsSync(checkout.index)) copyIndex(checkout.index, staging.index);
  // What cannot be read stays as it was. In place, though, the damage is real, so there it counts as a deletion.
  const kept = staging.folder === checkout.root ? [] : inventory.leftOut;
  const wanted = gather('', checkout.index).then(() => ({ files: inventory.files, kept }));
  return { tree: await store.writeTree(staging, wanted), inventory };
}
