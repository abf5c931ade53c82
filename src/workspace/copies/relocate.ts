// Where a copy cannot be mounted at the checkout's path, its ignored files are made to name the copy: editable installs,
// build folders, a virtual environment's scripts, absolute links. Otherwise a check would test the checkout's code.

import { existsSync, readFileSync, readlinkSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { gather, matcher } from '../../ecosystems/lookup.ts';
import type { Relocation, Sandbox } from '../../sandbox/sandbox.ts';
import { isInside } from '../../util/paths.ts';
import { type PathMove, pathRewriter } from '../../util/relocate-paths.ts';
import { isPathClear, LONG_AGO } from '../files/plain-files.ts';
import { childPath, diskPath, fromRaw, type RawPath, statOf, toRaw } from '../files/raw-paths.ts';
import { keepTimes } from '../files/transfer.ts';
import { findReferences, type References } from './absolute-paths.ts';

/** In a copy's folder: the path at which it was made. What `setup` leaves is kept at another. */
const ORIGIN = 'origin';
const RELOCATIONS = gather(({ relocation }) => relocation);
const MARKERS = gather(({ relocation }) => relocation?.markers);
const isInPackage = matcher(({ relocation }) => relocation?.packaged);

export class Relocator {
  private readonly relocation: Relocation;
  /** By the folder that copies are made from, which is searched only once. */
  private readonly references = new Map<string, Promise<References>>();

  constructor(relocation: Relocation) {
    this.relocation = relocation;
  }

  /** `folder` has just been given a copy of what `setup` left in `seed`, or else of the `ignored` files. */
  async settle(folder: string, { seed, ignored }: { seed?: string; ignored: string }): Promise<void> {
    writeFileSync(join(folder, ORIGIN), folder);
    if (!seed) return relocate(join(folder, 'files'), '', await this.found(ignored, this.relocation.names));
    const origin = readFileSync(join(seed, ORIGIN), 'utf8');
    for (const part of ['files', 'state/home'].filter((name) => existsSync(join(seed, name))))
      relocate(folder, part, await this.found(join(seed, part), [origin]));
  }

  /** An environment or a build folder that nobody has ignored is part of the tree, so it is rewritten only for a check. */
  async settleUntracked(files: string, untracked: RawPath[]): Promise<void> {
    const { names, ripgrep } = this.relocation;
    const generated = untracked.filter((folder) =>
      MARKERS.map((sign) => childPath(folder, sign)).some((path) => statOf(files, path) && isPathClear(files, path)),
    );
    for (const part of generated.map(fromRaw))
      relocate(files, part, await findReferences(join(files, part), names, await ripgrep()));
  }

  /** The same sandbox, but a read or a command that names the checkout gets the copy. The agent's commands stay as it wrote them. */
  redirect(sandbox: Sandbox, { isAgents }: { isAgents?: boolean }): Sandbox {
    // assay may itself be installed in the checkout.
    const kept = [sandbox.hooks, sandbox.ripgrep, process.execPath].map((path): PathMove => [path, path]);
    const moved = pathRewriter([...kept, ...this.relocation.names.map((name): PathMove => [name, sandbox.root])]);
    return {
      ...sandbox,
      read: (path, mostBytes) => sandbox.read(isAbsolute(path) ? moved(path) : path, mostBytes),
      exec: (command, options) => sandbox.exec(isAgents ? command : moved(command), options),
    };
  }

  private found(source: string, names: string[]): Promise<References> {
    const found =
      this.references.get(source) ??
      this.relocation.ripgrep().then((ripgrep) => findReferences(source, names, ripgrep));
    this.references.set(source, found);
    return found;
  }
}

/** `copy` now stands for what had those names. The references were found in its `part`. */
function relocate(copy: string, part: string, { names, files, links }: References): void {
  const moved = pathRewriter(
    names.map((name) => [name, copy]),
    toRaw,
  );
  const folder = join(copy, part);
  for (const path of links.filter((link) => statOf(folder, link)?.isSymbolicLink())) {
    const written = readlinkSync(diskPath(folder, path), 'latin1');
    const leadsTo = (root: string): string => resolve(toRaw(join(root, part)), dirname(path), written);
    if (isInside(leadsTo(copy), toRaw(copy))) continue;
    // A relative link that leaves the copy must lead where it did, which may be back in.
    const target = moved(isAbsolute(written) ? written : leadsTo(names[0] as string));
    if (target === written) continue;
    rmSync(diskPath(folder, path));
    symlinkSync(Buffer.from(target, 'latin1'), diskPath(folder, path));
  }

  // A path such as /app is in many a package by chance.
  const isDistinctive = names.every((name) => name.lastIndexOf('/') > 0);
  const named = new Set(files);
  const exists = (path: RawPath): boolean => statOf(folder, path) !== undefined;
  for (const path of files) {
    const isPackaged = isInPackage(path);
    if (isPackaged && !isDistinctive) continue;
    // The path in such a file is mended as it is loaded, and compiling them all again is slow.
    const source = isPackaged ? RELOCATIONS.map(({ sourceOf }) => sourceOf?.(path)).find(Boolean) : undefined;
    if (source && !named.has(source)) continue;
    const stat = statOf(folder, path);
    if (!stat?.isFile()) continue;
    const file = diskPath(folder, path);
    if (RELOCATIONS.some(({ isRemade }) => isRemade?.(path, exists))) {
      rmSync(file);
      continue;
    }
    const bytes = readFileSync(file);
    if (bytes.includes(0)) {
      // A path that is compiled in cannot be rewritten, so the next build must make the file again.
      if (!isPackaged) utimesSync(file, LONG_AGO, LONG_AGO);
      continue;
    }
    // Replaced and not overwritten, as it may be read-only.
    rmSync(file);
    writeFileSync(file, moved(bytes.toString('latin1')), { encoding: 'latin1', mode: stat.mode });
    keepTimes(file, stat);
  }
}
