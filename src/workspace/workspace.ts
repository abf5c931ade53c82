// One run's files: the agent's own copy, and a fresh one for each check.
import { join } from 'node:path';
import { SetupError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { Sandbox, SetupFailure, Workspace } from '../core/ports.ts';
import { formatBytes, headAndTail, listSome, plainText } from '../core/text.ts';
import { shown } from './raw-paths.ts';
import { installer, runSetup, type SetupOptions } from './setup.ts';
import { Sites } from './sites.ts';
import { snapshotFiles } from './snapshot.ts';
import { removeFolder } from './transfer.ts';

/** Runs `setup` if there is one. Everything else is put off until it is needed, so that the first request can leave. */
export async function openWorkspace(options: SetupOptions & { signal: AbortSignal }): Promise<Workspace> {
  const { store, checkout, scratch, setup, inPlace } = options;
  const sites = new Sites(options);
  const install = installer(options, sites);
  const seed = orThrow(await install(checkout.tree, options.signal));
  const agentFolder = join(scratch, 'agent');
  const leftOut = new Set(checkout.inventory.leftOut.map(shown));
  let agent: Promise<Sandbox> | undefined;
  let copies = 0;

  const sandbox = (): Promise<Sandbox> => {
    agent ??= inPlace ? sites.onCheckout(agentFolder) : sites.onCopy(checkout.tree, agentFolder, seed);
    return agent;
  };
  const quiet = async (): Promise<void> => (await agent?.catch(() => undefined))?.close();
  if (inPlace && setup.length > 0) {
    const failure = await runSetup(await sandbox(), setup, options.signal);
    if (failure) await quiet().then(() => orThrow(failure));
  }

  return {
    base: checkout.tree,
    sandbox,
    quiet,
    changes: (to) => store.changes(checkout.tree, to),
    patch: (to) => store.patch(checkout.tree, to),
    async snapshot() {
      // Until its sandbox has started, the agent has changed nothing, and its copy may be only half there.
      if (!(await agent?.catch(() => undefined))) return checkout.tree;
      const staging = {
        folder: inPlace ? checkout.root : join(agentFolder, 'files'),
        index: join(scratch, 'agent-index'),
      };
      const excludeFiles = (await sites.standIns()).find(({ at }) => at === '')?.excludeFiles ?? [];
      const snapshot = await snapshotFiles(store, checkout, staging, {
        excludeFiles,
        installed: seed && join(seed, 'files'),
      });
      for (const path of snapshot.leftOut) leftOut.add(path);
      return snapshot.tree;
    },
    async open(tree, signal) {
      const installed = await install(tree, signal);
      if (typeof installed === 'object') return installed;
      const folder = join(scratch, `check-${++copies}`);
      const fresh = await sites.onCopy(tree, folder, installed);
      return { ...fresh, close: () => fresh.close().then(() => removeFolder(folder)) };
    },
    caveats: () => [
      ...(leftOut.size > 0
        ? [
            `Unreadable or over ${formatBytes(LIMITS.treeFileBytes)}, so no change to them is in the patch: ${listSome([...leftOut])}.`,
          ]
        : []),
      ...(sites.sharesIgnoredFiles
        ? ["The ignored files were too large to copy, so the agent's changes to them could reach the checks."]
        : []),
    ],
    close: () => quiet().then(() => removeFolder(scratch)),
  };
}

function orThrow(installed: string | SetupFailure | undefined): string | undefined {
  if (typeof installed !== 'object') return installed;
  const output = headAndTail(plainText(installed.output.toString()).trim(), 3000);
  const remedy =
    'The sandbox has no network: install once outside assay, so that the packages are in their caches, and try again.';
  throw new SetupError(`The contract's ${installed.failure}:\n${output}\n${remedy}`);
}
