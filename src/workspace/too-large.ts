// Chooses what is read-only in place, where the person's untracked data is too large to keep a copy of.
import { ancestorsOf, parentOf } from '../core/paths.ts';
import type { RawPath } from './raw-paths.ts';
import type { Found, Tracked } from './untracked.ts';

/** Each is a mount of its own, and a line for the person to read. */
const MOST_FILES = 20;
const MOST_PATHS = 500;

/** The files, or folders, without which the rest of `files` fits in `room` bytes. The largest go first. */
export function tooLargeAmong(files: Found[], room: number, tracked: Tracked): RawPath[] {
  let excess = files.reduce((bytes, [, { size }]) => bytes + size, 0) - room;
  if (excess <= 0) return [];
  const largest: RawPath[] = [];
  for (const [path, stat] of files.toSorted(([, a], [, b]) => b.size - a.size)) {
    if (excess <= 0) break;
    if (stat.isFile()) largest.push(path);
    excess -= stat.size;
  }
  if (largest.length <= MOST_FILES) return largest;

  const dataFolderOf = (path: RawPath): RawPath =>
    ancestorsOf(path).findLast((folder) => !tracked.hasFolder(folder)) ?? path;
  const folders = [...new Set(largest.map(dataFolderOf))];
  return folders.length <= MOST_PATHS ? folders : [...new Set(folders.map((path) => parentOf(path) || path))];
}
