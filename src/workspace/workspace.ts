// One run's files: the agent's own copy, and a fresh one for each check.

import { mkdirSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { attempt, messageOf, SetupError } from '../core/errors.ts';
import type { TreeId } from '../core/events.ts';
import { runInTurn } from '../core/exec.ts';
import { LIMITS } from '../core/limits.ts';
import type { Sandbox, SetupFailure, Workspace } from '../core/ports.ts';
import { formatBytes, headAndTail, listSome, plainText } from '../core/text.ts';
import { shown, toRaw } from './raw-paths.ts';
import { installer, type SetupOptions } from './setup.ts';
import { Sites } from './sites.ts';
import { snapshotFiles } from './snapshot.ts';
import { removeFolder } from './transfer.ts';
import { treeReader } from './trees.ts';

/** Runs `setup` if there is one. Everything else is put off until it is needed, so that the first request can leave. */
export async function openWorkspace(options: SetupOptions): Promise<Workspace> {
  const { store, checkout, scratch, contract, inPlace, signal, base = checkout.tree, head = checkout.tree } = options;
  const sites = new Sites(options);
  const install = installer(options, sites);
  const seed = orThrow(await install(base, signal));
  const agentFolder = join(scratch, 'agent');
  const files = inPlace ? checkout.root : join(agentFolder, 'files');
  /** What the file tools wrote, from the root. */
  const written = new Set<string>();
  let omitted = { large: checkout.inventory.leftOut.map(shown), ignored: [] as string[] };
  let unsaved = false;
  let agent: Promise<Sandbox> | undefined;
  let copies = 0;

  const noteWrites = (inner: Sandbox): Sandbox => ({
    ...inner,
    async write(path, bytes) {
      await inner.write(path, bytes);
      written.add(relative(inner.root, resolve(inner.root, path)));
    },
  });
  const sandbox = (): Promise<Sandbox> => {
    agent ??= (inPlace ? sites.onCheckout(agentFolder) : sites.onCopy(checkout.tree, agentFolder, { seed })).then(
      noteWrites,
    );
    return agent;
  };
  const quiet = async (): Promise<void> => (await agent?.catch(() => undefined))?.close();

  async function snapshot(): Promise<TreeId> {
    // Until its sandbox has started, the agent has changed nothing, and its copy may be only half there.
    const started = await agent?.catch(() => undefined);
    if (!started) return head;
    const excludeFiles = (await sites.standIns()).find(({ at }) => at === '')?.excludeFiles ?? [];
    const indexFolder = join(agentFolder, 'staging');
    mkdirSync(indexFolder, { recursive: true });
    // A process of the agent's could swap a folder for a link while git reads, and so have it read the person's home.
    const staging = {
      folder: files,
      index: join(indexFolder, 'index'),
      reader: started.confine?.([store.dir, indexFolder]),
    };
    const { tree, inventory } = await snapshotFiles(store, checkout, staging, {
      excludeFiles,
      installed: seed && join(seed, 'files'),
    });
    const present = [...written].flatMap(
      (path) => attempt(() => relative(files, realpathSync(join(files, path)))) ?? [],
    );
    omitted = {
      large: [...new Set([...checkout.inventory.leftOut, ...inventory.leftOut])].map(shown),
      ignored: present.filter((path) => !path.startsWith('../') && !inventory.files.has(toRaw(path))),
    };
    return tree;
  }

  if (inPlace && contract.setup.length > 0) {
    const failure = await runInTurn(await sandbox(), 'setup', contract.setup, signal);
    if (failure) await quiet().then(() => orThrow(failure));
  }
  return {
    ...treeReader(store, scratch),
    base,
    environment: sites.environment,
    folder: files,
    sandbox,
    quiet,
    changes: (to) => store.changes(base, to),
    patch: (to) => store.patch(base, to),
    async snapshot() {
      unsaved = true;
      const tree = await snapshot().catch((error) => {
        throw new Error(`the agent's files could not be saved, and are kept in ${files}: ${messageOf(error)}`);
      });
      unsaved = false;
      return tree;
    },
    async open(tree, { signal, plain }) {
      const installed = await install(tree, signal);
      if (typeof installed === 'object') return installed;
      const folder = join(scratch, `check-${++copies}`);
      const fresh = await sites.onCopy(tree, folder, { seed: installed, plain });
      return { ...fresh, close: () => fresh.close().then(() => removeFolder(folder)) };
    },
    omissions() {
      const naming = (paths: string[], what: string): string[] =>
        paths.length > 0 ? [`${what}, so not in the patch: ${listSome(paths)}.`] : [];
      return [
        ...naming(omitted.ignored, 'Written by the model, but ignored by git or made by setup'),
        ...naming(omitted.large, `Unreadable or over ${formatBytes(LIMITS.treeFileBytes)}`),
      ];
    },
    caveats: () => sites.caveats(),
    async close() {
      await quiet();
      if (!unsaved) await removeFolder(scratch);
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
