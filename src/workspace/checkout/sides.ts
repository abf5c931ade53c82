// One side of a change under `verify`, a commit or the working tree, as what turns the checkout's own tree into it.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, SetupError } from '../../util/errors.ts';
import { ancestorsOf, isInside } from '../../util/paths.ts';
import { childPath, fromRaw, type RawPath, statOf, toRaw } from '../files/raw-paths.ts';
import { trimmedOutput } from '../git/git.ts';
import { type FileVersion, MODES, type Store } from '../git/store.ts';
import { readListing } from '../git/trees.ts';
import type { Checkout } from './checkout.ts';
import { type Converter, openConverter } from './conversions.ts';
import { type IndexEntry, readIndex } from './index-entries.ts';

export interface Side {
  entries: [RawPath, FileVersion | undefined][];
  /** Of the repository and of each submodule that is initialised, by folder. */
  commits: Map<string, string>;
  /** What git tracks and the tree lacks: files outside a sparse checkout, and submodules that are not initialised. */
  sparse: Map<RawPath, FileVersion>;
  submodules: Map<RawPath, FileVersion>;
  /** Git LFS files whose content could not be had. */
  unfetched: RawPath[];
}

interface SideOptions {
  /** Also write out the files that a sparse checkout leaves out. */
  isWhole: boolean;
  /** Files that were copied into a submodule that is not initialised are the same on both sides. */
  keepsCopied: boolean;
}

interface Repository extends Converter {
  index: Map<RawPath, IndexEntry>;
  hasModes: boolean;
  isSparse: boolean;
}

const emptySide = (): Side => ({
  entries: [],
  commits: new Map(),
  sparse: new Map(),
  submodules: new Map(),
  unfetched: [],
});

export class SideReader {
  private readonly store: Store;
  private readonly checkout: Checkout;
  private readonly scratch: string;
  /** The checkout's own tree. */
  private readonly present: Map<RawPath, FileVersion>;
  private readonly repositories = new Map<RawPath, Promise<Repository>>();

  constructor(store: Store, checkout: Checkout, scratch: string, present: Map<RawPath, FileVersion>) {
    this.store = store;
    this.checkout = checkout;
    this.scratch = scratch;
    this.present = present;
  }

  async ofCommit(commit: string, options: SideOptions): Promise<Side> {
    const side = emptySide();
    await this.addCommit(side, '', commit, options);
    return side;
  }

  /** For what is not checked out, the index decides. */
  async ofWorkingTree({ isWhole }: SideOptions): Promise<Side> {
    const side = emptySide();
    for (const folder of this.checkout.repositories.map(toRaw)) {
      const repository = await this.repositoryAt(folder);
      const absent: RawPath[] = [];
      for (const [name, entry] of repository.index) {
        const path = childPath(folder, name);
        const isOutside = repository.isSparse && entry.isSparse && !statOf(this.checkout.root, path);
        if (entry.mode === MODES.submodule) {
          const isThere = isOutside || statOf(this.checkout.root, path)?.isDirectory();
          if (isThere && !this.isInitialised(path)) side.submodules.set(path, entry);
        } else if (isOutside && isWhole) absent.push(name);
        else if (isOutside) side.sparse.set(path, entry);
      }
      const { versions } = await repository.checkOut(absent, repository.index, new Map());
      for (const [name, version] of versions) side.entries.push([childPath(folder, name), version]);
    }
    return side;
  }

  /** Content decides, and not the index, which can be told to look away. */
  private async addCommit(side: Side, folder: RawPath, commit: string, options: SideOptions): Promise<void> {
    const repository = await this.repositoryAt(folder);
    const { index, hasModes, isSparse } = repository;
    const listing = readListing(await repository.git(['ls-tree', '-r', '-z', commit]));
    side.commits.set(fromRaw(folder), commit);
    const isSame = (present: FileVersion | undefined, wanted: FileVersion | undefined): boolean =>
      present?.object === wanted?.object && (present?.mode === wanted?.mode || !hasModes);

    const modules: RawPath[] = [];
    const mayDiffer: RawPath[] = [];
    const missing: RawPath[] = [];
    for (const [name, version] of listing) {
      const path = childPath(folder, name);
      const present = this.present.get(path);
      if (version.mode === MODES.submodule) modules.push(name);
      else if (present) {
        if (!isSame(present, version)) mayDiffer.push(name);
      } else if (isSparse && index.get(name)?.isSparse && !options.isWhole) side.sparse.set(path, version);
      else if (!this.checkout.inventory.unreadable.includes(path)) missing.push(name);
    }
    const blobs = await repository.blobsOf(mayDiffer, listing);
    const differing = mayDiffer.filter((name) => !isSame(blobs.get(name), listing.get(name)));
    const { versions, unfetched } = await repository.checkOut([...differing, ...missing], listing, blobs);

    const mayBeCopied = (name: RawPath): boolean => options.keepsCopied && index.get(name)?.mode === MODES.submodule;
    const spared = new Set(modules.filter((name) => this.isInitialised(childPath(folder, name)) || mayBeCopied(name)));
    for (const path of this.present.keys()) {
      const name = folder ? path.slice(folder.length + 1) : path;
      if ((folder && !isInside(path, folder)) || (listing.get(name)?.mode ?? MODES.submodule) !== MODES.submodule)
        continue;
      if (!ancestorsOf(name).some((ancestor) => spared.has(ancestor))) side.entries.push([path, undefined]);
    }
    for (const [name, version] of versions) side.entries.push([childPath(folder, name), version]);
    for (const name of unfetched) side.unfetched.push(childPath(folder, name));

    for (const name of modules) {
      const path = childPath(folder, name);
      const version = listing.get(name) as FileVersion;
      if (!this.isInitialised(path)) side.submodules.set(path, version);
      else
        await this.addCommit(side, path, version.object, options).catch((error) => {
          if (side.commits.has(fromRaw(path))) throw error;
          throw new SetupError(
            `The submodule ${fromRaw(path)} lacks the commit ${version.object}. Run \`git fetch\` in it.\n${messageOf(error)}`,
          );
        });
    }
  }

  private isInitialised(path: RawPath): boolean {
    return existsSync(join(this.checkout.root, fromRaw(path), '.git'));
  }

  private repositoryAt(folder: RawPath): Promise<Repository> {
    const repository = this.repositories.get(folder) ?? this.openRepository(join(this.checkout.root, fromRaw(folder)));
    this.repositories.set(folder, repository);
    return repository;
  }

  private async openRepository(cwd: string): Promise<Repository> {
    const isSet = async (name: string, byDefault: boolean): Promise<boolean> =>
      trimmedOutput(await this.store.git(['config', '--bool', `--default=${byDefault}`, name], { cwd })) === 'true';
    const [converter, index, hasModes, isSparse] = await Promise.all([
      openConverter(this.store, cwd, this.scratch),
      readIndex((args) => this.store.git(args, { cwd })),
      isSet('core.filemode', true),
      isSet('core.sparseCheckout', false),
    ]);
    return { ...converter, index, hasModes, isSparse };
  }
}
