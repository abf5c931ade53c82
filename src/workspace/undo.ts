// In place, the person may be editing too. So what the agent does is watched call by call, and only that is ever undone.

import type { TreeDelta } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import { once } from '../util/once.ts';
import { applyToCheckout } from './apply/checkout.ts';
import type { Inventory } from './checkout/inventory.ts';
import { type RawPath, statOf } from './files/raw-paths.ts';
import { mergeTrees } from './git/merge.ts';
import type { FileVersion, Store } from './git/store.ts';
import { withEntries } from './git/trees.ts';
import type { Workspace } from './workspace.ts';

interface InPlaceFiles {
  store: Store;
  root: string;
  scratch: string;
  /** With no secret masked, as these trees are written back to the person's files. */
  snapshot(): Promise<TreeId>;
  files(): Inventory['files'];
  /** Large files, of which a tree may have only a stub. The backup restores those. */
  stubbed(): Set<RawPath>;
}

export async function watchChanges({
  store,
  root,
  scratch,
  snapshot,
  files,
  stubbed,
}: InPlaceFiles): ReturnType<Workspace['watch']> {
  const began = Date.now();
  const before = await snapshot();
  const known = files();
  const large = stubbed();
  return async () => {
    const to = await snapshot();
    const inodes = once(() => new Set([...known.values()].map(({ ino }) => ino)));
    // A file also comes or goes in a tree when it stops or starts being ignored, by a new rule or a move. Undoing that must not delete it.
    const entries = (await store.differences(before, to)).flatMap(
      ({ path, before, after }): [RawPath, FileVersion | undefined][] => {
        if (large.has(path)) return [[path, after]];
        const stat = statOf(root, path);
        if (!stat || stat.isDirectory() || (before && after)) return [];
        const isOld = after
          ? (stat.birthtimeMs || stat.mtimeMs) < began && !inodes().has(stat.ino)
          : stat.ctimeMs < began;
        return isOld ? [[path, after]] : [];
      },
    );
    return { from: await withEntries(store, scratch, before, entries), to };
  };
}

/** Newest first. A file in which other edits clash with the undoing is left whole. */
export async function undoChanges(
  { store, root, scratch, snapshot }: InPlaceFiles,
  deltas: TreeDelta[],
): ReturnType<Workspace['undo']> {
  const now = await snapshot();
  const kept = new Set<string>();
  for (;;) {
    const spared = [...kept];
    let tree = now;
    for (const { from, to } of coalesce(deltas).reverse()) {
      const merged = await mergeTrees(store, scratch, tree, { from: to, to: from }, spared);
      for (const path of merged.clashes) kept.add(path);
      tree = merged.tree;
    }
    if (kept.size > spared.length) continue;
    const { written: undone } = await applyToCheckout(store, root, now, tree);
    return { delta: { from: now, to: tree }, undone, kept: spared, patch: await store.patch(tree, now) };
  }
}

/** Deltas with nothing between them are one. */
function coalesce(deltas: TreeDelta[]): TreeDelta[] {
  const joined: TreeDelta[] = [];
  for (const { from, to } of deltas)
    joined.push({ from: joined.at(-1)?.to === from ? (joined.pop() as TreeDelta).from : from, to });
  return joined;
}
