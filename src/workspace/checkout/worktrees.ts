// Recognises another worktree of the same repository inside the checkout.
import { readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { attempt } from '../../util/errors.ts';
import { childPath, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';

/** Whether a folder is another worktree of the repository at `root`, and so no part of this one. */
export function isOtherWorktree(root: string, folder: RawPath): boolean {
  if (!statOf(root, childPath(folder, '.git'))?.isFile()) return false;
  const common = commonDirOf(join(root, fromRaw(folder)));
  return common !== undefined && common === commonDirOf(root);
}

/** Read from the files, since git must not be run in a folder that the agent may have made. */
function commonDirOf(worktree: string): string | undefined {
  const follow = (folder: string, file: string): string | undefined =>
    statOf(folder, file)?.isFile()
      ? attempt(() => resolve(folder, readFileSync(join(folder, file), 'utf8').replace(/^gitdir: |\r?\n$/g, '')))
      : undefined;
  const gitDir = follow(worktree, '.git') ?? join(worktree, '.git');
  return attempt(() => realpathSync(follow(gitDir, 'commondir') ?? gitDir));
}
