// For `verify`: commits of the person's repository as trees in the store, with each file as a checkout would hold it.

import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { attempt, messageOf, SetupError } from '../../util/errors.ts';
import { isInside, parentOf } from '../../util/paths.ts';
import { count, listSome, oneLine, shorten } from '../../util/text.ts';
import type { CommitParent } from '../copies/check-commit.ts';
import { linkOut } from '../copies/shared-tree.ts';
import { diskPath, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';
import { trimmedOutput } from '../git/git.ts';
import { EMPTY_TREE, type FileVersion, type Store } from '../git/store.ts';
import { putObject, readListing, withEntries } from '../git/trees.ts';
import type { Checkout } from './checkout.ts';
import { type Side, SideReader } from './sides.ts';

export interface RevisionComparison {
  /** The commits. `head` is null for the working tree. */
  commits: { base: string; head: string | null };
  base: TreeId;
  head: TreeId;
  /** A folder with the base's files, to read settings from. */
  baseFiles: string;
  /** Where each side lies in the history. */
  parents: { base: CommitParent; head: CommitParent };
  /** The parts of the change that no check can see, in words. */
  unchecked: string[];
}

interface Sides {
  before: Side;
  after: Side;
  baseTree: TreeId;
  headTree: TreeId;
  changed: RawPath[];
}

export async function compareRevisions(
  store: Store,
  checkout: Checkout,
  scratch: string,
  revisions: { base?: string; head?: string },
): Promise<RevisionComparison> {
  const { root } = checkout;
  if (!checkout.repositories.includes(''))
    throw new SetupError(
      `${root} is not a git repository, so it has no base to compare with. Commit the starting files first.`,
    );
  const tryGit = (...args: string[]): Promise<string | undefined> =>
    store.git(args, { cwd: root }).then(trimmedOutput, () => undefined);
  const remedy = async (): Promise<string> =>
    (await tryGit('rev-parse', '--is-shallow-repository')) === 'true'
      ? 'This is a shallow clone: run `git fetch --unshallow` and fetch the base branch, or in GitHub Actions set `fetch-depth: 0`.'
      : 'Check the name, or `git fetch` it.';
  const commitOf = async (flag: 'base' | 'head'): Promise<string> => {
    const name = revisions[flag] ?? 'HEAD';
    const commit = !name.startsWith('-') && (await tryGit('rev-parse', '--verify', `${name}^{commit}`));
    if (commit) return commit;
    throw new SetupError(
      revisions[flag] === undefined
        ? 'This repository has no commit yet, so there is no base. Commit the starting files first.'
        : `--${flag} ${name} is not a commit of this repository. ${await remedy()}`,
    );
  };
  const named = await commitOf('base');
  const head = await commitOf('head');
  const base = await tryGit('merge-base', named, head);
  if (!base)
    throw new SetupError(
      `${revisions.base ?? 'HEAD'} and ${revisions.head ?? 'HEAD'} have no merge base. ${await remedy()}`,
    );

  const present = readListing(await store.run(['ls-tree', '-r', '-z', checkout.tree]));
  const reader = new SideReader(store, checkout, scratch, present);
  const isCommitted = revisions.head !== undefined;
  const readSides = (isWhole: boolean): Promise<[Side, Side]> => {
    const options = { isWhole, keepsCopied: isCommitted };
    return Promise.all([
      reader.ofCommit(base, options),
      isCommitted ? reader.ofCommit(head, options) : reader.ofWorkingTree(options),
    ]);
  };
  async function treesOf([before, after]: [Side, Side]): Promise<Sides> {
    const treeOf = async (side: Side, other: Side): Promise<TreeId> =>
      withEntries(store, scratch, checkout.tree, [...side.entries, ...movedSubmodules(side, other)]);
    const [baseTree, headTree] = await Promise.all([treeOf(before, after), treeOf(after, before)]);
    const changed = (await store.differences(baseTree, headTree)).map(({ path }) => path);
    return { before, after, baseTree, headTree, changed };
  }
  let sides = await treesOf(await readSides(false));
  const unchecked: string[] = [];
  if (leavesSparseCheckout(checkout, sides)) {
    const { before, after } = sides;
    const whole =
      present.size + after.sparse.size > LIMITS.treeFiles
        ? `there are more than ${count(LIMITS.treeFiles, 'file')}`
        : await readSides(true).catch((error) => shorten(oneLine(messageOf(error)), 300));
    if (typeof whole === 'string') {
      await standInForSparse(store, before, after);
      unchecked.push(
        `The change reaches outside the sparse checkout, and no check saw the files there. Verify it in a full clone. Here ${whole}`,
      );
    }
    sides = await treesOf(typeof whole === 'string' ? [before, after] : whole);
  }
  const { before, after, baseTree, headTree, changed } = sides;
  // With an old time, as after `cp -p`, a changed file would pass for built and tested already.
  for (const stat of changed.flatMap((path) => checkout.inventory.files.get(path) ?? [])) stat.mtimeMs = Date.now();

  const ref = isCommitted ? await tryGit('rev-parse', '--symbolic-full-name', revisions.head ?? '') : undefined;
  const headBranch = ref?.startsWith('refs/heads/') ? ref : null;
  const branch = isCommitted ? headBranch : undefined;
  const baseFiles = join(scratch, 'base');
  mkdirSync(baseFiles);
  const staging = { folder: baseFiles, index: join(scratch, 'base-files-index') };
  await (checkout.shared
    ? linkOut(store, await checkout.shared(), baseTree, staging)
    : store.checkOut(baseTree, staging));
  // Detection looks for an environment or a build folder.
  for (const path of checkout.ignored)
    if (!path.includes('/') && path !== '.assay' && statOf(root, path)?.isDirectory())
      attempt(() => symlinkSync(diskPath(root, path), diskPath(baseFiles, path)));
  return {
    commits: { base, head: isCommitted ? head : null },
    base: baseTree,
    head: headTree,
    baseFiles,
    parents: { base: { commits: before.commits, branch }, head: isCommitted ? { commits: after.commits, branch } : {} },
    unchecked: [...unchecked, ...uncheckedIn(after, changed)],
  };
}

/** For a rerun of a `verify`, where the checkout has its commits. A submodule's are not in the record. */
export async function recordedParents(
  store: Store,
  { root, repositories }: Checkout,
  commits: RevisionComparison['commits'] | undefined,
): Promise<RevisionComparison['parents'] | undefined> {
  if (!commits || repositories.length !== 1 || repositories[0] !== '') return undefined;
  const parentAt = async (commit: string | null): Promise<CommitParent> => {
    const isHere =
      commit &&
      /^\w+$/.test(commit) &&
      (await store.git(['cat-file', '-e', `${commit}^{commit}`], { cwd: root }).catch(() => false));
    return isHere ? { commits: new Map([['', commit]]) } : {};
  };
  return { base: await parentAt(commits.base), head: await parentAt(commits.head) };
}

/** Whether the change reaches outside a sparse checkout, so that its checks need the rest of the files. */
function leavesSparseCheckout(checkout: Checkout, { before: base, after: head, changed }: Sides): boolean {
  const sparse = [...base.sparse.keys(), ...head.sparse.keys()];
  const folders = new Set(sparse.map(parentOf));
  const isOutside = (folder: RawPath): boolean =>
    folders.has(folder) || (sparse.length > 0 && !statOf(checkout.root, folder));
  return differingPaths(base.sparse, head.sparse).length > 0 || changed.map(parentOf).some(isOutside);
}

const differingPaths = (base: Map<RawPath, FileVersion>, head: Map<RawPath, FileVersion>): RawPath[] =>
  [...new Set([...base.keys(), ...head.keys()])].filter(
    (path) => base.get(path)?.object !== head.get(path)?.object || base.get(path)?.mode !== head.get(path)?.mode,
  );

/** Where their content cannot be had, a line that names the blob puts the changed files in the diff all the same. */
async function standInForSparse(store: Store, base: Side, head: Side): Promise<void> {
  for (const path of differingPaths(base.sparse, head.sparse))
    for (const { sparse, entries } of [base, head]) {
      const version = sparse.get(path);
      if (!version) continue;
      const object = await putObject(store, Buffer.from(`Not checked out: ${version.object}\n`));
      entries.push([path, { mode: version.mode, object }]);
    }
}

/** A submodule with no files here is in the trees only if it moved: as its commit, cut to the length of the store's ids. */
function movedSubmodules(side: Side, other: Side): [RawPath, FileVersion][] {
  return [...side.submodules]
    .filter(([path, { object }]) => other.submodules.get(path)?.object !== object)
    .map(([path, { mode, object }]) => [path, { mode, object: object.slice(0, EMPTY_TREE.length) }]);
}

function uncheckedIn(head: Side, changed: RawPath[]): string[] {
  const modules = [...head.submodules.keys()].filter((module) => changed.some((path) => isInside(path, module)));
  const pointers = head.unfetched.filter((path) => changed.includes(path));
  const naming = (paths: RawPath[], why: string): string[] =>
    paths.length > 0 ? [`${listSome(paths.map(fromRaw))} changed, ${why}.`] : [];
  return [
    ...naming(
      modules,
      'but is a submodule that is not initialised, so no check saw its commit. Run `git submodule update --init --recursive`',
    ),
    ...naming(pointers, 'but Git LFS could not fetch the content, so the checks saw a pointer. Run `git lfs fetch`'),
  ];
}
