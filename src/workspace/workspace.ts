// One run's files: the agent's own copy, and a fresh one for each check.
import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, SetupError } from '../core/errors.ts';
import { runInTurn } from '../core/exec.ts';
import { KB } from '../core/limits.ts';
import type { SetupFailure, Workspace } from '../core/ports.ts';
import { headAndTail, plainText } from '../core/text.ts';
import { ownCopy } from './own-copy.ts';
import { installer, type SetupOptions } from './setup.ts';
import { Sites } from './sites.ts';
import { removeFolder } from './transfer.ts';
import { treeReader } from './trees.ts';

const LEAST_FREE_BYTES = 128 * KB;

/** Runs `setup` if there is one. Everything else is put off until it is needed, so that the first request can leave. */
export async function openWorkspace(options: SetupOptions): Promise<Workspace> {
  const { store, checkout, scratch, contract, inPlace, isResumed, signal, base = checkout.tree } = options;
  const sites = new Sites(options);
  const install = installer(options, sites);
  const own = ownCopy(options, sites, orThrow(await install(base, signal)));
  let copies = 0;

  if (inPlace && contract.setup.length > 0 && !isResumed) {
    const failure = await runInTurn(await own.sandbox(), 'setup', contract.setup, signal);
    if (failure) await own.quiet().then(() => orThrow(failure));
  }
  return {
    ...treeReader(store, scratch),
    ...own,
    base,
    environment: sites.environment,
    changes: (to, from = base) => store.changes(from, to),
    patch: (to, from = base) => store.patch(from, to),
    async open(tree, { signal, plain }) {
      const installed = await install(tree, signal);
      if (typeof installed === 'object') return installed;
      const folder = join(scratch, `check-${++copies}`);
      const fresh = await sites.onCopy(tree, folder, { seed: installed, plain });
      return { ...fresh, close: () => fresh.close().then(() => removeFolder(folder)) };
    },
    caveats: () => sites.caveats(),
    assertRoom() {
      for (const folder of inPlace ? [scratch, checkout.root] : [scratch]) {
        const disk = attempt(() => statfsSync(folder));
        // Some blocks are kept back for root, and some file systems count none at all.
        const free = disk?.blocks && disk.bsize * (process.getuid?.() === 0 ? disk.bfree : disk.bavail);
        if (disk?.blocks && (free as number) < LEAST_FREE_BYTES)
          throw new Error(`the disk that holds ${folder} is full. Free some space.`);
      }
    },
  };
}

function orThrow(installed: string | SetupFailure | undefined): string | undefined {
  if (typeof installed !== 'object') return installed;
  const output = headAndTail(plainText(installed.output.toString()).trim(), 3000);
  const remedy =
    'The sandbox has no network: install once outside assay, so that the packages are in their caches, and try again.';
  throw new SetupError(`The contract's ${installed.failure}:\n${output}\n${remedy}`);
}
