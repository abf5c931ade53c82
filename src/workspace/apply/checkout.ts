// Puts a change into the checkout: all of it, or none. The index and the refs are left alone.

import { readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { messageOf, Refusal } from '../../util/errors.ts';
import { ancestorsOf } from '../../util/paths.ts';
import { listSome } from '../../util/text.ts';
import { copyPlain } from '../files/plain-files.ts';
import { at, type RawPath, shown, statOf, under } from '../files/raw-paths.ts';
import { type Applied, type Content, isSame, MODES, mergeContent } from '../git/merge-file.ts';
import type { Store, Version } from '../git/store.ts';
import { fits, modeOf, readStub, refuseStub, stubFor } from '../git/stubs.ts';
import { finishCaseRenames, joinCaseRenames } from './case-renames.ts';
import { clearStaging, type Replacement, replaceFiles } from './replace-files.ts';

export interface ApplyOptions {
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
      `The change moves a submodule that was not initialised, ${listSome(moved.map(({ path }) => shown(path)))}. Merge its branch with git. Nothing was changed.`,
    );
  const bytesOf = await store.read(differences.flatMap(({ before, after }) => [before, after]));
  const load = (version?: Version): Content => version && { mode: version.mode, bytes: bytesOf(version) };
  const emptiedByPatch = (folder: RawPath): boolean =>
    readdirSync(at(root, folder), 'latin1')
      .map((name) => under(folder, name))
      .every((path) => deleted.has(path) || (statOf(root, path)?.isDirectory() && emptiedByPatch(path)));

  const [steps, merged, conflicts]: [Replacement[], string[], string[]] = [[], [], []];
  const large = new Map<RawPath, Stats>();
  for (const { path, before, after } of joinCaseRenames(root, differences)) {
    // Nothing is read or written through a link that stands where a folder should.
    const obstacle = ancestorsOf(path).findLast((folder) => statOf(root, folder)?.isDirectory() === false);
    const old = obstacle ? undefined : statOf(root, path);
    const inTheWay = obstacle
      ? !deleted.has(obstacle)
      : old?.isDirectory()
        ? !emptiedByPatch(path)
        : old && !old.isFile() && !old.isSymbolicLink();
    const wanted = load(after);
    const current = contentOf(root, path, old, [load(before), wanted]);
    const content = inTheWay && after ? 'conflict' : await mergeContent(store, load(before), wanted, current);
    if (content === 'conflict') conflicts.push(shown(path));
    else if (!isSame(content, current)) {
      refuseStub(path, content?.bytes);
      const isStub = readStub(current?.bytes) !== undefined;
      if (isStub && old) large.set(path, old);
      // What is not held in memory has to be moved aside, so that it can be put back.
      steps.push({ path, old, current: isStub ? undefined : current, content });
      if (!isSame(content, wanted)) merged.push(shown(path));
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
    written: [...new Set([...steps.map(({ path }) => path), ...renamed])].map(shown),
    merged,
    backup: large.size > 0 ? backup : undefined,
  };
}

async function keepCopy(root: string, path: RawPath, stat: Stats, backup: string): Promise<void> {
  await copyPlain(at(root, path), stat, backup, path).catch((error) => {
    throw new Refusal(
      `No copy of ${shown(path)} could be kept in ${backup} (${messageOf(error)}). Nothing was changed.`,
    );
  });
}

/** A large file is its stub, where one of the `known` versions is that, or it is too large to read. */
function contentOf(root: string, path: RawPath, stat: Stats | undefined, known: Content[]): Content {
  if (stat?.isFile() && stat.size > LIMITS.treeFileBytes) {
    const stub = known.find((content) => fits(readStub(content?.bytes), stat))?.bytes;
    if (stub || stat.size > LIMITS.changedFileBytes) return { mode: modeOf(stat), bytes: stub ?? stubFor(stat) };
  }
  if (stat?.isSymbolicLink()) return { mode: MODES.link, bytes: readlinkSync(at(root, path), 'buffer') };
  return stat?.isFile() ? { mode: modeOf(stat), bytes: readFileSync(at(root, path)) } : undefined;
}
