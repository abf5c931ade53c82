// The agent's files as a tree. The agent can write anything there, so git is given no configuration from that folder.

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { TreeId } from '../../schema/evidence.ts';
import { type Checkout, wasIgnored } from '../checkout/checkout.ts';
import { copyIndex } from '../checkout/index-cache.ts';
import { Inventory } from '../checkout/inventory.ts';
import { isOtherWorktree } from '../checkout/worktrees.ts';
import { renamedInCase } from '../files/letter-case.ts';
import { childPath, fromNulList, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';
import type { Staging, Store } from '../git/store.ts';
import { withEntries } from '../git/trees.ts';
import type { LargeFiles } from './large-files.ts';

/** The starting tree's index and files, and what was ignored then. */
export interface StartingFiles extends Pick<Checkout, 'index' | 'ignored'> {
  files: { has(path: RawPath): boolean };
}

interface SnapshotOptions {
  /** The person's own ignore files, which lie outside the tree. */
  excludeFiles: string[];
  inPlace: boolean;
  /** Other names for files of the starting tree, which are not new files. */
  otherCaseNames: Set<RawPath>;
  /** The files that `setup` made. */
  installed?: string;
  /** In place: takes out the files that the person has put credentials into. */
  screen?: Checkout['screen'];
  large: LargeFiles;
}

/** Holds every file of the starting tree that is still there, and each new one that is not ignored and never was. */
export async function snapshotFiles(
  store: Store,
  origin: StartingFiles,
  staging: Staging,
  { excludeFiles, inPlace, otherCaseNames, installed, screen, large }: SnapshotOptions,
): Promise<{ tree: TreeId; inventory: Inventory }> {
  const inventory = new Inventory(staging.folder);
  const excludes = excludeFiles.map((file) => `--exclude-from=${file}`);
  const stubbed = await large.stubs();
  const belongs = (path: RawPath): boolean => {
    if (stubbed.has(path)) return false;
    if (origin.files.has(path)) return true;
    if (otherCaseNames.has(path)) return false;
    return !wasIgnored(origin, path) && !(installed && statOf(installed, path)?.isDirectory() === false);
  };

  async function gather(folder: RawPath, index: string): Promise<void> {
    const output = await store.run(['ls-files', '-z', '-co', '--exclude-standard', ...excludes], {
      folder: join(staging.folder, fromRaw(folder)),
      index,
    });
    for (const nested of inventory.add(
      fromNulList(output)
        .map((path) => childPath(folder, path))
        .filter(belongs),
    )) {
      if (statOf(staging.folder, `${nested}/.git`) && !(inPlace && isOtherWorktree(staging.folder, nested)))
        await gather(nested, `${index}-none`);
    }
  }

  if (!existsSync(staging.index) && existsSync(origin.index)) copyIndex(origin.index, staging.index);
  // What cannot be read stays as it was. In place, though, the damage is real, so there it counts as a deletion.
  const wanted = gather('', origin.index).then(async () => {
    const isOld = (path: RawPath): boolean => origin.files.has(path);
    for (const path of renamedInCase(staging.folder, [...inventory.files.keys()], isOld)) inventory.files.delete(path);
    const withheld = (await screen?.(inventory)) ?? [];
    const { stored, stubs } = await large.classify(inventory.large);
    return {
      files: stored.size > 0 ? new Map([...inventory.files, ...stored]) : inventory.files,
      kept: inPlace ? withheld.filter(isOld) : inventory.unreadable,
      stubs,
    };
  });
  const tree = await store.writeTree(staging, wanted);
  return { tree: await withEntries(store, dirname(staging.index), tree, [...(await wanted).stubs]), inventory };
}
