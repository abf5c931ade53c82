// Copies and comparisons of single files that may be large, in folders where the agent may have left links.

import { createHash } from 'node:crypto';
import {
  chmodSync,
  createReadStream,
  lutimesSync,
  mkdirSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
} from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { ancestorsOf, parentOf } from '../../util/paths.ts';
import { diskPath, type RawPath, statOf } from './raw-paths.ts';
import { copyOrClone } from './transfer.ts';

/** Whether a file put at `path` would land there: no link or file has taken the place of a folder above it. */
export const isPathClear = (root: string, path: RawPath): boolean =>
  ancestorsOf(path).every((folder) => statOf(root, folder)?.isDirectory() !== false);

/** The file or link that is there, without passing through a link. */
export function fileAt(root: string, path: RawPath): Stats | undefined {
  const stat = isPathClear(root, path) ? statOf(root, path) : undefined;
  return stat?.isDirectory() ? undefined : stat;
}

/** Replaces what is at `path` in the folder `to` with the file or link `source`, keeping its mode and time. */
export async function copyPlain(source: Buffer, stat: Stats, to: string, path: RawPath): Promise<void> {
  const target = diskPath(to, path);
  mkdirSync(diskPath(to, parentOf(path)), { recursive: true });
  rmSync(target, { recursive: true, force: true });
  if (stat.isSymbolicLink()) symlinkSync(readlinkSync(source, 'buffer'), target);
  else {
    await copyOrClone(source, target, stat);
    chmodSync(target, stat.mode & 0o777);
  }
  lutimesSync(target, stat.atimeMs / 1000, stat.mtimeMs / 1000);
}

/** Whether the file or link at `path` in `folder` begins with all that it holds in `other`. */
export async function startsWithContentOf(folder: string, other: string, path: RawPath): Promise<boolean> {
  const whole = statOf(folder, path);
  const start = statOf(other, path);
  if (whole?.isSymbolicLink() && start?.isSymbolicLink())
    return readlinkSync(diskPath(folder, path), 'latin1') === readlinkSync(diskPath(other, path), 'latin1');
  if (!whole?.isFile() || !start?.isFile() || whole.size < start.size) return false;
  if (start.size === 0) return true;
  const [first, second] = await Promise.all([folder, other].map((root) => digest(diskPath(root, path), start.size)));
  return first !== undefined && first === second;
}

async function digest(path: Buffer, size: number): Promise<string | undefined> {
  const hash = createHash('sha256');
  return pipeline(createReadStream(path, { end: size - 1 }), hash).then(
    () => hash.digest('hex'),
    () => undefined,
  );
}

/** Older than any source, so that a build makes the file again, and late enough for a zip file. */
export const LONG_AGO = new Date('1981-01-01');

/** In milliseconds. A copy's time can differ from its source's by the rounding of the call that set it. */
export const isSameTime = (a: number, b: number): boolean => Math.abs(a - b) < 0.01;
