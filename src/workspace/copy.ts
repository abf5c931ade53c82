// A tree laid out as files, with modification times that make a build do just the work it would do in the checkout.
import { chmodSync, existsSync, mkdirSync, utimesSync } from 'node:fs';
import type { TreeId } from '../core/events.ts';
import { ancestorsOf } from '../core/paths.ts';
import type { Checkout } from './checkout.ts';
import { at, statOf } from './raw-paths.ts';
import type { Staging, Store } from './store.ts';
import { keepTimes } from './transfer.ts';

export async function layOut(store: Store, checkout: Checkout, tree: TreeId, staging: Staging): Promise<void> {
  const { folder } = staging;
  mkdirSync(folder, { recursive: true });
  const [differences, looseFolders] = await Promise.all([
    store.differences(checkout.tree, tree),
    checkout.looseFolders(),
    store.checkOut(tree, staging),
  ]);
  const touched = new Set(differences.flatMap(({ path }) => [path, ...ancestorsOf(path)]));

  for (const loose of looseFolders) {
    const isTaken = [loose, ...ancestorsOf(loose)].some((path) => statOf(folder, path)?.isDirectory() === false);
    if (!touched.has(loose) && !isTaken) mkdirSync(at(folder, loose), { recursive: true });
  }
  // With an old time a changed file is not rebuilt, and broken code passes. With a new one everything is.
  const { files, folders } = checkout.inventory;
  for (const [path, stat] of [...files, ...folders]) {
    if (!stat || stat.isSymbolicLink() || touched.has(path) || !existsSync(at(folder, path))) continue;
    keepTimes(at(folder, path), stat);
    // git knows two modes, and some programs refuse a key file that others can read.
    if (stat.isFile() && (stat.mode & 0o477) === 0o400) chmodSync(at(folder, path), stat.mode & 0o777);
  }
  for (const { path, after } of differences) {
    // Python compares whole seconds, so a change must not share its second with what it replaces.
    const earliest = Math.floor((files.get(path)?.mtimeMs ?? 0) / 1000) + 1;
    if (path.endsWith('.py') && after?.mode.startsWith('100') && earliest * 1000 > Date.now())
      utimesSync(at(folder, path), earliest, earliest);
  }
}
