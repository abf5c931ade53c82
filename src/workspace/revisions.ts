// For `verify`: commits of the person's repository as trees in the store, with each file as a checkout would hold it.

import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, SetupError } from '../core/errors.ts';
import type { TreeId } from '../core/events.ts';
import { isInside } from '../core/paths.ts';
import type { Checkout } from './checkout.ts';
import { line, PLAIN_INDEX } from './git.ts';
import { MODES } from './merge.ts';
import { at, fromList, type RawPath, shown, statOf, toList, under } from './raw-paths.ts';
import { linkOut } from './shared-tree.ts';
import type { Store, Version } from './store.ts';
import { readListing, withEntries } from './trees.ts';

export interface Comparison {
  /** The commits. `head` is null for the working tree. */
  commits: { base: string; head: string | null };
  base: TreeId;
  head: TreeId;
  /** A folder with the base's files, to read settings from. */
  baseFiles: string;
}

export async function compare(
  store: Store,
  checkout: Checkout,
  scratch: string,
  revisions: { base?: string; head?: string },
): Promise<Comparison> {
  const { root } = checkout;
  if (!checkout.repositories.includes(''))
    throw new SetupError(
      `${root} is not a git repository, so it has no base to compare with. Commit the starting files first.`,
    );
  const ask = (...args: string[]): Promise<string | undefined> =>
    store.git(args, { cwd: root }).then(line, () => undefined);
  const remedy = async (): Promise<string> =>
    (await ask('rev-parse', '--is-shallow-repository')) === 'true'
      ? 'This is a shallow clone: run `git fetch --unshallow` and fetch the base branch, or in GitHub Actions set `fetch-depth: 0`.'
      : 'Check the name, or `git fetch` it.';
  const commitOf = async (flag: 'base' | 'head'): Promise<string> => {
    const name = revisions[flag] ?? 'HEAD';
    const commit = !name.startsWith('-') && (await ask('rev-parse', '--verify', `${name}^{commit}`));
    if (commit) return commit;
    throw new SetupError(
      revisions[flag] === undefined
        ? 'This repository has no commit yet, so there is no base. Commit the starting files first.'
        : `--${flag} ${name} is not a commit of this repository. ${await remedy()}`,
    );
  };
  const [named, head] = [await commitOf('base'), await commitOf('head')];
  const base = await ask('merge-base', named, head);
  if (!base)
    throw new SetupError(
      `${revisions.base ?? 'HEAD'} and ${revisions.head ?? 'HEAD'} have no merge base. ${await remedy()}`,
    );

  const present = readListing(await store.run(['ls-tree', '-r', '-z', checkout.tree]));
  const treeOf = async (commit: string): Promise<TreeId> =>
    withEntries(store, scratch, checkout.tree, await entriesOf({ store, checkout, scratch, present }, '', commit));
  const [baseTree, headTree] = await Promise.all([
    treeOf(base),
    revisions.head === undefined ? checkout.tree : treeOf(head),
  ]);
  const baseFiles = join(scratch, 'base');
  mkdirSync(baseFiles);
  const staging = { folder: baseFiles, index: join(scratch, 'base-files-index') };
  await (checkout.shared
    ? linkOut(store, await checkout.shared(), baseTree, staging)
    : store.checkOut(baseTree, staging));
  // Detection looks for an environment or a build folder.
  for (const path of checkout.ignored)
    if (!path.includes('/') && path !== '.assay' && statOf(root, path)?.isDirectory())
      attempt(() => symlinkSync(at(root, path), at(baseFiles, path)));
  return {
    commits: { base, head: revisions.head === undefined ? null : head },
    base: baseTree,
    head: headTree,
    baseFiles,
  };
}

/** What turns the checkout's own tree, below `folder`, into the commit's. Content decides, and not the index, which can be told to look away. */
async function entriesOf(
  parts: { store: Store; checkout: Checkout; scratch: string; present: Map<RawPath, Version> },
  folder: RawPath,
  commit: string,
): Promise<[RawPath, Version | undefined][]> {
  const { store, checkout, scratch, present } = parts;
  const cwd = join(checkout.root, shown(folder));
  const staging = { folder: join(scratch, randomUUID()), index: join(scratch, randomUUID()) };
  const git = (args: string[], input?: Buffer): Promise<Buffer> =>
    store.git(args, { cwd, input, env: { GIT_INDEX_FILE: `${staging.index}-theirs` } });
  const [listing, flagged, hasModes] = await Promise.all([
    git(['ls-tree', '-r', '-z', commit]).then(readListing),
    store.git(['ls-files', '-z', '-t'], { cwd }).then(fromList),
    git(['config', '--bool', '--default=true', 'core.filemode']).then((value) => line(value) === 'true'),
  ]);
  const sparse = new Set(flagged.flatMap((entry) => (entry.startsWith('S') ? entry.slice(2) : [])));
  const entries: [RawPath, Version | undefined][] = [];
  const modules: RawPath[] = [];
  const differing = [...listing].flatMap(([name, { mode, object }]) => {
    const [path, own] = [under(folder, name), present.get(under(folder, name))];
    if (mode === MODES.submodule) modules.push(name);
    const isLeftOut = !own && (sparse.has(name) || checkout.inventory.leftOut.includes(path));
    return mode === MODES.submodule || isLeftOut || (own?.object === object && (own.mode === mode || !hasModes))
      ? []
      : name;
  });
  if (differing.length > 0) {
    mkdirSync(staging.folder);
    await git([...PLAIN_INDEX, 'read-tree', commit]);
    await git(['checkout-index', '-z', '--stdin', `--prefix=${staging.folder}/`], toList(differing));
    const written = await store.writeTree(
      staging,
      Promise.resolve({ files: new Map(differing.map((name) => [name, true])) }),
    );
    for (const [name, version] of readListing(await store.run(['ls-tree', '-r', '-z', written])))
      entries.push([under(folder, name), version]);
  }
  for (const path of present.keys()) {
    const name = folder ? path.slice(folder.length + 1) : path;
    if ((!folder || isInside(path, folder)) && !listing.has(name) && !modules.some((module) => isInside(name, module)))
      entries.unshift([path, undefined]);
  }
  for (const name of modules.filter((module) => existsSync(join(cwd, shown(module), '.git')))) {
    const wanted = listing.get(name)?.object ?? '';
    const inner = await entriesOf(parts, under(folder, name), wanted).catch(() => {
      throw new SetupError(
        `The submodule ${shown(under(folder, name))} lacks the commit ${wanted}. Run \`git fetch\` in it.`,
      );
    });
    for (const entry of inner) entries.push(entry);
  }
  return entries;
}
