// The agent's large files. A snapshot has the stub of one that is as it was, and the content of one that is not.

import { rmSync, type Stats } from 'node:fs';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { once } from '../../util/once.ts';
import { ancestorsOf } from '../../util/paths.ts';
import type { Checkout, Stub } from '../checkout/checkout.ts';
import { Inventory } from '../checkout/inventory.ts';
import { copyPlain, isPathClear, startsWithContentOf } from '../files/plain-files.ts';
import { diskPath, type RawPath, statOf } from '../files/raw-paths.ts';
import type { FileVersion, Store } from '../git/store.ts';
import { matchesStub, modeOf, putStub, stubsIn } from '../git/stubs.ts';
import { absentInside } from './in-sandbox.ts';

interface LargeFileOptions {
  store: Store;
  checkout: Checkout;
  base: TreeId;
  /** The agent's files. */
  folder: string;
  /** How it got the starting tree's large files. */
  given: 'in place' | 'beneath' | 'copied';
  /** The folder that has those as they were. */
  layer(): Promise<string>;
}

interface ClassifiedFiles {
  /** To be read like any other file. */
  stored: Map<RawPath, Stats>;
  stubs: Map<RawPath, FileVersion>;
}

export class LargeFiles {
  /** In the latest snapshot: changed, and too large even to be stored. These have a stub with nothing behind it. */
  oversized: RawPath[] = [];
  /** The agent's sandbox, while it runs. */
  sandbox?: Sandbox;
  private readonly options: LargeFileOptions;
  private readonly compared = new Map<string, boolean>();
  /** Those beneath an overlay that the agent no longer sees. */
  private removed = new Set<RawPath>();

  constructor(options: LargeFileOptions) {
    this.options = options;
  }

  /** The starting tree's. The checkout may have moved on since. */
  readonly stubs = once(() => {
    const { store, checkout, base } = this.options;
    return stubsIn(store, checkout, base, { anywhere: base !== checkout.tree });
  });

  /** `found` are the other large files that a snapshot came upon. */
  async classify(found: Map<RawPath, Stats>): Promise<ClassifiedFiles> {
    const { store, folder } = this.options;
    const stubs = await this.stubs();
    const now = new Inventory(folder);
    now.add([...stubs.keys()]);
    const classified: ClassifiedFiles = { stored: now.files, stubs: new Map() };
    const oversized: RawPath[] = [];
    for (const [path, stat] of new Map([...found, ...now.large])) {
      const stub = stubs.get(path);
      if (stub && (await this.isAsItWas(path, stat, stub))) classified.stubs.set(path, stub);
      else if (stat.size <= LIMITS.changedFileBytes) classified.stored.set(path, stat);
      else {
        classified.stubs.set(path, await putStub(store, stat));
        oversized.push(path);
      }
    }
    await this.lookForRemovals();
    for (const [path, stub] of stubs) {
      if (classified.stored.has(path) || classified.stubs.has(path)) continue;
      if (now.unreadable.includes(path) || !(await this.wasDeleted(path))) classified.stubs.set(path, stub);
    }
    this.oversized = oversized;
    return classified;
  }

  /** Must be called before the sandbox ends. */
  async lookForRemovals(): Promise<void> {
    const paths = this.options.given === 'beneath' ? [...(await this.stubs()).keys()] : [];
    if (this.sandbox && paths.length > 0) this.removed = (await absentInside(this.sandbox, paths)) ?? this.removed;
  }

  /** Puts these files into the agent's folder as they were at the start. Its sandbox must have ended. */
  async putBack(paths: RawPath[]): Promise<void> {
    const { folder, layer } = this.options;
    const stubs = await this.stubs();
    for (const path of paths.filter((path) => stubs.has(path))) {
      const stat = statOf(await layer(), path);
      if (!stat) continue;
      const obstacle = ancestorsOf(path).findLast((above) => statOf(folder, above)?.isDirectory() === false);
      if (obstacle) rmSync(diskPath(folder, obstacle));
      await copyPlain(diskPath(await layer(), path), stat, folder, path);
    }
  }

  /** Likewise, for those that no index has, and so git would leave. */
  dropOversized(): void {
    const { folder } = this.options;
    for (const path of this.oversized) if (isPathClear(folder, path)) rmSync(diskPath(folder, path), { force: true });
  }

  /** A time can be set back, so the content decides wherever there is a copy to hold it against. */
  private async isAsItWas(path: RawPath, stat: Stats, stub: Stub): Promise<boolean> {
    if (stat.size !== stub.size || modeOf(stat) !== stub.mode) return false;
    const layer = await this.options.layer();
    const original = statOf(layer, path);
    if (!matchesStub(stub, original) || original?.ino === stat.ino) return matchesStub(stub, stat);
    const key = `${path}\0${stat.ino} ${stat.mtimeMs} ${stat.ctimeMs}`;
    if (!this.compared.has(key)) this.compared.set(key, await startsWithContentOf(this.options.folder, layer, path));
    return this.compared.get(key) === true;
  }

  /** For a file that the agent's folder lacks. One that it was never given, it cannot have deleted. */
  private async wasDeleted(path: RawPath): Promise<boolean> {
    const { given, layer } = this.options;
    if (given === 'in place') return true;
    return Boolean(statOf(await layer(), path)) && (given === 'copied' || this.removed.has(path));
  }
}
