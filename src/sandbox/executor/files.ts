// The executor's file operations: reading, writing and linking inside the sandbox.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { LIMITS } from '../../schema/limits.ts';
import { attempt, codeOf } from '../../util/errors.ts';
import { MB } from '../../util/units.ts';
import { type Response, TOO_LARGE } from '../protocol.ts';

export function readEntry(path: string, maxBytes: number = LIMITS.toolFileBytes): [Response, Buffer?] {
  const stat = statSync(path);
  if (stat.isDirectory()) {
    const names = readdirSync(path, { withFileTypes: true }).map(
      (entry) => entry.name + (entry.isDirectory() ? '/' : ''),
    );
    return [{ is: 'folder', names: names.sort() }];
  }
  // A pipe or a device could block for ever.
  if (!stat.isFile()) throw new Error('it is not a regular file');
  if (stat.size > maxBytes) {
    throw Object.assign(new Error(`it is over the limit of ${maxBytes / MB} MB`), { code: TOO_LARGE });
  }
  return [{ is: 'file' }, readFileSync(path)];
}

/** Writes in place, so that a file keeps its mode and a link stays a link. */
export function writeFile(path: string, bytes: Buffer, writable: string[]): void {
  const target = destination(path);
  if (!writable.some((folder) => target.startsWith(`${folder}/`))) {
    throw new Error(`it lies outside the repository. Scratch files can go in ${writable[1]}`);
  }
  if (existsSync(target) && !statSync(target).isFile()) throw new Error('it is not a regular file');
  mkdirSync(dirname(target), { recursive: true });
  const old = attempt(() => (statSync(target).size <= LIMITS.toolFileBytes ? readFileSync(target) : undefined));
  try {
    writeFileSync(target, bytes);
  } catch (error) {
    // On a full disk the file has been emptied by now, and the room that this made holds what it had.
    attempt(() => (old ? writeFileSync(target, old) : codeOf(error) === 'ENOSPC' && rmSync(target)));
    throw error;
  }
}

/** It may be there already, from a mount or from before a restart. */
export function makeLink(link: string, target: string): void {
  attempt(() => {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  });
}

/** Where a write would land, through links, even to what does not exist yet. */
function destination(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  const folder = destination(dirname(path));
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? destination(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
}
