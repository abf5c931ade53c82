// A Mac's file system finds a file under any case of its name, so only a folder's listing tells what the file is called.

import { readdirSync } from 'node:fs';
import { attempt } from '../../util/errors.ts';
import { parentOf } from '../../util/paths.ts';
import { childPath, diskPath, fromRaw, type RawPath } from './raw-paths.ts';

/** The same for all the names that such a file system takes for one. */
export const foldCase = (path: RawPath): string => fromRaw(path).normalize().toLowerCase();

/** Returns a function that gives the path of a file that exists as the disk spells it. Each folder is listed once. */
export function diskSpeller(root: string): (path: RawPath) => RawPath {
  const listings = new Map<RawPath, Set<RawPath>>();
  return function spell(path: RawPath): RawPath {
    if (path === '') return path;
    const folder = spell(parentOf(path));
    const names = listings.get(folder) ?? new Set(attempt(() => readdirSync(diskPath(root, folder), 'latin1')));
    listings.set(folder, names);
    const name = path.slice(path.lastIndexOf('/') + 1);
    return childPath(
      folder,
      names.has(name) ? name : ([...names].find((other) => foldCase(other) === foldCase(name)) ?? name),
    );
  };
}

/** The old names among `files` that are found only because a new one differs from them in case. */
export function renamedInCase(root: string, files: RawPath[], isOld: (path: RawPath) => boolean): RawPath[] {
  const added = new Set(files.filter((path) => !isOld(path)).map(foldCase));
  if (added.size === 0) return [];
  const spell = diskSpeller(root);
  return files.filter((path) => isOld(path) && added.has(foldCase(path)) && spell(path) !== path);
}

/** What the disk calls those of these files that git knows by another spelling. */
export function otherSpellings(root: string, files: Iterable<RawPath>): RawPath[] {
  const spell = diskSpeller(root);
  return [...files].flatMap((path) => (spell(path) === path ? [] : spell(path)));
}
