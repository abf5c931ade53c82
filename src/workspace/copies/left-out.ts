// What the agent's commands made that no tree holds, and so no patch.

import { readdirSync, type Stats } from 'node:fs';
import { attempt } from '../../util/errors.ts';
import { ancestorsOf, parentOf } from '../../util/paths.ts';
import { isSameTime, LONG_AGO } from '../files/plain-files.ts';
import { childPath, diskPath, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';
import { isCacheFile, kindOfFolder } from '../untracked/regenerable.ts';

interface AgentFiles {
  /** The agent's files. */
  folder: string;
  /** The folders whose files it started with, beside the tree's. */
  beneath: string[];
  /** Those that named the checkout were rewritten, or marked as out of date. */
  isRelocated: boolean;
  isInTree(path: RawPath): boolean;
  /** Empty folders and `.git`s that were there from the start. */
  wasThere(path: RawPath): boolean;
}

/** A folder of more is named instead. */
const MAX_NAMED_IN_FOLDER = 5;

/** Caches are left out. A dependency folder is named, and not searched. */
export function madeInCopy({ folder, beneath, isRelocated, isInTree, wasThere }: AgentFiles): RawPath[] {
  const isAsGiven = (path: RawPath, stat: Stats): boolean =>
    beneath.some((layer) => {
      const given = statOf(layer, path);
      if (!given || stat.isSymbolicLink()) return given?.isSymbolicLink();
      const isAsOld = isSameTime(given.mtimeMs, stat.mtimeMs);
      if (isRelocated) return isAsOld || stat.mtimeMs === LONG_AGO.getTime();
      return isAsOld && (stat.isDirectory() || given.size === stat.size);
    });

  function search(path: RawPath, siblings: string[]): RawPath[] {
    const stat = isInTree(path) || isCacheFile(path) ? undefined : statOf(folder, path);
    if (stat?.isFile() || stat?.isSymbolicLink()) return isAsGiven(path, stat) ? [] : [path];
    if (!stat?.isDirectory()) return [];
    const names = attempt(() => readdirSync(diskPath(folder, path), 'latin1')) ?? [];
    const kind = path === '' ? undefined : kindOfFolder(path, names, siblings);
    if (kind === 'cache') return [];
    if (kind === 'dependencies' && !names.some((name) => isInTree(childPath(path, name))))
      return names.every(
        (name) => name.startsWith('.') || beneath.some((layer) => statOf(layer, childPath(path, name))),
      )
        ? []
        : [`${path}/`];
    if (names.length === 0 || /(^|\/)\.git$/.test(path))
      return path === '' || wasThere(path) || beneath.some((layer) => statOf(layer, path)) ? [] : [`${path}/`];
    return names.flatMap((name) => search(childPath(path, name), names));
  }
  return search('', []);
}

/** The first few of a folder's files stand for the rest, so that one large folder does not hide every other name. */
export function summarisePaths(paths: RawPath[]): string[] {
  const groups = new Map<RawPath, RawPath[]>();
  for (const path of paths) {
    const top = ancestorsOf(path).at(-1) ?? parentOf(path);
    groups.set(top, groups.get(top) ?? []);
    groups.get(top)?.push(path);
  }
  return [...groups].flatMap(([top, inside]) => {
    const named = inside.slice(0, top === '' ? undefined : MAX_NAMED_IN_FOLDER).map(fromRaw);
    return named.length < inside.length
      ? [...named, `${inside.length - named.length} more in ${fromRaw(top)}/`]
      : named;
  });
}
