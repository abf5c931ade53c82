// Finds files by their names, in folders with too many to look at each. A folder is read again only if it has changed.

import { readdirSync } from 'node:fs';
import { attempt } from '../../util/errors.ts';
import { at, type RawPath, statOf, under } from '../files/raw-paths.ts';
import { kindOfFolder } from './regenerable.ts';

/** On some file systems, a second change within this time leaves a folder's time as it was. */
export const COARSEST_TIME_MS = 2000;

interface Folder {
  /** Missing while that time is too recent to go by. */
  ctimeMs?: number;
  folders: RawPath[];
  matches: RawPath[];
}

export class NameSearch {
  private readonly root: string;
  private readonly isWanted: (path: RawPath) => boolean;
  private readonly known = new Map<RawPath, Folder>();

  constructor(root: string, isWanted: (path: RawPath) => boolean) {
    this.root = root;
    this.isWanted = isWanted;
  }

  /** It enters no dependency folder and no `.git`. */
  below(folder: RawPath): RawPath[] {
    const stat = statOf(this.root, folder);
    if (!stat?.isDirectory()) return [];
    if (this.known.get(folder)?.ctimeMs !== stat.ctimeMs) this.known.set(folder, this.read(folder, stat.ctimeMs));
    const { folders, matches } = this.known.get(folder) as Folder;
    return matches.concat(folders.flatMap((inner) => this.below(inner)));
  }

  private read(folder: RawPath, ctimeMs: number): Folder {
    const isSettled = Date.now() - ctimeMs > COARSEST_TIME_MS;
    const read: Folder = { ctimeMs: isSettled ? ctimeMs : undefined, folders: [], matches: [] };
    const entries = attempt(() => readdirSync(at(this.root, folder), { encoding: 'latin1', withFileTypes: true }));
    for (const entry of entries ?? []) {
      const path = under(folder, entry.name);
      if (entry.isFile() && this.isWanted(path)) read.matches.push(path);
      else if (entry.isDirectory() && entry.name !== '.git' && kindOfFolder(path, [], []) !== 'dependencies')
        read.folders.push(path);
    }
    return read;
  }
}
