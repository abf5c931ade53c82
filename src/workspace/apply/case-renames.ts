// A patch has a rename as a deletion and an addition. Where the two names differ only in case, a Mac has one file for both.

import { renameSync } from 'node:fs';
import { ancestorsOf } from '../../util/paths.ts';
import { folded, speller } from '../files/letter-case.ts';
import { at, type RawPath, statOf } from '../files/raw-paths.ts';
import type { Difference } from '../git/store.ts';

/** Makes each such pair one change to that file, under its new name. */
export function joinCaseRenames(root: string, differences: Difference[]): Difference[] {
  const deleted = new Map(differences.filter(({ after }) => !after).map((gone) => [folded(gone.path), gone]));
  const spell = speller(root);
  const joined = new Set<Difference>();
  const changes = differences.map((added) => {
    const gone = added.before ? undefined : deleted.get(folded(added.path));
    const isOneFile =
      gone && [gone, added].every(({ path }) => statOf(root, path)) && spell(gone.path) === spell(added.path);
    if (!isOneFile) return added;
    joined.add(gone);
    return { ...added, before: gone.before };
  });
  return changes.filter((change) => !joined.has(change));
}

/** Once the files are written, gives them and their folders the patch's spelling. Returns the files among them. */
export function finishCaseRenames(root: string, differences: Difference[]): RawPath[] {
  const withFolders = (some: Difference[]): Set<RawPath> =>
    new Set(some.flatMap(({ path }) => [...ancestorsOf(path).reverse(), path]));
  const left = new Map([...withFolders(differences.filter(({ after }) => !after))].map((path) => [folded(path), path]));
  const spell = speller(root);
  const renames = [...withFolders(differences.filter(({ before }) => !before))]
    .filter((path) => (left.get(folded(path)) ?? path) !== path && statOf(root, path) && spell(path) !== path)
    .map((path) => ({ from: spell(path), to: path }));
  for (const { from, to } of renames) renameSync(at(root, from), at(root, to));
  return renames.map(({ to }) => to).filter((path) => !statOf(root, path)?.isDirectory());
}
