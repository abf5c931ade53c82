// A large file of the checkout is not copied into the store. In a tree a stub stands for it, and a sandbox gets it with the
// ignored files. So it can be changed or deleted like any other, and costs nothing until it is.

import { readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { Refusal } from '../../util/errors.ts';
import { formatBytes } from '../../util/units.ts';
import type { Checkout, Stamp, Stub } from '../checkout/checkout.ts';
import { isSameTime } from '../files/plain-files.ts';
import { diskPath, fromRaw, type RawPath, statOf } from '../files/raw-paths.ts';
import { trimmedOutput } from './git.ts';
import { type FileVersion, MODES, type Store } from './store.ts';
import { putObject } from './trees.ts';

const HEADING = 'assay: this stands for a large file, whose content is not here.';
const STUB = new RegExp(`^${HEADING}\\nbytes (\\d+)\\nmodified (-?[\\d.]+)\\n$`);
const MAX_STUB_BYTES = 200;

export const stubFor = ({ size, mtimeMs }: Stamp): Buffer =>
  Buffer.from(`${HEADING}\nbytes ${size}\nmodified ${mtimeMs.toFixed(3)}\n`);

export function readStub(bytes: Buffer | undefined): Stamp | undefined {
  const match = bytes && bytes.length <= MAX_STUB_BYTES ? STUB.exec(bytes.toString()) : null;
  return match ? { size: Number(match[1]), mtimeMs: Number(match[2]) } : undefined;
}

/** A copy's time can differ from its source's by the rounding of the call that set it. */
export const matchesStub = (stub: Stamp | undefined, stat: Stats | undefined): boolean =>
  Boolean(stub && stat?.isFile() && stub.size === stat.size && isSameTime(stub.mtimeMs, stat.mtimeMs));

export const modeOf = (stat: Stats): string => (stat.mode & 0o100 ? MODES.executable : MODES.file);

export const putStub = async (store: Store, stat: Stats): Promise<Stub> => ({
  mode: modeOf(stat),
  object: await putObject(store, stubFor(stat)),
  size: stat.size,
  mtimeMs: stat.mtimeMs,
});

/** The checkout's large files that a tree does not have, though the layer beneath its copy does. */
export async function largeFilesMissingFrom(store: Store, checkout: Checkout, tree: TreeId): Promise<RawPath[]> {
  const differences = checkout.large.size > 0 ? await store.differences(checkout.tree, tree) : [];
  return differences.flatMap(({ path, after }) => (!after && checkout.large.has(path) ? path : []));
}

/** A tree's stubs at the checkout's large files. With `anywhere`, also those where the checkout now has none. */
export async function stubsIn(
  store: Store,
  checkout: Pick<Checkout, 'tree' | 'large'>,
  tree: TreeId,
  { anywhere = false } = {},
): Promise<Map<RawPath, Stub>> {
  const stubs = new Map(checkout.large);
  if (stubs.size === 0 && !anywhere) return stubs;
  const differences = (await store.differences(checkout.tree, tree)).filter(
    ({ path }) => stubs.delete(path) || anywhere,
  );
  const sizes = await store.sizes(differences.flatMap(({ after }) => after?.object ?? []));
  const small = differences.flatMap(({ path, after }) =>
    after && (sizes.get(after.object) ?? Number.NaN) <= MAX_STUB_BYTES ? { path, after } : [],
  );
  const bytesOf = await store.read(small.map(({ after }) => after));
  for (const { path, after } of small) {
    const stamp = readStub(bytesOf(after));
    if (stamp) stubs.set(path, { ...after, ...stamp });
  }
  return stubs;
}

/** Whether the checkout has a stub at this path, and the file behind it is this version. */
export async function isStubOf(
  store: Store,
  checkout: Checkout,
  path: RawPath,
  version?: FileVersion,
): Promise<boolean> {
  if (!version || checkout.large.get(path)?.mode !== version.mode) return false;
  const object = await store.run(['hash-object', '--no-filters', '--', join(checkout.root, fromRaw(path))]);
  return trimmedOutput(object) === version.object;
}

/** The checkout's own file, if these bytes are its stub and it is small enough to hold. */
export function unstubbed(root: string, path: RawPath, bytes: Buffer): Buffer {
  const stub = readStub(bytes);
  const isAvailable = stub && stub.size <= LIMITS.changedFileBytes && matchesStub(stub, statOf(root, path));
  return isAvailable ? readFileSync(diskPath(root, path)) : bytes;
}

/** A stub must never be written in its file's place. */
export function refuseStub(path: RawPath, bytes: Buffer | undefined): void {
  const stub = readStub(bytes);
  if (stub)
    throw new Refusal(
      `${fromRaw(path)} has ${formatBytes(stub.size)}, too much for the record to hold. Have git ignore it, and run again. Nothing was changed.`,
    );
}
