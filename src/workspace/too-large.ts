// Chooses what is read-only in place, where the person's untracked data is too large to keep a copy of.
import { ancestorsOf, parentOf } from '../core/paths.ts';
import type { RawPath } from './raw-paths.ts';
import type { Found } from './untracked.ts';

/** Each is a mount of its own, and a line for the person to read. */
const MOST_FILES = 20;
const MOST_PATHS = 500;

/** The files, or folders, without which the rest of `files` fits in `room` bytes. The largest go first. */
export function tooLargeAmong(files: Found[], room: number, holdsSource: (folder: RawPath) => boolean): RawPath[] {
  let excess = files.reduce((bytes, [, { size }]) => bytes + size, 0) - room;
  if (excess <= 0) return [];
  const largest: RawPath[] = [];
  for (const [path, stat] of files.toSorted(([, a], [, b]) => b.size - a.size)) {
    if (excess <= 0) break;
    if (stat.isFile()) largest.push(path);
    excess -= stat.size;
  }

  const dataFolderOf = (path: RawPath): RawPath => ancestorsOf(path).findLast((folder) => !holdsSource(folder)) ?? path;
  const counts = new Map<RawPath, number>();
  for (const folder of largest.map(dataFolderOf)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const paths = new Set(
    largest.map((path) => ((counts.get(dataFolderOf(path)) as number) > MOST_FILES ? dataFolderOf(path) : path)),
  );
  return paths.size <= MOST_PATHS ? [...paths] : [...new Set([...paths].map((path) => parentOf(path) || path))];
}
