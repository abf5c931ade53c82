// Makes sandboxes for one run: a copy of a tree, over the checkout's ignored files and whatever `setup` installed.
import { existsSync, readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../core/events.ts';
import { LIMITS } from '../core/limits.ts';
import type { Sandbox, SandboxHost, Site } from '../core/ports.ts';
import type { Checkout } from './checkout.ts';
import { layOut } from './copy.ts';
import { ancestorsOf, shown, statOf, toRaw } from './raw-paths.ts';
import { makeStandIn } from './stand-in.ts';
import type { Store } from './store.ts';
import { isEnvFile, transfer } from './transfer.ts';

export interface SiteOptions {
  store: Store;
  checkout: Checkout;
  host: SandboxHost;
  /** This run's own folder. */
  scratch: string;
  env: Record<string, string>;
  inPlace: boolean;
}

export const once = <T>(make: () => T): (() => T) => {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
};

export class Sites {
  private readonly options: SiteOptions;
  /** Set when working in place and the ignored files were too large to copy. */
  sharesIgnoredFiles = false;

  constructor(options: SiteOptions) {
    this.options = options;
  }

  readonly standIns = once(() => {
    const { store, checkout, scratch } = this.options;
    return Promise.all(
      checkout.repositories.map((at, index) =>
        makeStandIn(store.git, checkout.root, at, join(scratch, `git-${index}`)),
      ),
    );
  });

  /** The ignored files as they were at the start. Nothing writes to this folder. */
  private readonly ignoredLayer = once(async () => {
    const { checkout, scratch, inPlace } = this.options;
    const layer = join(scratch, 'ignored');
    let copied = 0;
    const mayLink = (stat: Stats): boolean => {
      // In place, the agent's writes would pass through a hard link to the checks.
      copied += stat.size;
      if (inPlace && copied <= LIMITS.ignoredCopyBytes) return false;
      this.sharesIgnoredFiles = inPlace;
      // An overlay cannot change a file whose owner or group its namespace does not know.
      return stat.uid === process.getuid?.() && stat.gid === process.getgid?.();
    };
    await transfer(checkout.root, layer, checkout.ignored, { mayLink, skip: isEnvFile });
    return layer;
  });

  /** `folder` takes the copy in `files`, and the sandbox's own things in `state`. `seed` is such a folder, after `setup`. */
  async onCopy(tree: TreeId, folder: string, seed?: string): Promise<Sandbox> {
    const { store, checkout, host } = this.options;
    const [files, state] = [join(folder, 'files'), join(folder, 'state')];
    const layers = async (): Promise<string[]> => [...(seed ? [join(seed, 'files')] : []), await this.ignoredLayer()];
    // Without overlays, what `setup` left already includes the ignored files.
    const beneath = host.overlays ? undefined : (await layers())[0];
    const [, lowers] = await Promise.all([
      layOut(store, checkout, tree, { folder: files, index: join(folder, 'index') }, beneath),
      host.overlays ? layers() : [],
      this.standIns(),
    ]);
    const seededHome = seed && join(seed, 'state/home');
    if (!host.overlays && seededHome && existsSync(seededHome))
      await transfer(seededHome, join(state, 'home'), readdirSync(seededHome, 'latin1'));
    return this.open({ files, state, layers: lowers, hidden: [], seed: seed && join(seed, 'state') });
  }

  async onCheckout(folder: string): Promise<Sandbox> {
    const { root, ignored } = this.options.checkout;
    await this.ignoredLayer();
    const hidden = [...ignored]
      .filter((path) => isEnvFile(path, statOf(root, path)) && statOf(root, path)?.isFile())
      .map(shown);
    return this.open({ files: root, state: join(folder, 'state'), layers: [], hidden });
  }

  private async open(site: Omit<Site, 'repository' | 'git' | 'env'>): Promise<Sandbox> {
    const { host, checkout, env } = this.options;
    // A nested repository that the change removed, or replaced with a link, gets no stand-in.
    const isFolder = (path: string): boolean => statOf(site.files, toRaw(path))?.isDirectory() ?? false;
    const git = (await this.standIns()).filter(({ at }) => [at, ...ancestorsOf(at)].every(isFolder));
    return host.open({ ...site, repository: checkout.root, git, env });
  }
}
