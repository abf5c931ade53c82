// The checkout as a tester gets it. Its tree is given apart, and nothing else here may tell of the change.

import { readdirSync, readFileSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { BYTECODE_FOLDERS, isDependencyFolder, matcher } from '../../ecosystems/lookup.ts';
import { attempt } from '../../util/errors.ts';
import { ancestorsOf, parentOf, stemOf } from '../../util/paths.ts';
import { diskPath, fromRaw, type RawPath } from '../files/raw-paths.ts';
import { isToolsOwn, kindOfFolder, mayBePackages } from '../untracked/regenerable.ts';
import type { Checkout } from './checkout.ts';

/** The files of a change that the checkout has, or has had built. `content` is missing for one that is gone. */
export type ChangeInCheckout = { path: string; content?: Buffer }[];

const isVersionStamp = matcher(({ ignored }) => ignored?.versionStamp);

/** There is no `change` where that is made in a private copy, and so has left no trace in the checkout. */
export function blindCheckout(checkout: Checkout, change?: ChangeInCheckout): Checkout {
  // Any branch, the stash or the index may hold the change.
  const withoutGit: Checkout = { ...checkout, hidesGit: true };
  if (!change) return withoutGit;
  // A virtual environment may ignore itself from within, and is then listed by its parts.
  const isOfPackages = (path: RawPath): boolean =>
    [path, ...ancestorsOf(path)].some((at) => holdsPackages(checkout.root, at));
  const isLent = (path: RawPath): boolean => isOfPackages(path) || isVersionStamp(path) || checkout.large.has(path);
  return {
    ...withoutGit,
    ignored: new Set([...checkout.ignored].filter(isLent)),
    isLeftOut: (path, stat) => isToolsCache(path, stat) || isInstalledFrom(change, checkout.root, path, stat),
    hidesTimes: true,
    shared: undefined,
  };
}

/** By its name, or else by what is in it. */
function holdsPackages(root: string, path: RawPath): boolean {
  if (mayBePackages(path) || isDependencyFolder(path)) return mayBePackages(path);
  const names = attempt(() => readdirSync(diskPath(root, path), 'latin1')) ?? [];
  return kindOfFolder(path, names, []) === 'dependencies';
}

const isToolsCache = (path: RawPath, stat: Stats): boolean =>
  stat.isDirectory() && isDependencyFolder(parentOf(path)) && isToolsOwn(path);

/** The project may itself be installed among its packages, as a copy of the change or of an earlier state of it. */
function isInstalledFrom(change: ChangeInCheckout, root: string, path: RawPath, stat: Stats): boolean {
  if (!stat.isFile() || stat.size === 0) return false;
  if (BYTECODE_FOLDERS.includes(basename(parentOf(path))))
    return change.some((changed) => stemOf(changed.path) === stemOf(fromRaw(path)));
  const folder = ancestorsOf(path).find(isDependencyFolder);
  const installedAs = folder && `/${fromRaw(path.slice(folder.length + 1))}`;
  if (installedAs && change.some((changed) => `/${changed.path}`.endsWith(installedAs))) return true;
  return change.some(
    ({ content }) => content?.length === stat.size && attempt(() => readFileSync(diskPath(root, path)).equals(content)),
  );
}
