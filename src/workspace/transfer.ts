// Copying and removing folders that may be huge, read-only in places, or hard-linked to the user's own files.
import { execFile } from 'node:child_process';
import {
  constants,
  copyFileSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { setImmediate as breathe } from 'node:timers/promises';
import { codeOf } from '../core/errors.ts';
import { parentOf } from '../core/paths.ts';
import { at, type RawPath, statOf, under } from './raw-paths.ts';

export const SYSTEM_PATH = '/usr/bin:/bin:/run/current-system/sw/bin';

export interface TransferOptions {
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
  async function visit(path: RawPath): Promise<void> {
    if (++handled % 500 === 0) await breathe();
    options.signal?.throwIfAborted();
    const stat = statOf(from, path);
    if (!stat || options.skip?.(path, stat)) return;
    const [source, target] = [at(from, path), at(to, path)];
    try {
      if (stat.isSymbolicLink()) symlinkSync(readlinkSync(source, 'buffer'), target);
      else if (stat.isDirectory()) {
        mkdirSync(target, { recursive: true });
        for (const name of readdirSync(source, 'latin1')) await visit(under(path, name));
        keepTimes(target, stat);
      } else if (stat.isFile() && !(options.mayLink?.(path, stat) && linked(source, target))) {
        copyFileSync(source, target, constants.COPYFILE_FICLONE);
        keepTimes(target, stat);
      }
    } catch (error) {
      // What the person cannot read, or has just removed, is simply not there.
      if (!['EACCES', 'ENOENT'].includes(codeOf(error) ?? '')) throw error;
    }
  }
  mkdirSync(to, { recursive: true });
  for (const path of paths) {
    mkdirSync(at(to, parentOf(path)), { recursive: true });
    await visit(path);
  }
}

export const keepTimes = (path: Buffer, stat: Stats): void =>
  utimesSync(path, stat.atimeMs / 1000, stat.mtimeMs / 1000);

function linked(source: Buffer, target: Buffer): boolean {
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
