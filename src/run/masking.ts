// Secrets are masked where things enter the record. The prompt is derived from the record, so it has none either.

import type { Ledger } from '../record/ledger.ts';
import type { TreeId } from '../schema/evidence.ts';
import { LIMITS } from '../schema/limits.ts';
import type { Secrets } from '../secrets/masking.ts';
import { textOf } from '../util/text.ts';
import type { Workspace } from '../workspace/workspace.ts';

export const maskedLedger = (ledger: Ledger, secrets: Secrets): Ledger => ({
  ...ledger,
  append(event) {
    if (event.type === 'reply') secrets.noteModelText(textOf(event));
    return ledger.append(secrets.maskValue(event));
  },
  putBlob: (bytes) => ledger.putBlob(secrets.maskBytes(bytes)),
});

/** A secret that the agent wrote into a file is masked in the tree, and so in what is checked and in the patch. */
export function maskedWorkspace(workspace: Workspace, secrets: Secrets): Workspace & { maskedFiles(): string[] } {
  let masked: string[] = [];
  async function mask(tree: TreeId): Promise<TreeId> {
    const paths = (await workspace.changes(tree)).map(({ path }) => path);
    const [after, before] = await Promise.all(
      [tree, workspace.base].map((one) => workspace.read(one, paths, LIMITS.treeFileBytes)),
    );
    const replaced = new Map<string, Buffer>();
    for (const [at, path] of paths.entries()) {
      const bytes = after?.[at];
      const old = before?.[at];
      // What the person's own file held already is theirs to keep.
      if (!bytes || (old && secrets.maskBytes(old) !== old) || secrets.maskBytes(bytes) === bytes) continue;
      replaced.set(path, secrets.maskBytes(bytes));
    }
    masked = [...replaced.keys()];
    return replaced.size > 0 ? workspace.compose(tree, workspace.base, (path) => replaced.get(path) ?? false) : tree;
  }
  return {
    ...workspace,
    snapshot: () => (secrets.isEmpty ? workspace.snapshot() : workspace.snapshot().then(mask)),
    maskedFiles: () => masked,
  };
}
