// Held-out files and references are copied into the store at the start, so that no later change to them counts.

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { BYTECODE_FOLDERS } from '../ecosystems/lookup.ts';
import type { Check } from '../schema/contract.ts';
import { LIMITS } from '../schema/limits.ts';
import { SetupError } from '../util/errors.ts';
import { isInside } from '../util/paths.ts';
import { formatBytes } from '../util/units.ts';
import { Inventory } from './checkout/inventory.ts';
import { fromNulList } from './files/raw-paths.ts';
import type { Store } from './git/store.ts';
import { putObject } from './git/trees.ts';

interface LockOptions {
  store: Store;
  repository: string;
  scratch: string;
  /** Where to read a file from. */
  sourceOf(path: string): string;
  notify(text: string): void;
}

export const lockChecks = (checks: Check[], options: LockOptions): Promise<Check[]> =>
  Promise.all(
    checks.map(async (check, position) => {
      const { hidden, expect, locked } = check;
      if (locked) return check;
      const heldOut = hidden && (await lockFolder(hidden, `held-out-${position}`, options));
      const reference = expect?.file && (await lockReference(expect.file, check.name, options));
      return heldOut || reference ? { ...check, locked: { heldOut, ...reference } } : check;
    }),
  );

async function lockFolder(path: string, name: string, { store, repository, scratch }: LockOptions): Promise<string> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new SetupError(`There is no folder ${path} of held-out files. \`hidden\` is relative to the contract file.`);
  const folder = realpathSync(path);
  if (isInside(folder, repository) || isInside(repository, folder))
    throw new SetupError(
      `The held-out folder ${path} must lie outside the repository, and not hold it: the agent can read all of the repository. Move it.`,
    );
  const staging = { folder, index: join(scratch, name) };
  const inventory = new Inventory(folder);
  const excluded = BYTECODE_FOLDERS.map((bytecode) => `--exclude=${bytecode}`);
  inventory.add(fromNulList(await store.run(['ls-files', '-z', '-o', ...excluded], staging)));
  if (inventory.files.size === 0)
    throw new SetupError(`The held-out folder ${path} has no files. Put the check's tests there.`);
  return store.writeTree(staging, Promise.resolve(inventory));
}

async function lockReference(
  path: string,
  check: string,
  { store, repository, sourceOf, notify }: LockOptions,
): Promise<{ reference: string; referencePath?: string }> {
  const source = sourceOf(path);
  if (!existsSync(source) || !statSync(source).isFile())
    throw new SetupError(`There is no reference file ${path}. \`expect.file\` is relative to the contract file.`);
  if (statSync(source).size > LIMITS.toolFileBytes)
    throw new SetupError(
      `The reference ${path} is over the limit of ${formatBytes(LIMITS.toolFileBytes)}. Compare a sample or a summary.`,
    );
  const bytes = readFileSync(source);
  if (!bytes.toString().trim()) notify(`The reference ${path} is empty, so the check ${check} cannot run.`);
  return {
    reference: await putObject(store, bytes),
    referencePath: isInside(path, repository) ? relative(repository, path) : undefined,
  };
}
