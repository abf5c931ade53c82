// What the checkout's repositories track now. During a session the person may pull, switch branch or untrack a file.

import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { limiter } from '../../util/async.ts';
import { attempt } from '../../util/errors.ts';
import { once } from '../../util/once.ts';
import { fromList, type RawPath, toRaw, under } from '../files/raw-paths.ts';
import { type Git, line } from '../git/git.ts';

export class IndexedFiles {
  private readonly git: Git;
  private readonly root: string;
  private readonly repositories: string[];
  private paths?: Set<RawPath>;
  /** Tells one state of the indexes from another. */
  private stamp?: string;
  private readonly inTurn = limiter(1);

  constructor(git: Git, root: string, repositories: string[]) {
    this.git = git;
    this.root = root;
    this.repositories = repositories;
  }

  /** Nothing until the indexes have been read, or for a `.git`, which none lists. */
  has(path: RawPath): boolean | undefined {
    return path === '.git' || path.endsWith('/.git') ? undefined : this.paths?.has(path);
  }

  /** Says whether there was anything new. While git fails, the last answer stands. */
  refresh(): Promise<boolean> {
    return this.inTurn(() => this.readIfChanged().catch(() => false));
  }

  private async readIfChanged(): Promise<boolean> {
    const stats = (await this.indexes()).map((index) => attempt(() => statSync(index)));
    const stamp = stats.map((stat) => `${stat?.ino} ${stat?.ctimeMs}`).join();
    if (stamp === this.stamp) return false;
    const lists = this.repositories.map(async (folder) =>
      fromList(await this.ask(folder, ['ls-files', '-z'])).map((path) => under(toRaw(folder), path)),
    );
    this.paths = new Set((await Promise.all(lists)).flat());
    this.stamp = stamp;
    return true;
  }

  private readonly indexes = once(() =>
    Promise.all(
      this.repositories.map(async (folder) =>
        resolve(this.root, folder, line(await this.ask(folder, ['rev-parse', '--git-path', 'index']))),
      ),
    ),
  );

  private ask(folder: string, args: string[]): Promise<Buffer> {
    const cwd = join(this.root, folder);
    return this.git(args, { cwd, env: { GIT_CEILING_DIRECTORIES: dirname(cwd) } });
  }
}
