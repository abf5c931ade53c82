// A socket's address has room for 104 bytes on macOS, which a sandbox's own folder all but fills. So while a sandbox with no
// mount namespace is open, its temporary folder and its sockets lie in /tmp.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt, SetupError } from '../util/errors.ts';

export interface ShortPaths {
  /** Holds those of all this person's sandboxes. */
  shared: string;
  tmp: string;
  sockets: string;
  /** Takes the temporary files back to the sandbox's own folder, where they wait for its next start. */
  release(): Promise<void>;
}

/** What cannot be removed is left to the system, which clears /tmp. */
export const discard = (path: string): Promise<void> => rm(path, { recursive: true, force: true }).catch(() => {});

/** Unlike a rename, this also works between file systems. */
const move = (from: string, to: string): Promise<unknown> =>
  new Promise((resolve) => {
    execFile('mv', [from, to], { env: { PATH: '/bin:/usr/bin:/run/current-system/sw/bin' } }, resolve);
  });

export async function shortPaths(state: string): Promise<ShortPaths> {
  const shared = sharedFolder();
  await sweep(shared);
  // The same after a kill, so that a resumed run finds its files.
  const slot = join(shared, createHash('sha256').update(state).digest('hex').slice(0, 10));
  const tmp = join(slot, 't');
  const sockets = join(slot, 'net');
  const kept = join(state, 'tmp');
  const lease = join(state, 'lease');
  mkdirSync(state, { recursive: true });
  mkdirSync(slot, { recursive: true });
  writeFileSync(lease, '');
  if (!existsSync(join(slot, 'lease'))) symlinkSync(lease, join(slot, 'lease'));
  if (existsSync(kept) && !existsSync(tmp)) await move(kept, tmp);
  for (const folder of [tmp, sockets]) mkdirSync(folder, { recursive: true });
  return {
    shared,
    tmp,
    sockets,
    async release() {
      await discard(kept);
      await move(tmp, kept);
      await discard(slot);
    },
  };
}

function sharedFolder(): string {
  const folder = join(realpathSync('/tmp'), `assay-${process.getuid?.()}`);
  attempt(() => mkdirSync(folder, { mode: 0o700 }));
  const stat = lstatSync(folder, { throwIfNoEntry: false });
  // Anyone could have made it first.
  if (stat?.isDirectory() && stat.uid === process.getuid?.() && (stat.mode & 0o077) === 0) return folder;
  throw new SetupError(
    `assay keeps temporary files in ${folder}, which must be a folder that only you can use. Remove what is there, and see that you can write to /tmp.`,
  );
}

/** Removes what killed runs left, once their own folders are gone. */
async function sweep(shared: string): Promise<void> {
  for (const slot of readdirSync(shared).map((name) => join(shared, name))) {
    const lease = join(slot, 'lease');
    if (attempt(() => lstatSync(lease)) && !existsSync(lease)) await discard(slot);
  }
}
