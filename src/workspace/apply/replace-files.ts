// Writes a set of files into a folder that people work in. A failure takes all of it back. After a kill each file is
// whole, old or new, so that the same change can be made again.

import {
  chmodSync,
  chownSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { attempt, codeOf, messageOf, Refusal } from '../../util/errors.ts';
import { ancestorsOf } from '../../util/paths.ts';
import { diskPath, type RawPath, statOf } from '../files/raw-paths.ts';
import type { Content } from '../git/merge.ts';
import { MODES } from '../git/store.ts';

export interface Replacement {
  path: RawPath;
  /** What is there now. */
  old?: Stats;
  current: Content;
  content: Content;
}

/** It lies at the root, since a rename cannot leave its file system, and holds nothing that is not in the store. */
const STAGING = /^\.assay-apply-(\d+)$/;

/** Removes the staging folders of killed processes, and says whether there was one. */
export function clearStaging(root: string): boolean {
  const abandoned = readdirSync(root).filter((name) => {
    const pid = Number(STAGING.exec(name)?.[1]);
    return pid > 0 && (pid === process.pid || !isRunning(pid));
  });
  for (const name of abandoned) rmSync(diskPath(root, name), { recursive: true, force: true });
  return abandoned.length > 0;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** All that takes room is written before anything is replaced. No signal handler can run meanwhile. */
export function replaceFiles(root: string, replacements: Replacement[], deleted: RawPath[]): void {
  const staging = `.assay-apply-${process.pid}`;
  const staged = (name: string): Buffer => diskPath(root, `${staging}/${name}`);
  // Deletions come first, since a file may take the place of a folder that they empty.
  const ordered = [...replacements.filter(({ content }) => !content), ...replacements.filter(({ content }) => content)];
  const undo: (() => void)[] = [];

  function replace({ path, old, current, content }: Replacement, index: number): void {
    const target = diskPath(root, path);
    if (old && (!content || !current)) {
      renameSync(target, staged(`old-${index}`));
      undo.push(() => renameSync(staged(`old-${index}`), target));
    }
    if (!content) return;
    for (const folder of ancestorsOf(path).reverse()) {
      if (statOf(root, folder)) continue;
      mkdirSync(diskPath(root, folder));
      undo.push(() => rmdirSync(diskPath(root, folder)));
    }
    renameSync(staged(`new-${index}`), target);
    undo.push(() => {
      if (!current) return unlinkSync(target);
      write(staged(`old-${index}`), current, old);
      renameSync(staged(`old-${index}`), target);
    });
  }

  try {
    mkdirSync(diskPath(root, staging));
    writeFileSync(staged('.gitignore'), '*\n');
    for (const [index, { content, old }] of ordered.entries()) if (content) write(staged(`new-${index}`), content, old);
    for (const [index, replacement] of ordered.entries()) replace(replacement, index);
    for (const path of deleted) removeEmptyFolders(root, path);
  } catch (error) {
    // What is still staged may have taken the room that the old files need.
    for (const index of ordered.keys()) rmSync(staged(`new-${index}`), { force: true });
    for (const step of undo.reverse()) step();
    throw new Refusal(`The patch could not be written (${messageOf(error)}). Nothing was changed.`);
  } finally {
    rmSync(diskPath(root, staging), { recursive: true, force: true });
  }
}

/** Those above a deleted file. None is reached through a link. */
function removeEmptyFolders(root: string, path: RawPath): void {
  const folders = ancestorsOf(path);
  if (folders.some((folder) => statOf(root, folder)?.isDirectory() === false)) return;
  for (const folder of folders) attempt(() => rmdirSync(diskPath(root, folder)));
}

function write(target: Buffer, { mode, bytes }: NonNullable<Content>, old: Stats | undefined): void {
  if (mode === MODES.link) {
    symlinkSync(bytes, target);
    return;
  }
  const executable = mode === MODES.executable;
  writeFileSync(target, bytes, { mode: executable ? 0o777 : 0o666, flag: 'wx' });
  if (!old?.isFile()) return;
  // git knows only the executable bit, so the rest of the old file's permissions carry over.
  const others = old.mode & 0o666;
  const wasExecutable = Boolean(old.mode & 0o100);
  const executeBits = executable ? (others & 0o444) >> 2 : 0;
  chmodSync(target, wasExecutable === executable ? old.mode & 0o7777 : others | executeBits);
  if (process.getuid?.() === 0) chownSync(target, old.uid, old.gid);
}
