// The project's own test commands, from the files at its root. These are read from the disk, as a run has no tree yet.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { DetectedCheck, Detection, Folder } from '../ecosystems/ecosystem.ts';
import { gather } from '../ecosystems/lookup.ts';
import { LIMITS } from '../schema/limits.ts';
import { attempt } from '../util/errors.ts';

const DETECTIONS = gather(({ detection }) => detection);

export function detectChecks(root: string): DetectedCheck[] {
  const folder = folderAt(root);
  const foundBy = (detections: Detection[]): DetectedCheck[] => detections.flatMap(({ check }) => check(folder) ?? []);
  const found = foundBy(DETECTIONS.filter(({ isFallback }) => !isFallback));
  return found.length > 0 ? found : foundBy(DETECTIONS.filter(({ isFallback }) => isFallback));
}

/** A sentence for each ecosystem. Otherwise the model would do all its work before any check said so. */
export const missingDependencies = (root: string): string[] =>
  DETECTIONS.flatMap((detection) => detection.missingDependencies?.(folderAt(root)) ?? []);

function folderAt(root: string): Folder {
  return {
    first: (...paths) => paths.find((path) => existsSync(join(root, path))),
    read: (path) =>
      attempt(() => {
        const stat = statSync(join(root, path));
        return stat.isFile() && stat.size <= LIMITS.settingsBytes ? readFileSync(join(root, path), 'utf8') : '';
      }) ?? '',
    list: (folder) => attempt(() => readdirSync(join(root, folder))) ?? [],
  };
}
