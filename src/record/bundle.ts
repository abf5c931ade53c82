// A record as one file: a gzipped tar of its folder.

import { createReadStream, mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { create, extract } from 'tar';
import { LIMITS } from '../schema/limits.ts';
import { messageOf } from '../util/errors.ts';
import { formatBytes } from '../util/units.ts';

export const bundleOf = (folder: string): AsyncIterable<Buffer> =>
  create({ cwd: dirname(folder), gzip: true, portable: true, linkCache: new NoLinks() }, [basename(folder)]);

/** Files that share their storage go in whole, so that a bundle holds nothing but files and folders. */
class NoLinks extends Map<`${number}:${number}`, string> {
  override set(): this {
    return this;
  }
}

/** Returns the record's folder, under `into`, or what is wrong with the bundle. */
export async function openBundle(file: string, into: string): Promise<{ folder: string } | { fault: string }> {
  mkdirSync(into);
  let bytes = 0;
  const rejected: string[] = [];
  const filter = (path: string, entry: object): boolean => {
    const { type, size } = entry as { type: string; size: number };
    bytes += size;
    const isAccepted = ['File', 'Directory'].includes(type) && bytes <= LIMITS.bundleBytes;
    if (!isAccepted) rejected.push(path);
    return isAccepted;
  };
  try {
    // Node's own gunzip, since it also checks the sum and the length at the end.
    await pipeline(
      createReadStream(file),
      createGunzip(),
      extract({ cwd: into, strict: true, preserveOwner: false, filter }),
    );
  } catch (error) {
    return { fault: `${basename(file)} is damaged, or is not a bundle: ${messageOf(error)}.` };
  }
  const [name, other = rejected[0]] = readdirSync(into);
  if (bytes > LIMITS.bundleBytes)
    return { fault: `${basename(file)} unpacks to more than ${formatBytes(LIMITS.bundleBytes)}.` };
  return name && !other && statSync(join(into, name)).isDirectory()
    ? { folder: join(into, name) }
    : { fault: `${basename(file)} holds ${other ?? name ?? 'nothing'}, and should hold one run's folder.` };
}
