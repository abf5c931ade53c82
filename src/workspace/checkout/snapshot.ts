// Reads the user's checkout into the store, without writing to it or to its .git.

import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../../util/errors.ts';
import { once } from '../../util/once.ts';
import { shareTree } from '../copies/shared-tree.ts';
import { childPath, diskPath, fromNulList, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';
import type { Store } from '../git/store.ts';
import { putStub } from '../git/stubs.ts';
import { withEntries } from '../git/trees.ts';
import type { Checkout, Stub } from './checkout.ts';
import { treeOfInventory } from './index-cache.ts';
import { Inventory } from './inventory.ts';
import { screenCheckout } from './screening.ts';
import { isOtherWorktree } from './worktrees.ts';

/** Below this a whole copy for each check costs little, and is the more faithful: its folders can be renamed. */
const LARGE_FILES = 2000;

/** `scratch` is this run's own folder, and `cache` may outlast it. `calls` are those that the model has made in the checkout. */
export async function snapshotCheckout(
  root: string,
  store: Store,
  scratch: string,
  cache = join(scratch, 'trees'),
  calls: string[] = [],
): Promise<Checkout> {
  const began = Date.now();
  const found = {
    inventory: new Inventory(root),
    ignored: new Set<RawPath>(),
    repositories: [] as string[],
  };

  const untracked = new Set<RawPath>();
  const folderLists: (() => Promise<RawPath[]>)[] = [];

  async function survey(folder: RawPath): Promise<void> {
    const cwd = join(root, fromRaw(folder));
    const hasGit = existsSync(join(cwd, '.git'));
    const list = async (...which: string[]): Promise<string[]> => {
      const args = [
        'ls-files',
        '-z',
        `--exclude-from=${join(store.dir, 'info/exclude')}`,
        '--exclude-standard',
        ...which,
      ];
      const output = hasGit
        ? store.git(args, { cwd, env: { GIT_CEILING_DIRECTORIES: dirname(cwd) } })
        : store.run(args, { folder: cwd, index: join(scratch, 'no-index') });
      return fromNulList(await output);
    };
    const pathsOf = async (...which: string[]): Promise<RawPath[]> =>
      (await list(...which)).map((path) => childPath(folder, path));
    const [tagged, ignored] = await Promise.all([list('-cot'), pathsOf('-oi', '--directory')]);
    const untagged = (entry: string): RawPath => childPath(folder, entry.slice(2));
    const others = tagged.filter((entry) => entry.startsWith('?')).map(untagged);
    const listed = tagged
      .filter((entry) => !entry.startsWith('?'))
      .map(untagged)
      .concat(others);
    for (const path of others) untracked.add(path);
    if (hasGit) found.repositories.push(fromRaw(folder));
    // git also lists a folder that merely holds nothing but ignored files, just before them. No rule ignores that one.
    const matched = ignored.filter(
      (path, position) => !(path.endsWith('/') && ignored[position + 1]?.startsWith(path)),
    );
    for (const path of matched) found.ignored.add(path.replace(/\/$/, ''));
    const worktrees = listed.filter((path) => path.endsWith('/') && isOtherWorktree(root, path.slice(0, -1)));
    const inner = found.inventory.add(listed.filter((path) => !worktrees.includes(path)));
    folderLists.push(async () => [
      ...inner,
      ...(await pathsOf('-o', '--directory')).flatMap((path) =>
        path.endsWith('/') ? foldersFrom(path.slice(0, -1)) : [],
      ),
    ]);
    for (const nested of inner) {
      // Unless git went in itself, it is a repository of its own or a submodule, with or without its `.git`.
      if (!listed.some((path) => path.startsWith(`${nested}/`) && path !== `${nested}/`)) await survey(nested);
    }
  }

  function foldersFrom(folder: RawPath): RawPath[] {
    if (found.ignored.has(folder) || /(^|\/)\.git$/.test(folder) || !statOf(root, folder)?.isDirectory()) return [];
    if (isOtherWorktree(root, folder)) return [];
    const names = attempt(() => readdirSync(diskPath(root, folder), 'latin1')) ?? [];
    return [folder, ...names.flatMap((name) => foldersFrom(childPath(folder, name)))];
  }

  await survey('');
  const screened = await screenCheckout(store.git, found, untracked, calls);
  const index = join(scratch, 'base-index');
  const large = new Map<RawPath, Stub>();
  for (const [path, stat] of found.inventory.large) large.set(path, await putStub(store, stat));
  const tree = await withEntries(store, scratch, await treeOfInventory(store, found.inventory, index, began), [
    ...large,
  ]);
  for (const path of [...large.keys(), ...found.inventory.unreadable]) found.ignored.add(path);
  const looseFolders = once(async () => (await Promise.all(folderLists.map((list) => list()))).flat());
  const checkout: Checkout = { root, tree, index, large, looseFolders, ...found, ...screened };
  if (found.inventory.files.size > LARGE_FILES)
    checkout.shared = once(() => shareTree(store, checkout, cache, scratch));
  return checkout;
}
