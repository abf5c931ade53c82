// What the agent did to the person's files outside the tree, and where their copies are: all that an undo needs.

import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Restoration } from '../../schema/events.ts';
import { attempt } from '../../util/errors.ts';
import { ancestorsOf } from '../../util/paths.ts';
import { copyPlain, fileAt, isPathClear, isSameTime } from '../files/plain-files.ts';
import { childPath, diskPath, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';

const DAMAGE_VERSION = 1;

/** Tells one content of a file from another, and survives a copy. There is none for a file that is absent. */
type Fingerprint = { size: number; mtimeMs: number } | undefined;

export interface Damage {
  path: RawPath;
  was: Fingerprint;
  left: Fingerprint;
  /** The folder that has it as it was. There is none if that was the agent's own work, or too large. */
  copy?: string;
  /** It happened during a call. */
  isCertain: boolean;
}

interface Entry {
  time: number;
  damages: Damage[];
  /** Empty ones that were removed. */
  folders: RawPath[];
}

export const fingerprintOf = (stat: Stats | undefined): Fingerprint =>
  stat && { size: stat.size, mtimeMs: stat.mtimeMs };

const isSame = (a: Fingerprint, b: Fingerprint): boolean =>
  a && b ? a.size === b.size && isSameTime(a.mtimeMs, b.mtimeMs) : a === b;

export class DamageLog {
  private readonly root: string;
  private readonly folder: string;
  private readonly file: string;
  private entries: Entry[];
  private paths = new Set<RawPath>();
  private number = 1;

  constructor(root: string, folder: string) {
    this.root = root;
    this.folder = folder;
    this.file = join(folder, 'damage.json');
    this.entries = existsSync(this.file) ? JSON.parse(readFileSync(this.file, 'utf8')).entries : [];
    this.index();
  }

  has(path: RawPath): boolean {
    return this.paths.has(path);
  }

  /** A name for the next folder of copies. It is not made. */
  nextFolder(): string {
    while (existsSync(join(this.folder, String(this.number)))) this.number++;
    return join(this.folder, String(this.number));
  }

  add(damages: Damage[], folders: RawPath[]): void {
    if (damages.length + folders.length > 0) this.save([...this.entries, { time: Date.now(), damages, folders }]);
  }

  /** Puts back what was damaged since this time. The person's later edits stay, and what is replaced is kept. */
  async undoSince(time: number): Promise<Restoration> {
    const undone = this.entries.filter((entry) => entry.time >= time);
    const histories = new Map<RawPath, Damage[]>();
    for (const damage of undone.flatMap(({ damages }) => damages))
      histories.set(damage.path, [damage, ...(histories.get(damage.path) ?? [])]);

    const replaced = this.nextFolder();
    const restored: string[] = [];
    const kept: string[] = [];
    for (const [path, newestFirst] of histories) {
      const relock = unlockAncestors(this.root, path);
      if (await this.restore(path, newestFirst, replaced).finally(relock)) restored.push(fromRaw(path));
      else if (newestFirst.some((damage) => damage.copy)) kept.push(fromRaw(path));
    }
    for (const path of undone.flatMap(({ folders }) => folders))
      if (isPathClear(this.root, path) && !statOf(this.root, path))
        mkdirSync(diskPath(this.root, path), { recursive: true });
    if (undone.length > 0) this.save(this.entries.filter((entry) => entry.time < time));
    return { restored, kept, replaced: existsSync(replaced) ? replaced : undefined };
  }

  removeIfEmpty(): void {
    attempt(() => rmdirSync(this.folder));
  }

  private async restore(path: RawPath, newestFirst: Damage[], replaced: string): Promise<boolean> {
    const copy = copyToRestore(newestFirst, fingerprintOf(fileAt(this.root, path)));
    const original = copy && statOf(copy, path);
    if (!copy || !original) return false;
    // A link or a file may have taken the place of a folder above it, or a folder its own.
    const obstacle = ancestorsOf(path).findLast((part) => statOf(this.root, part)?.isDirectory() === false);
    await this.moveAside(obstacle ?? path, replaced);
    await copyPlain(diskPath(copy, path), original, this.root, path);
    return true;
  }

  private async moveAside(path: RawPath, folder: string): Promise<void> {
    const stat = statOf(this.root, path);
    if (stat?.isDirectory())
      for (const name of readdirSync(diskPath(this.root, path), 'latin1'))
        await this.moveAside(childPath(path, name), folder);
    if (stat?.isFile() || stat?.isSymbolicLink()) await copyPlain(diskPath(this.root, path), stat, folder, path);
    rmSync(diskPath(this.root, path), { recursive: true, force: true });
  }

  private save(entries: Entry[]): void {
    this.entries = entries;
    this.index();
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${this.file}.new`, JSON.stringify({ version: DAMAGE_VERSION, entries }));
    renameSync(`${this.file}.new`, this.file);
  }

  private index(): void {
    this.paths = new Set(this.entries.flatMap(({ damages }) => damages.map(({ path }) => path)));
  }
}

/** Data is often kept in read-only folders. Gives what puts their modes back. */
function unlockAncestors(root: string, path: RawPath): () => void {
  const locked: [Buffer, number][] = [];
  for (const folder of ancestorsOf(path).toReversed()) {
    const stat = statOf(root, folder);
    if (!stat?.isDirectory()) break;
    if ((stat.mode & 0o700) === 0o700 || stat.uid !== process.getuid?.()) continue;
    chmodSync(diskPath(root, folder), stat.mode | 0o700);
    locked.unshift([diskPath(root, folder), stat.mode]);
  }
  return () => {
    for (const [folder, mode] of locked) chmodSync(folder, mode);
  };
}

/** Goes back for as long as each change was the agent's, and began where the one before it ended. */
function copyToRestore(newestFirst: Damage[], now: Fingerprint): string | undefined {
  let version = now;
  let copy: string | undefined;
  for (const damage of newestFirst) {
    // To bring back a deleted file loses nothing, whoever deleted it.
    if (!isSame(damage.left, version) || (!damage.isCertain && damage.left)) break;
    version = damage.was;
    copy = damage.copy ?? copy;
  }
  return copy;
}
