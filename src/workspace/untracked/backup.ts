// In place, a copy of the person's files that no tree holds. When a command destroys one, its copy is set aside for good.

import { existsSync, mkdirSync, renameSync, rmSync, type Stats, statfsSync } from 'node:fs';
import { join } from 'node:path';
import type { FileLoss } from '../../schema/events.ts';
import { LIMITS } from '../../schema/limits.ts';
import { attempt, codeOf } from '../../util/errors.ts';
import { ancestorsOf, parentOf } from '../../util/paths.ts';
import { copyPlain, fileAt, startsWithContentOf } from '../files/plain-files.ts';
import { diskPath, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';
import { removeFolder } from '../files/transfer.ts';
import { type Damage, DamageLog, fingerprintOf } from './damage-log.ts';
import { type FileWithStat, isUnchanged, type Listing, UntrackedFiles } from './listing.ts';

/** How a file was when it was last seen. */
interface TrackedCopy {
  stat: Stats;
  /** `copied` and `uncopied` are the person's. One is the `agents` from its first change to the end of the turn. */
  owner: 'copied' | 'uncopied' | 'agents';
}

/** A `call` was running; or none was, but a process of the agent's was running, or nothing was watching. */
export type Interval = 'call' | 'unattended';

export class Backup {
  readonly log: DamageLog;
  /** What the agent's calls made. */
  readonly made = new Set<RawPath>();
  private readonly root: string;
  private readonly copiesFolder: string;
  private readonly seen = new Map<RawPath, TrackedCopy>();
  /** Another program adds to these, as to a log, so that their growth is no command's doing. */
  private readonly growing = new Set<RawPath>();
  private emptyFolders: RawPath[] = [];
  private copiedBytes = 0;

  /** `folder` is in assay's home. What a killed run left there is taken up again. */
  constructor(root: string, folder: string) {
    this.root = root;
    this.copiesFolder = join(folder, 'current');
    this.log = new DamageLog(root, folder);
    if (!existsSync(this.copiesFolder)) return;
    const copies = new UntrackedFiles(this.copiesFolder, { hasFile: () => false, hasFolder: () => true });
    for (const [path, stat] of copies.list().files) this.remember(path, { stat, owner: 'copied' });
  }

  /** What the agent has made or changed is the person's from now on. */
  beginTurn(): void {
    for (const [path, { owner }] of this.seen) if (owner === 'agents') this.remember(path, undefined);
  }

  /** Those of `files` that are the person's, and have no copy as they are now. */
  needingCopy(files: FileWithStat[]): FileWithStat[] {
    return files.filter(([path, stat]) => !isUnchanged(this.seen.get(path)?.stat, stat));
  }

  /** The bytes that there is room for, if the copies of `due` are dropped. Half of the disk is left free. */
  roomFor(due: FileWithStat[]): number {
    mkdirSync(this.copiesFolder, { recursive: true, mode: 0o700 });
    const disk = attempt(() => statfsSync(this.copiesFolder));
    const free = disk?.blocks ? disk.bsize * disk.bavail : Number.POSITIVE_INFINITY;
    const outdated = due.reduce((bytes, [path]) => bytes + copiedSize(this.seen.get(path)), 0);
    return outdated + Math.min(LIMITS.ignoredCopyBytes - this.copiedBytes, free / 2);
  }

  /** Brings the copies up to date with what the person has done. */
  async follow(
    listing: Listing,
    due: FileWithStat[],
    mayCopy: (path: RawPath) => boolean,
    signal: AbortSignal,
  ): Promise<void> {
    this.emptyFolders = listing.emptyFolders;
    const added = due.filter(([path]) => !this.seen.has(path)).length;
    if (this.seen.size + added > listing.files.length) for (const path of this.missingFrom(listing)) this.forget(path);
    for (const [path, stat] of due) {
      signal.throwIfAborted();
      const before = this.seen.get(path)?.stat;
      if (before?.ino === stat.ino && before.size < stat.size) this.growing.add(path);
      this.forget(path);
      const isCopied = mayCopy(path) && (await this.copy(path, stat));
      this.remember(path, { stat, owner: isCopied ? 'copied' : 'uncopied' });
    }
  }

  /** For one that has come during a call, which may yet destroy it. */
  async keep([path, stat]: FileWithStat): Promise<void> {
    if (!this.seen.has(path) && (await this.copy(path, stat))) this.remember(path, { stat, owner: 'copied' });
  }

  /** Sets aside the copies of what was deleted or rewritten in this interval. `isInTree` files have an undo of their own. */
  async assess(
    listing: Listing,
    interval: Interval,
    isInTree: (path: RawPath) => boolean,
  ): Promise<FileLoss | undefined> {
    const due = this.needingCopy(listing.files);
    const added = due.filter(([path]) => !this.seen.has(path)).length;
    const missing = this.seen.size + added > listing.files.length ? this.missingFrom(listing) : [];
    // One that is no longer listed may still be there, in what has become a cache.
    const changed = [...due, ...missing.map((path) => [path, fileAt(this.root, path)] as const)];

    const folder = this.log.nextFolder();
    const damages: Damage[] = [];
    const modeOnly: string[] = [];
    const loss: FileLoss = {
      deleted: [],
      rewritten: [],
      modeOnly,
      uncopied: [],
      folder,
      isCertain: interval === 'call',
    };
    for (const [path, now] of changed) {
      const seen = this.seen.get(path);
      if (seen && seen.owner !== 'agents' && !isInTree(path)) {
        const isIntact = await this.isIntact(path, seen, now, interval);
        if (isIntact && (interval !== 'call' || permissionsOf(now) === permissionsOf(seen.stat))) continue;
        if (isIntact) modeOnly.push(fromRaw(path));
        (now ? loss.rewritten : loss.deleted).push(fromRaw(path));
        const copy = seen.owner === 'copied' ? this.setAside(path, folder) : undefined;
        if (!copy) loss.uncopied.push(fromRaw(path));
        damages.push({
          path,
          was: fingerprintOf(seen.stat),
          left: fingerprintOf(now),
          copy,
          isCertain: loss.isCertain,
        });
      } else if (interval === 'call' && this.log.has(path))
        damages.push({ path, was: fingerprintOf(seen?.stat), left: fingerprintOf(now), isCertain: true });
      else if (interval === 'call' && !seen) this.made.add(path);
      // Between calls the change may be the person's, and then it needs a copy like any other of theirs.
      if (interval === 'call' || !now) this.forget(path);
      if (interval === 'call' && now) this.remember(path, { stat: now, owner: 'agents' });
    }

    const gone = this.emptyFolders.filter((path) => !statOf(this.root, path));
    this.emptyFolders = listing.emptyFolders;
    this.log.add(damages, interval === 'call' ? gone : []);
    return loss.deleted.length + loss.rewritten.length > 0 ? loss : undefined;
  }

  /** Only what was set aside outlives the run. */
  async close(): Promise<void> {
    await removeFolder(this.copiesFolder);
    this.log.removeIfEmpty();
  }

  private async isIntact(
    path: RawPath,
    seen: TrackedCopy,
    now: Stats | undefined,
    interval: Interval,
  ): Promise<boolean> {
    if (!now) return false;
    const mayGrow = interval === 'unattended' || this.growing.has(path);
    if (now.size !== seen.stat.size && !(mayGrow && now.size > seen.stat.size)) return false;
    if (seen.owner === 'copied') return startsWithContentOf(this.root, this.copiesFolder, path);
    return now.size > seen.stat.size || now.mtimeMs === seen.stat.mtimeMs;
  }

  private async copy(path: RawPath, stat: Stats): Promise<boolean> {
    // An earlier copy may be of a link where this one needs a folder.
    for (const folder of ancestorsOf(path)) if (this.seen.has(folder)) this.forget(folder);
    try {
      await copyPlain(diskPath(this.root, path), stat, this.copiesFolder, path);
      return true;
    } catch (error) {
      // The person cannot read it, or has just removed it.
      if (['EACCES', 'ENOENT'].includes(codeOf(error) ?? '')) return false;
      throw error;
    }
  }

  private setAside(path: RawPath, folder: string): string {
    mkdirSync(diskPath(folder, parentOf(path)), { recursive: true });
    renameSync(diskPath(this.copiesFolder, path), diskPath(folder, path));
    this.remember(path, undefined);
    return folder;
  }

  private missingFrom({ files }: Listing): RawPath[] {
    const listed = new Set(files.map(([path]) => path));
    return [...this.seen.keys()].filter((path) => !listed.has(path));
  }

  private forget(path: RawPath): void {
    if (this.seen.get(path)?.owner === 'copied') rmSync(diskPath(this.copiesFolder, path), { force: true });
    this.remember(path, undefined);
  }

  private remember(path: RawPath, seen: TrackedCopy | undefined): void {
    this.copiedBytes += copiedSize(seen) - copiedSize(this.seen.get(path));
    if (seen) this.seen.set(path, seen);
    else this.seen.delete(path);
  }
}

const permissionsOf = (stat: Stats | undefined): number => (stat?.mode ?? 0) & 0o777;

const copiedSize = (seen: TrackedCopy | undefined): number => (seen?.owner === 'copied' ? seen.stat.size : 0);
