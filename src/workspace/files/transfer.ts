// Copying and removing folders that may be huge, read-only in places, or hard-linked to the user's own files.

import { execFile, spawn } from 'node:child_process';
import {
  chmodSync,
  constants,
  copyFileSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { codeOf } from '../../util/errors.ts';
import { parentOf } from '../../util/paths.ts';
import { KB } from '../../util/units.ts';
import { childPath, diskPath, type RawPath, statOf } from './raw-paths.ts';

export const SYSTEM_PATH = '/usr/bin:/bin:/run/current-system/sw/bin';

/** A smaller file is copied in less time than `cp` takes to start. */
const WORTH_CLONING_BYTES = 1024 * KB;

interface TransferOptions {
  /** Whether this file may be shared by a hard link instead of copied. */
  mayLink?(path: RawPath, stat: Stats): boolean;
  skip?(path: RawPath, stat: Stats): boolean;
  signal?: AbortSignal;
}

/** Keeps modes and modification times, which is what tells a build that its outputs are fresh. */
export async function transfer(
  from: string,
  to: string,
  paths: Iterable<RawPath>,
  options: TransferOptions = {},
): Promise<void> {
  let handled = 0;
  /** Below a clone, what is wanted is there already, unless `cp` failed on it, and what is not has to go. */
  async function visit(path: RawPath, isBelowClone: boolean): Promise<void> {
    if (++handled % 500 === 0) await yieldToEventLoop();
    options.signal?.throwIfAborted();
    const stat = statOf(from, path);
    const source = diskPath(from, path);
    const target = diskPath(to, path);
    if (!stat || options.skip?.(path, stat)) {
      if (isBelowClone) await removeFolder(target.toString());
      return;
    }
    const isCloned = isBelowClone || (isWorthCloning(stat) && !statOf(to, path));
    if (isCloned && !isBelowClone) {
      const isWhole = await clone(source, target, options.signal);
      if (isWhole && !options.skip && !options.mayLink) return;
    }
    const made = isCloned ? statOf(to, path) : undefined;
    try {
      if (stat.isSymbolicLink()) {
        if (!made) symlinkSync(readlinkSync(source, 'buffer'), target);
      } else if (stat.isDirectory()) {
        if (made) chmodSync(target, made.mode | 0o700);
        else mkdirSync(target, { recursive: true });
        // What the person removed while it was being cloned has not been held to `skip`.
        const names = new Set([source, ...(made ? [target] : [])].flatMap((folder) => readdirSync(folder, 'latin1')));
        for (const name of names) await visit(childPath(path, name), isCloned);
        keepTimes(target, stat);
      } else if (stat.isFile()) {
        const mayLink = options.mayLink?.(path, stat);
        if (made?.size === stat.size || (mayLink && tryLink(source, target))) return;
        copyFileSync(source, target, constants.COPYFILE_FICLONE);
        keepTimes(target, stat);
      } else if (made) rmSync(target);
    } catch (error) {
      // What the person cannot read, or has just removed, is simply not there.
      if (!['EACCES', 'ENOENT'].includes(codeOf(error) ?? '')) throw error;
      if (made) await removeFolder(target.toString());
    }
  }
  mkdirSync(to, { recursive: true });
  for (const path of paths) {
    mkdirSync(diskPath(to, parentOf(path)), { recursive: true });
    await visit(path, false);
  }
}

/** One file, cloned where the file system can. */
export async function copyOrClone(source: Buffer, target: Buffer, stat: Stats): Promise<void> {
  if (!(isWorthCloning(stat) && (await clone(source, target))))
    await copyFile(source, target, constants.COPYFILE_FICLONE);
}

/** Node's own copy clones on Linux, but on macOS it writes every byte. */
const isWorthCloning = (stat: Stats): boolean =>
  process.platform === 'darwin' && (stat.isDirectory() || stat.size >= WORTH_CLONING_BYTES);

/** By clonefile(2), which shares the blocks until one side writes. It fails between volumes. */
const clone = (source: Buffer, target: Buffer, signal?: AbortSignal): Promise<boolean> =>
  new Promise((resolve) => {
    const child = spawn('/bin/cp', ['-cRp', source.toString(), target.toString()], { stdio: 'ignore', signal });
    child.on('error', () => {}).on('close', (code) => resolve(code === 0));
  });

export const keepTimes = (path: Buffer, stat: Stats): void =>
  utimesSync(path, stat.atimeMs / 1000, stat.mtimeMs / 1000);

function tryLink(source: Buffer, target: Buffer): boolean {
  try {
    linkSync(source, target);
    return true;
  } catch {
    return false; // another file system, most often
  }
}

/** Only folders are made writable: a file may be a hard link, and its mode the user's. */
export function removeFolder(folder: string): Promise<void> {
  const script =
    'rm -rf -- "$1" 2>/dev/null || { find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \\; ; rm -rf -- "$1"; }';
  const env = { PATH: SYSTEM_PATH };
  return new Promise((resolve) => execFile('/bin/sh', ['-c', script, 'sh', folder], { env }, () => resolve()));
}
