// Puts a change into the checkout: all of it, or none. The index and the refs are left alone.

import { readdirSync, readFileSync, readlinkSync, renameSync, type Stats } from 'node:fs';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { messageOf, Refusal } from '../../util/errors.ts';
import { ancestorsOf } from '../../util/paths.ts';
import { listSome } from '../../util/text.ts';
import { diskSpeller, foldCase } from '../files/letter-case.ts';
import { copyPlain } from '../files/plain-files.ts';
import { childPath, diskPath, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';
import { type Content, isSameContent, mergeContent } from '../git/merge.ts';
import { type FileDifference, type FileVersion, MODES, type Store } from '../git/store.ts';
import { matchesStub, modeOf, readStub, refuseStub, stubFor } from '../git/stubs.ts';
import { clearStaging, type Replacement, replaceFiles } from './replace-files.ts';

export interface Applied {
  /** Paths that changed. None means that the patch was already there. */
  written: string[];
  /** Of those, the ones merged with other edits, and so not exactly what was checked. */
  merged: string[];
  /** The other paths where the checkout is not what was checked; or for a commit, some of them. */
  differing?: string[];
  /** The folder that has the large files as they were, if it replaced or deleted any. */
  backup?: string;
  /** A fleet's tasks that the patch lacks. */
  leftOut?: string[];
}

interface ApplyOptions {
  signal?: AbortSignal;
  /** A folder for the large files that are replaced or deleted, since no tree has their content. */
  backup?: string;
}

export async function applyToCheckout(
  store: Store,
  root: string,
  from: TreeId,
  to: TreeId,
  { signal, backup }: ApplyOptions = {},
): Promise<Applied> {
  const wasKilled = clearStaging(root);
  const differences = await store.differences(from, to);
  const deleted = new Set(differences.filter(({ after }) => !after).map(({ path }) => path));
  const moved = differences.filter(({ before, after }) => [before?.mode, after?.mode].includes(MODES.submodule));
  if (moved.length > 0)
    throw new Refusal(
      `The change moves a submodule that was not initialised, ${listSome(moved.map(({ path }) => fromRaw(path)))}. Merge its branch with git. Nothing was changed.`,
    );
  const bytesOf = await store.read(differences.flatMap(({ before, after }) => [before, after]));
  const load = (version?: FileVersion): Content => version && { mode: version.mode, bytes: bytesOf(version) };
  const emptiedByPatch = (folder: RawPath): boolean =>
    readdirSync(diskPath(root, folder), 'latin1')
      .map((name) => childPath(folder, name))
      .every((path) => deleted.has(path) || (statOf(root, path)?.isDirectory() && emptiedByPatch(path)));

  const steps: Replacement[] = [];
  const merged: string[] = [];
  const conflicts: string[] = [];
  const large = new Map<RawPath, Stats>();
  for (const { path, before, after } of joinCaseRenames(root, differences)) {
    // Nothing is read or written through a link that stands where a folder should.
    const obstacle = ancestorsOf(path).findLast((folder) => statOf(root, folder)?.isDirectory() === false);
    const old = obstacle ? undefined : statOf(root, path);
    let inTheWay = old && !old.isFile() && !old.isSymbolicLink();
    if (obstacle) inTheWay = !deleted.has(obstacle);
    else if (old?.isDirectory()) inTheWay = !emptiedByPatch(path);
    const wanted = load(after);
    const current = contentOf(root, path, old, [load(before), wanted]);
    const content = inTheWay && after ? 'conflict' : await mergeContent(store, load(before), wanted, current);
    if (content === 'conflict') conflicts.push(fromRaw(path));
    else if (!isSameContent(content, current)) {
      refuseStub(path, content?.bytes);
      const isStub = readStub(current?.bytes) !== undefined;
      if (isStub && old) large.set(path, old);
      // What is not held in memory has to be moved aside, so that it can be put back.
      steps.push({ path, old, current: isStub ? undefined : current, content });
      if (!isSameContent(content, wanted)) merged.push(fromRaw(path));
    }
  }
  if (conflicts.length > 0) {
    throw new Refusal(
      `The patch conflicts with changes made in the checkout since the run began, in ${listSome(conflicts)}. Nothing was changed.`,
    );
  }
  if (backup) for (const [path, stat] of large) await keepCopy(root, path, stat, backup);
  if (signal?.aborted) throw new Refusal('Interrupted. Nothing was changed.');
  if (steps.length > 0 || wasKilled) replaceFiles(root, steps, [...deleted]);
  const renamed = finishCaseRenames(root, differences);
  return {
    written: [...new Set([...steps.map(({ path }) => path), ...renamed])].map(fromRaw),
    merged,
    backup: large.size > 0 ? backup : undefined,
  };
}

async function keepCopy(root: string, path: RawPath, stat: Stats, backup: string): Promise<void> {
  await copyPlain(diskPath(root, path), stat, backup, path).catch((error) => {
    throw new Refusal(
      `No copy of ${fromRaw(path)} could be kept in ${backup} (${messageOf(error)}). Nothing was changed.`,
    );
  });
}

/** A large file is its stub, where one of the `known` versions is that, or it is too large to read. */
function contentOf(root: string, path: RawPath, stat: Stats | undefined, known: Content[]): Content {
  if (stat?.isFile() && stat.size > LIMITS.treeFileBytes) {
    const stub = known.find((content) => matchesStub(readStub(content?.bytes), stat))?.bytes;
    if (stub || stat.size > LIMITS.changedFileBytes) return { mode: modeOf(stat), bytes: stub ?? stubFor(stat) };
  }
  if (stat?.isSymbolicLink()) return { mode: MODES.link, bytes: readlinkSync(diskPath(root, path), 'buffer') };
  return stat?.isFile() ? { mode: modeOf(stat), bytes: readFileSync(diskPath(root, path)) } : undefined;
}

/**
 * A patch has a rename as a deletion and an addition. Where the two names differ only in case, a Mac has one file for
 * both, so this makes each such pair one change to that file, under its new name.
 */
function joinCaseRenames(root: string, differences: FileDifference[]): FileDifference[] {
  const deleted = new Map(differences.filter(({ after }) => !after).map((gone) => [foldCase(gone.path), gone]));
  const spell = diskSpeller(root);
  const joined = new Set<FileDifference>();
  const changes = differences.map((added) => {
    const gone = added.before ? undefined : deleted.get(foldCase(added.path));
    const isOneFile =
      gone && [gone, added].every(({ path }) => statOf(root, path)) && spell(gone.path) === spell(added.path);
    if (!isOneFile) return added;
    joined.add(gone);
    return { ...added, before: gone.before };
  });
  return changes.filter((change) => !joined.has(change));
}

/** Once the files are written, gives them and their folders the patch's spelling. Returns the files among them. */
function finishCaseRenames(root: string, differences: FileDifference[]): RawPath[] {
  const withFolders = (changes: FileDifference[]): Set<RawPath> =>
    new Set(changes.flatMap(({ path }) => [...ancestorsOf(path).reverse(), path]));
  const left = new Map(
    [...withFolders(differences.filter(({ after }) => !after))].map((path) => [foldCase(path), path]),
  );
  const spell = diskSpeller(root);
  const renames = [...withFolders(differences.filter(({ before }) => !before))]
    .filter((path) => (left.get(foldCase(path)) ?? path) !== path && statOf(root, path) && spell(path) !== path)
    .map((path) => ({ from: spell(path), to: path }));
  for (const { from, to } of renames) renameSync(diskPath(root, from), diskPath(root, to));
  return renames.map(({ to }) => to).filter((path) => !statOf(root, path)?.isDirectory());
}
