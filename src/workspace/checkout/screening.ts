// Keeps the files that hold credentials out of the checkout's trees, and finds those among its ignored files.

import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { LIMITS } from '../../schema/limits.ts';
import { limiter } from '../../util/async.ts';
import { attempt } from '../../util/errors.ts';
import { once } from '../../util/once.ts';
import { ancestorsOf } from '../../util/paths.ts';
import { childPath, fromNulList, type RawPath, toRaw } from '../files/raw-paths.ts';
import { type Git, trimmedOutput } from '../git/git.ts';
import { type Tracked, UntrackedFiles } from '../untracked/listing.ts';
import { Withheld } from '../untracked/withheld.ts';
import type { Inventory } from './inventory.ts';

export interface Screened {
  untracked: UntrackedFiles;
  withheld: Withheld;
  /** Those that no rule ignores. */
  withheldFromTree: RawPath[];
  /** In place: takes in what the person has added to git, or taken out of it. */
  followIndex(): Promise<void>;
  /** Takes them out of an inventory of the checkout, and gives them. */
  screen(inventory: Inventory): Promise<RawPath[]>;
  /** Only a sandbox needs this. */
  searchIgnored(): Promise<void>;
  /** The same, unless that has been done. */
  ensureSearched(): Promise<void>;
}

interface Survey {
  inventory: Inventory;
  ignored: Set<RawPath>;
  repositories: string[];
}

/** Moves the survey's files with credentials from its inventory to what is ignored. `others` are those that git does not track. */
export async function screenCheckout(
  git: Git,
  survey: Survey,
  others: Set<RawPath>,
  calls: string[],
): Promise<Screened> {
  const { inventory, ignored } = survey;
  const atStart = trackedIn(survey, others);
  const indexed = new IndexedFiles(git, inventory.root, survey.repositories);
  const isStillTracked = (path: RawPath): boolean => atStart.hasFile(path) && indexed.has(path) !== false;
  // One that git has gained is not withheld, but may be in no tree, and so is still watched.
  const tracked = { ...atStart, hasFile: (path: RawPath): boolean => indexed.has(path) ?? atStart.hasFile(path) };
  const untracked = new UntrackedFiles(inventory.root, { ...atStart, hasFile: isStillTracked });
  const withheld = new Withheld(inventory.root, git, tracked, calls);

  async function followIndex(): Promise<void> {
    if (await indexed.refresh()) untracked.forgetFolders();
  }

  async function takeOutWithheld({ files }: Inventory): Promise<RawPath[]> {
    const isOutside = untracked.outsideDependencies();
    // A tracked link may lead to an untracked file.
    const suspects = [...files].filter(([path, stat]) => !tracked.hasFile(path) || stat.isSymbolicLink());
    await withheld.examine(suspects.filter(([path]) => isOutside(path)));
    return withheld.paths().filter((path) => files.delete(path));
  }

  let isSearched = false;
  async function searchIgnored(): Promise<void> {
    const { files, unwatched } = untracked.listBelow([...ignored].filter(untracked.outsideDependencies()));
    await withheld.examine(files.concat(unwatched));
    isSearched = true;
  }
  const ensureSearched = async (): Promise<void> => (isSearched ? undefined : searchIgnored());

  const screen = (files: Inventory): Promise<RawPath[]> => followIndex().then(() => takeOutWithheld(files));
  const withheldFromTree = await takeOutWithheld(inventory);
  for (const path of withheldFromTree) ignored.add(path);
  return { untracked, withheld, withheldFromTree, followIndex, screen, searchIgnored, ensureSearched };
}

function trackedIn({ inventory: { files, folders }, repositories }: Survey, others: Set<RawPath>): Tracked {
  const dotGits = new Set(repositories.map((folder) => childPath(toRaw(folder), '.git')));
  const isTracked = (path: RawPath): boolean =>
    !others.has(path) && (files.get(path)?.size ?? Number.POSITIVE_INFINITY) <= LIMITS.treeFileBytes;
  const trackedFolders = once(() =>
    others.size === 0 ? folders : new Set([...files.keys()].filter(isTracked).flatMap(ancestorsOf)),
  );
  return {
    hasFile: (path) => isTracked(path) || dotGits.has(path),
    hasFolder: (path) => trackedFolders().has(path),
  };
}

/** What the checkout's repositories track now. During a session the person may pull, switch branch or untrack a file. */
class IndexedFiles {
  private readonly git: Git;
  private readonly root: string;
  private readonly repositories: string[];
  private paths?: Set<RawPath>;
  /** Tells one state of the indexes from another. */
  private stamp?: string;
  private readonly enqueue = limiter(1);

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
    return this.enqueue(() => this.readIfChanged().catch(() => false));
  }

  private async readIfChanged(): Promise<boolean> {
    const stats = (await this.indexes()).map((index) => attempt(() => statSync(index)));
    const stamp = stats.map((stat) => `${stat?.ino} ${stat?.ctimeMs}`).join();
    if (stamp === this.stamp) return false;
    const lists = this.repositories.map(async (folder) =>
      fromNulList(await this.gitIn(folder, ['ls-files', '-z'])).map((path) => childPath(toRaw(folder), path)),
    );
    this.paths = new Set((await Promise.all(lists)).flat());
    this.stamp = stamp;
    return true;
  }

  private readonly indexes = once(() =>
    Promise.all(
      this.repositories.map(async (folder) =>
        resolve(this.root, folder, trimmedOutput(await this.gitIn(folder, ['rev-parse', '--git-path', 'index']))),
      ),
    ),
  );

  private gitIn(folder: string, args: string[]): Promise<Buffer> {
    const cwd = join(this.root, folder);
    return this.git(args, { cwd, env: { GIT_CEILING_DIRECTORIES: dirname(cwd) } });
  }
}
