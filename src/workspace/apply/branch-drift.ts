// Uncommitted work at the start, or commits since, make a branch something other than what was checked.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { TreeId } from '../../schema/evidence.ts';
import { attempt } from '../../util/errors.ts';
import { ancestorsOf } from '../../util/paths.ts';
import { at, fromList, type RawPath, shown, statOf } from '../files/raw-paths.ts';
import { line } from '../git/git.ts';
import { MODES } from '../git/merge-file.ts';
import { EMPTY_TREE, type Store, type Version } from '../git/store.ts';

const NAMED_DIFFERENCES = 5;

interface Branching {
  git(args: string[]): Promise<Buffer>;
  root: string;
  store: Store;
  head?: string;
  committed: Map<RawPath, Version>;
  to: TreeId;
  written: string[];
}

export const inSubmodule = (committed: Map<RawPath, Version>, path: RawPath): boolean =>
  [path, ...ancestorsOf(path)].some((part) => committed.get(part)?.mode === MODES.submodule);

/** Some of the paths, beyond those written, where it is. `isAsCommitted` asks git, after its filters. */
export async function differingPaths(
  { git, root, store, head, committed, to, written }: Branching,
  isAsCommitted: (path: RawPath, checked?: Version) => Promise<boolean>,
): Promise<string[]> {
  const checked = new Map((await store.differences(EMPTY_TREE, to)).map(({ path, after }) => [path, after]));
  const flags = new Map(fromList(await git(['ls-files', '-v', '-z'])).map((entry) => [entry.slice(2), entry[0]]));
  const dirty = new Set(head && fromList(await git(['diff-index', '--name-only', '-z', head, '--'])));
  const hasModes = line(await git(['config', '--bool', '--default=true', 'core.filemode'])) === 'true';

  async function isSame(path: RawPath): Promise<boolean> {
    const [own, theirs] = [checked.get(path), committed.get(path)];
    if (inSubmodule(committed, path)) return !dirty.has(path);
    if (!own || !theirs) return !own && flags.get(path)?.toUpperCase() === 'S'; // outside a sparse checkout
    if (hasModes && own.mode !== theirs.mode) return false;
    if (own.object === theirs.object) return true;
    // This spares asking about each file, where all differ from their blobs by line ends or the kind of hash.
    if (flags.get(path) === 'H' && !dirty.has(path) && own.object === objectAt(root, path)) return true;
    return isAsCommitted(path, { ...own, mode: theirs.mode });
  }
  const [differing, patched] = [[] as string[], new Set(written)];
  for (const path of new Set([...checked.keys(), ...committed.keys()])) {
    if (differing.length === NAMED_DIFFERENCES) break;
    if (!patched.has(shown(path)) && !(await isSame(path))) differing.push(shown(path));
  }
  return differing;
}

/** The name that a file of the checkout has in the store. */
function objectAt(root: string, path: RawPath): string | undefined {
  const bytes = statOf(root, path)?.isFile() && attempt(() => readFileSync(at(root, path)));
  return bytes ? createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex') : undefined;
}
