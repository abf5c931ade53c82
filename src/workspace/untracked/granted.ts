// Grants of paths in the repository, which are no mounts.

import { statSync } from 'node:fs';
import type { Allow } from '../../schema/access.ts';
import { isGranted } from '../../state/untracked-files.ts';
import { attempt } from '../../util/errors.ts';
import { isInside } from '../../util/paths.ts';
import type { Checkout } from '../checkout/checkout.ts';
import { copyPlain, isPathClear } from '../files/plain-files.ts';
import { fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';

export function grantsOutside(root: string, allow: Allow): Allow {
  const outside = (paths: string[]): string[] => paths.filter((path) => !isInside(path, root));
  return { ...allow, read: outside(allow.read), write: outside(allow.write) };
}

export const grantedWithheld = ({ root, withheld }: Checkout, allow: Allow): RawPath[] =>
  withheld.paths().filter((path) => isGranted(root, allow, fromRaw(path)));

/** Puts them into a copy, where its tree has nothing in their way. */
export async function giveWithheld(checkout: Checkout, allow: Allow, files: string): Promise<void> {
  for (const path of grantedWithheld(checkout, allow)) {
    const source = checkout.withheld.sourceOf(path) as Buffer;
    const stat = attempt(() => statSync(source));
    if (stat?.isFile() && isPathClear(files, path) && !statOf(files, path)) await copyPlain(source, stat, files, path);
  }
}
