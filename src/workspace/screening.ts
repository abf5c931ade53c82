// Keeps the files that hold credentials out of the checkout's trees, and finds those among its ignored files.
import { LIMITS } from '../core/limits.ts';
import { once } from '../core/once.ts';
import { ancestorsOf } from '../core/paths.ts';
import type { Git } from './git.ts';
import type { Inventory } from './inventory.ts';
import { type RawPath, toRaw, under } from './raw-paths.ts';
import { type Tracked, UntrackedFiles } from './untracked.ts';
import { Withheld } from './withheld.ts';

export interface Screened {
  untracked: UntrackedFiles;
  withheld: Withheld;
  /** Those that no rule ignores. */
  withheldFromTree: RawPath[];
  /** Takes them out of an inventory of the checkout, and gives them. */
  screen(inventory: Inventory): Promise<RawPath[]>;
  /** Only a sandbox needs this. */
  searchIgnored(): Promise<void>;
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
  const tracked = trackedIn(survey, others);
  const untracked = new UntrackedFiles(inventory.root, tracked);
  const withheld = new Withheld(inventory.root, git, tracked, calls);

  async function screen({ files }: Inventory): Promise<RawPath[]> {
    const isOutside = untracked.outsideDependencies();
    // A tracked link may lead to an untracked file.
    const suspects = [...files].filter(([path, stat]) => !tracked.hasFile(path) || stat.isSymbolicLink());
    await withheld.examine(suspects.filter(([path]) => isOutside(path)));
    return withheld.paths().filter((path) => files.delete(path));
  }

  async function searchIgnored(): Promise<void> {
    const { files, unwatched } = untracked.list([...ignored].filter(untracked.outsideDependencies()));
    await withheld.examine(files.concat(unwatched));
  }

  const withheldFromTree = await screen(inventory);
  for (const path of withheldFromTree) ignored.add(path);
  return { untracked, withheld, withheldFromTree, screen, searchIgnored };
}

function trackedIn({ inventory: { files, folders }, repositories }: Survey, others: Set<RawPath>): Tracked {
  const dotGits = new Set(repositories.map((folder) => under(toRaw(folder), '.git')));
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
