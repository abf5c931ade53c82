// The checkout's files that git has no copy of, outside dependency folders. It is listed around every call, so it is quick.

import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { LIMITS } from '../../schema/limits.ts';
import { isCredentialFile, isSuspectInCache } from '../../secrets/credential-files.ts';
import { attempt } from '../../util/errors.ts';
import { parentOf } from '../../util/paths.ts';
import { childPath, diskPath, type RawPath, statOf } from '../files/raw-paths.ts';
import { isCacheFile, kindOfFolder } from './regenerable.ts';

export type FileWithStat = [RawPath, Stats];

export interface Listing {
  /** Files and links. */
  files: FileWithStat[];
  emptyFolders: RawPath[];
  /** Those with suspect names in a cache or a crowded folder; and when a folder is first found crowded, all of its. */
  unwatched: FileWithStat[];
}

export interface Tracked {
  hasFile(path: RawPath): boolean;
  /** Whether git tracks anything below it. */
  hasFolder(path: RawPath): boolean;
}

/** All that can be worked out once, and not at each listing. */
interface Entry {
  path: RawPath;
  onHost: Buffer;
  isCacheFile: boolean;
  /** As the last listing had it. */
  found?: FileWithStat;
}

interface Folder {
  ctimeMs: number;
  isSettled: boolean;
  names: string[];
  /** What is in it and is not tracked. */
  entries: Entry[];
}

/** A listing of so many files takes a while. If it is this recent, it is about as good as a new one. */
const RECENT = { files: 1000, ms: 200 };

/** Another hard link to a file changes its `ctime`, and nothing in it. */
export const isUnchanged = (before: Stats | undefined, now: Stats | undefined): boolean =>
  before && now && before !== now
    ? before.mtimeMs === now.mtimeMs &&
      before.size === now.size &&
      before.ino === now.ino &&
      before.mode === now.mode &&
      (before.ctimeMs === now.ctimeMs || before.nlink !== now.nlink)
    : before === now;

export class UntrackedFiles {
  /** Folders with too many files to look at each time. */
  readonly crowded = new Set<RawPath>();
  /** Tracked files that have outgrown a tree, and are listed too. */
  readonly outgrown = new Set<RawPath>();
  private readonly root: string;
  private readonly tracked: Tracked;
  private readonly folders = new Map<RawPath, Folder>();
  private readonly caches = new Set<RawPath>();
  private readonly suspects: NameSearch;
  private readonly credentialFiles: NameSearch;
  private recentUntil = 0;

  constructor(root: string, tracked: Tracked) {
    this.root = root;
    this.tracked = tracked;
    this.suspects = new NameSearch(root, isSuspectInCache);
    this.credentialFiles = new NameSearch(root, isCredentialFile);
  }

  /** Those at or below `paths`. */
  listBelow(paths: Iterable<RawPath>, isQuick = false): Listing {
    const listing: Listing = { files: [], emptyFolders: [], unwatched: [] };
    for (const path of paths) this.visit(this.entryFor(path), listing, isQuick);
    return listing;
  }

  /** With `mayReuse`, a recent listing stands for the files of each untracked folder in which none came, went or was replaced. */
  list(mayReuse = false): Listing {
    const isQuick = mayReuse && performance.now() < this.recentUntil;
    const listing = this.listBelow(['', ...this.outgrown], isQuick);
    if (!isQuick) this.recentUntil = listing.files.length > RECENT.files ? performance.now() + RECENT.ms : 0;
    return listing;
  }

  /** For when git has come to track other files. */
  forgetFolders(): void {
    this.folders.clear();
  }

  /** Those with a name such as `.env`. It reads no other file, so it can be asked while a command is writing. */
  namedAsCredentials(): FileWithStat[] {
    const isOutside = this.outsideDependencies();
    return this.present(
      this.credentialFiles.below('').filter((path) => !this.tracked.hasFile(path) && isOutside(path)),
    );
  }

  /** Gives a test of whether a path lies outside every dependency folder. */
  outsideDependencies(): (path: RawPath) => boolean {
    const known = new Map<RawPath, boolean>([['', true]]);
    const isOutside = (folder: RawPath): boolean => {
      if (!known.has(folder)) known.set(folder, isOutside(parentOf(folder)) && this.kindOf(folder) !== 'dependencies');
      return known.get(folder) as boolean;
    };
    return (path) => isOutside(parentOf(path));
  }

  private entryFor(path: RawPath): Entry {
    return { path, onHost: diskPath(this.root, path), isCacheFile: isCacheFile(path) };
  }

  private visit(entry: Entry, listing: Listing, isQuick: boolean): void {
    const stat = attempt(() => lstatSync(entry.onHost, { throwIfNoEntry: false }));
    const last = entry.found?.[1];
    // To keep thousands of new `Stats` alive costs more than to read them.
    if (stat && last && stat.ctimeMs === last.ctimeMs && isUnchanged(last, stat))
      listing.files.push(entry.found as FileWithStat);
    else if (stat?.isDirectory()) this.enter(entry.path, stat, listing, isQuick);
    else if ((stat?.isFile() || stat?.isSymbolicLink()) && !entry.isCacheFile) {
      entry.found = [entry.path, stat];
      listing.files.push(entry.found);
    }
  }

  private enter(path: RawPath, stat: Stats, listing: Listing, isQuick: boolean): void {
    const isUnwatched = this.crowded.has(path) || this.caches.has(path);
    const { names = [], entries = [] } = isUnwatched ? {} : this.read(path, stat);
    const kind = isUnwatched ? undefined : this.kindOf(path);
    if (kind === 'cache') this.caches.add(path);
    // A build can copy an `.env` into its output, and a tool can keep its token in its cache.
    if (kind === 'cache' || (isUnwatched && !isQuick))
      listing.unwatched = listing.unwatched.concat(this.present(this.suspects.below(path)));
    if (kind || isUnwatched) return;

    if (names.length === 0) listing.emptyFolders.push(path);
    const first = listing.files.length;
    const isLoose = this.isLoose(path);
    for (const entry of entries)
      if (isQuick && isLoose && entry.found) listing.files.push(entry.found);
      else this.visit(entry, listing, isQuick);
    if (isLoose && listing.files.length - first > LIMITS.watchedFolderFiles) {
      this.crowded.add(path);
      listing.unwatched = listing.unwatched.concat(listing.files.splice(first));
    }
  }

  private present(paths: RawPath[]): FileWithStat[] {
    return paths.flatMap((path): FileWithStat[] => {
      const stat = statOf(this.root, path);
      return stat?.isFile() ? [[path, stat]] : [];
    });
  }

  private isLoose(folder: RawPath): boolean {
    return folder !== '' && !this.tracked.hasFolder(folder);
  }

  private kindOf(folder: RawPath): ReturnType<typeof kindOfFolder> {
    return this.isLoose(folder)
      ? kindOfFolder(folder, this.namesIn(folder), this.namesIn(parentOf(folder)))
      : undefined;
  }

  /** As they were when it was last read. */
  private namesIn(folder: RawPath): string[] {
    const stat = this.folders.has(folder) ? undefined : statOf(this.root, folder);
    return (stat ? this.read(folder, stat) : this.folders.get(folder))?.names ?? [];
  }

  private read(path: RawPath, { ctimeMs }: Stats): Folder {
    const known = this.folders.get(path);
    if (known?.isSettled && known.ctimeMs === ctimeMs) return known;
    const isSettled = Date.now() - ctimeMs > COARSEST_TIME_MS;
    const names = attempt(() => readdirSync(diskPath(this.root, path), 'latin1')) ?? [];
    const entries = names
      .map((name) => childPath(path, name))
      .filter((inner) => !this.tracked.hasFile(inner))
      .map((inner) => this.entryFor(inner));
    const folder = { ctimeMs, isSettled, names, entries };
    this.folders.set(path, folder);
    return folder;
  }
}

/** On some file systems, a second change within this time leaves a folder's time as it was. */
const COARSEST_TIME_MS = 2000;

interface SearchedFolder {
  /** Missing while that time is too recent to go by. */
  ctimeMs?: number;
  folders: RawPath[];
  matches: RawPath[];
}

/** Finds files by their names, in folders with too many to look at each. A folder is read again only if it has changed. */
class NameSearch {
  private readonly root: string;
  private readonly isWanted: (path: RawPath) => boolean;
  private readonly known = new Map<RawPath, SearchedFolder>();

  constructor(root: string, isWanted: (path: RawPath) => boolean) {
    this.root = root;
    this.isWanted = isWanted;
  }

  /** It enters no dependency folder and no `.git`. */
  below(folder: RawPath): RawPath[] {
    const stat = statOf(this.root, folder);
    if (!stat?.isDirectory()) return [];
    if (this.known.get(folder)?.ctimeMs !== stat.ctimeMs) this.known.set(folder, this.read(folder, stat.ctimeMs));
    const { folders, matches } = this.known.get(folder) as SearchedFolder;
    return matches.concat(folders.flatMap((inner) => this.below(inner)));
  }

  private read(folder: RawPath, ctimeMs: number): SearchedFolder {
    const isSettled = Date.now() - ctimeMs > COARSEST_TIME_MS;
    const read: SearchedFolder = { ctimeMs: isSettled ? ctimeMs : undefined, folders: [], matches: [] };
    const entries = attempt(() =>
      readdirSync(diskPath(this.root, folder), { encoding: 'latin1', withFileTypes: true }),
    );
    for (const entry of entries ?? []) {
      const path = childPath(folder, entry.name);
      if (entry.isFile() && this.isWanted(path)) read.matches.push(path);
      else if (entry.isDirectory() && entry.name !== '.git' && kindOfFolder(path, [], []) !== 'dependencies')
        read.folders.push(path);
    }
    return read;
  }
}
