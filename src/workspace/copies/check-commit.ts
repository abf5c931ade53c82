// Inside a check, git must describe the tree under check. So each check gets a `.git` of its own, with that tree committed.
// The commit is made in the sandbox, as it runs the repository's filters on files that the agent wrote.

import { appendFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { GitStandIn } from '../../sandbox/sandbox.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { ancestorsOf, isInside } from '../../util/paths.ts';
import { shellQuote } from '../../util/text.ts';
import type { Checkout } from '../checkout/checkout.ts';
import { type IndexEntry, readIndex } from '../checkout/index-entries.ts';
import { childPath, type RawPath, statOf, toNulList, toRaw } from '../files/raw-paths.ts';
import { transfer } from '../files/transfer.ts';
import { trimmedOutput } from '../git/git.ts';
import { type FileVersion, MODES, type Store } from '../git/store.ts';
import { stubsIn } from '../git/stubs.ts';
import { readListing } from '../git/trees.ts';

/** The place in the person's history that a tree is committed on. */
export interface CommitParent {
  /** For the repository and each of its submodules, by folder. Without these it is each one's HEAD. */
  commits?: Map<string, string>;
  /** The ref that HEAD is on, or null for a detached one. Without this it is as in the checkout. */
  branch?: string | null;
}

interface CheckGit {
  standIns: GitStandIn[];
  /** To be run in the sandbox, before anything else. */
  script: string;
}

interface History {
  /** The person's index. */
  index: Map<RawPath, IndexEntry>;
  /** What is tracked at the parent. */
  tracked: Map<RawPath, FileVersion>;
  /** Missing in a repository with no commit. */
  parent?: { commit: string; time: string };
}

/** One repository's part of the tree. */
interface Contents {
  /** A repository inside it has no version. */
  files: Map<RawPath, FileVersion | undefined>;
  /** It is not as in the checkout. */
  isChanged(name: RawPath): boolean;
  /** For a submodule of which the tree has no file: it was removed, and is not merely empty. */
  isGone(module: RawPath): boolean;
}

const GIT =
  'command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.safecrlf=false -c core.looseCompression=0';
/** In the form that commit linters ask for. */
const MESSAGE = 'chore: the files under check';

/** Returns a function that makes, in `folder`, the git directories for one check. */
export function checkCommitter(
  store: Store,
  checkout: Checkout,
  base: TreeId,
): (tree: TreeId, parent: CommitParent, standIns: GitStandIn[], folder: string) => Promise<CheckGit> {
  const histories = new Map<string, Promise<History>>();
  function historyOf(standIn: GitStandIn, commit?: string): Promise<History> {
    const key = `${standIn.dir} ${commit}`;
    const history = histories.get(key) ?? readHistory(store, checkout.root, standIn, commit);
    histories.set(key, history);
    return history;
  }

  return async (tree, { commits, branch }, standIns, folder) => {
    const wanted = standIns.filter(({ at }) => !commits || commits.has(at));
    if (wanted.length === 0) return { standIns: [], script: '' };
    const [listing, differences, stubs] = await Promise.all([
      store.run(['ls-tree', '-r', '-z', tree]).then(readListing),
      store.differences(checkout.tree, tree),
      stubsIn(store, checkout, base),
    ]);
    const changed = new Set(differences.map(({ path }) => path));
    const contents = contentsByRepository(listing, wanted);
    const scripts: string[] = [];
    const writable: GitStandIn[] = [];
    // A submodule comes before the repository that records its commit.
    for (const standIn of wanted.toSorted((a, b) => b.at.length - a.at.length)) {
      const { at } = standIn;
      const dir = join(folder, `git-${writable.length}`);
      const [history] = await Promise.all([
        historyOf(standIn, commits?.get(at)),
        transfer(standIn.dir, dir, readdirSync(standIn.dir, 'latin1')),
      ]);
      const files = contents.get(toRaw(at)) ?? new Map();
      // Large data that was untracked all along is not read for each check.
      const isData = (name: RawPath): boolean => stubs.has(childPath(toRaw(at), name)) && !history.tracked.has(name);
      for (const name of stubs.size > 0 ? [...files.keys()].filter(isData) : []) {
        files.delete(name);
        appendFileSync(join(dir, 'info/exclude'), `\n/${name.replace(/[\\*?[ ]/g, '\\$&')}\n`, 'latin1');
      }
      const isChanged = (name: RawPath): boolean => changed.has(childPath(toRaw(at), name));
      const isGone = (module: RawPath): boolean => {
        const path = childPath(toRaw(at), module);
        return (
          !commits && (!statOf(checkout.root, path) || [...changed].some((changedPath) => isInside(changedPath, path)))
        );
      };
      writeLists(dir, history, { files, isChanged, isGone });
      writeFileSync(join(dir, 'assay-commit'), commitScript(history, at === '' ? branch : undefined));
      scripts.push(`(cd ${shellQuote(`./${at}`)} && /bin/sh .git/assay-commit) || failed=1`);
      writable.push({ ...standIn, dir, isWritable: true });
    }
    return { standIns: writable, script: ['failed=0', ...scripts, 'exit $failed'].join('\n') };
  };
}

async function readHistory(store: Store, root: string, { at, dir }: GitStandIn, commit?: string): Promise<History> {
  const git = (args: string[]): Promise<Buffer> => store.git(args, { cwd: join(root, at), env: { GIT_DIR: dir } });
  const [index, described, listing] = await Promise.all([
    readIndex(git),
    git(['rev-list', '-1', '--ignore-missing', '--format=%ct', commit ?? 'HEAD', '--']).then(trimmedOutput),
    commit === undefined ? undefined : git(['ls-tree', '-r', '-z', commit]).then(readListing),
  ]);
  const [, id, time = ''] = described.split(/\s/);
  return { index, tracked: listing ?? index, parent: id ? { commit: id, time } : undefined };
}

/** Each repository's files, and the repositories directly inside it, by their paths from its own folder. */
function contentsByRepository(
  listing: Map<RawPath, FileVersion>,
  standIns: GitStandIn[],
): Map<RawPath, Contents['files']> {
  const contents = new Map(standIns.map(({ at }): [RawPath, Contents['files']] => [toRaw(at), new Map()]));
  const hasInner = standIns.some(({ at }) => at !== '');
  function place(path: RawPath, version?: FileVersion): void {
    const inner = hasInner ? ancestorsOf(path).find((at) => contents.has(at)) : undefined;
    contents.get(inner ?? '')?.set(inner ? path.slice(inner.length + 1) : path, version);
  }
  for (const [path, version] of listing) if (version.mode !== MODES.submodule) place(path, version);
  for (const at of contents.keys()) if (at !== '') place(at);
  return contents;
}

/** What takes the person's index to the tree. Entries that can stay keep their times, so git need not read those files. */
function writeLists(dir: string, { index, tracked }: History, { files, isChanged, isGone }: Contents): void {
  const removed: string[] = [];
  const renewed: string[] = [];
  const sparse: RawPath[] = [];
  const empty: RawPath[] = [];
  for (const name of new Set([...index.keys(), ...tracked.keys()])) {
    const entry = index.get(name);
    const version = tracked.get(name);
    const renew = ({ mode, object }: FileVersion): unknown => renewed.push(`${mode} ${object}\t${name}`);
    if (files.has(name)) {
      if (entry && (entry.isOverlooked || isChanged(name))) renew(version ?? entry);
    } else if (version && entry?.isSparse && !isChanged(name)) {
      renew(version);
      sparse.push(name);
    } else if (version?.mode === MODES.submodule && !isGone(name)) {
      renew(version);
      empty.push(`./${name}`);
    } else if (entry) removed.push(`0 ${entry.object}\t${name}`);
  }
  writeFileSync(join(dir, 'assay-empty'), toNulList(empty));
  writeFileSync(join(dir, 'assay-entries'), toNulList([...removed, ...renewed]));
  writeFileSync(join(dir, 'assay-sparse'), toNulList(sparse));
  const unknown = [...files].flatMap(([name, version]) => {
    const entry = index.get(name);
    const isIndexed = entry && !entry.isOverlooked && entry.object === version?.object && entry.mode === version.mode;
    return isIndexed && !isChanged(name) ? [] : name;
  });
  writeFileSync(join(dir, 'assay-files'), toNulList(unknown));
  rmSync(join(dir, 'MERGE_HEAD'), { force: true });
  if (sparse.length === 0) appendFileSync(join(dir, 'config'), '[core]\nsparseCheckout = false\n');
}

/** If it fails it spoils the config, so that git fails too and never describes other files. */
function commitScript({ parent }: History, branch: CommitParent['branch']): string {
  // With its parent's date, the same files always make the same commit.
  const identity = ['AUTHOR', 'COMMITTER'].map(
    (role) =>
      `export GIT_${role}_NAME=assay GIT_${role}_EMAIL=assay@localhost GIT_${role}_DATE='@${parent?.time ?? 0} +0000'`,
  );
  // Writing an object that the person has already would touch theirs, so only what differs is written.
  return `set -e
trap '[ $? = 0 ] || echo [ >.git/config' EXIT
git() { ${GIT} "$@"; }
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD"
${identity.join('\n')}
commit=${parent?.commit ?? ''} branch=${shellQuote(branch ?? '')}
[ ! -s .git/assay-empty ] || xargs -0 mkdir -p <.git/assay-empty
[ ! -s .git/assay-entries ] || git update-index -z --index-info <.git/assay-entries
[ ! -s .git/assay-sparse ] || git update-index --skip-worktree -z --stdin <.git/assay-sparse
git update-index -q --unmerged --ignore-submodules --refresh --add --replace -z --stdin <.git/assay-files
if [ -z "$commit" ] || ! git diff-index --cached --quiet --ignore-submodules=none "$commit" --; then
  tree=$(git write-tree --missing-ok)
  commit=$(git commit-tree -m '${MESSAGE}' ${parent ? `-p ${parent.commit}` : ''} "$tree")
fi
[ -z "$branch" ] || git symbolic-ref HEAD "$branch"
git update-ref ${branch === null ? '--no-deref' : ''} HEAD "$commit"
`;
}
