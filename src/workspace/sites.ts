// Makes sandboxes for one run: a copy of a tree, over the checkout's ignored files and whatever `setup` installed.

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Allow, joined } from '../core/access.ts';
import type { Contract } from '../core/contract.ts';
import type { TreeId } from '../core/events.ts';
import { once } from '../core/once.ts';
import { ancestorsOf } from '../core/paths.ts';
import type { Sandbox, SandboxHost, Site } from '../core/ports.ts';
import { type Checkout, ignoredAmong } from './checkout.ts';
import { layOut } from './copy.ts';
import { type IgnoredLayer, makeIgnoredLayer } from './ignored.ts';
import { shown, statOf, toRaw } from './raw-paths.ts';
import { layOutOver } from './shared-tree.ts';
import { makeStandIn } from './stand-in.ts';
import type { Store } from './store.ts';
import { transfer } from './transfer.ts';

export interface SiteOptions {
  store: Store;
  checkout: Checkout;
  /** Where the two ends of a change are given. Otherwise it runs from the checkout to the agent's files. */
  base?: TreeId;
  head?: TreeId;
  origin?: TreeId;
  host: SandboxHost;
  /** This run's own folder. */
  scratch: string;
  contract: Pick<Contract, 'env' | 'protect' | 'setup' | 'allow' | 'services'>;
  inPlace: boolean;
  isResumed?: boolean;
  /** Ends any copying that is under way. */
  signal: AbortSignal;
}

export interface CopyOptions {
  allow: Allow;
  /** Leave out the contract's variables. */
  bare?: boolean;
  /** A folder that `onCopy` was given, after `setup` ran in it. */
  seed?: string;
  /** Copy the ignored files in, even where an overlay could supply them. */
  plain?: boolean;
  /** Nothing reads its files from outside, so most of them may come from a shared layer. */
  isThrowaway?: boolean;
  /** The folder holds the copy already. */
  isLaidOut?: boolean;
}

export class Sites {
  private readonly options: SiteOptions;
  private ignored?: IgnoredLayer;
  /** What every sandbox but the agent's may reach. */
  allow: Allow;

  constructor(options: SiteOptions) {
    this.options = options;
    this.allow = joined(options.contract.allow);
  }

  readonly standIns = once(() => {
    const { store, checkout, scratch } = this.options;
    return Promise.all(
      checkout.repositories.map((at, index) =>
        makeStandIn(store.git, checkout.root, at, join(scratch, `git-${index}`)),
      ),
    );
  });

  readonly ignoredLayer = once(async () => {
    const { checkout, scratch, inPlace, signal } = this.options;
    // In place the agent can change the originals, so this copy is kept with its files for a resume.
    this.ignored = await makeIgnoredLayer(
      checkout,
      join(scratch, inPlace ? 'agent/ignored' : 'ignored'),
      inPlace,
      signal,
    );
    return this.ignored;
  });

  readonly environment = once(async () => {
    const { host, contract } = this.options;
    return JSON.stringify([
      host.kind,
      host.environment(),
      contract.env,
      contract.setup,
      contract.services,
      (await this.ignoredLayer()).fingerprint,
    ]);
  });

  caveats(): string[] {
    return this.ignored?.caveats() ?? [];
  }

  /** `folder` takes the copy in `files`, and the sandbox's own things in `state`. */
  async onCopy(
    tree: TreeId,
    folder: string,
    { seed, plain, isLaidOut, isThrowaway, allow, bare }: CopyOptions,
  ): Promise<Sandbox> {
    const { store, checkout, host, signal } = this.options;
    const [files, state] = [join(folder, 'files'), join(folder, 'state')];
    const copyIn = (from: string, to: string): Promise<void> =>
      transfer(from, to, existsSync(from) ? readdirSync(from, 'latin1') : [], { signal });
    await this.ignored?.settle();
    const [ignored] = await Promise.all([this.ignoredLayer(), this.standIns()]);
    const layers = [...(seed ? [join(seed, 'files')] : []), ignored.folder];

    // Without overlays, what `setup` left already includes the ignored files. With them, only an overlay can read it.
    const overlaid = host.overlays && (seed !== undefined || !plain);
    if (!isLaidOut) {
      if (!overlaid) await copyIn(layers[0] as string, files);
      if (!overlaid && seed) await copyIn(join(seed, 'state/home'), join(state, 'home'));
      const staging = { folder: files, index: join(folder, 'index'), beneath: layers };
      const shared = overlaid && isThrowaway && !plain ? await checkout.shared?.() : undefined;
      const isOver = shared && (await layOutOver(store, checkout, shared, tree, staging));
      if (isOver) layers.unshift(shared.folder);
      else await layOut(store, checkout, tree, staging);
    }
    return this.open({
      files,
      state,
      layers: overlaid ? layers : [],
      hidden: [],
      frozen: [],
      seed: seed && join(seed, 'state'),
      allow,
      env: bare ? {} : this.options.contract.env,
    });
  }

  async onCheckout(folder: string, allow: Allow): Promise<Sandbox> {
    const { checkout, contract } = this.options;
    // Both are read from the checkout, so they must be taken before the agent can change it.
    const [{ secrets }] = await Promise.all([this.ignoredLayer(), checkout.looseFolders()]);
    const hidden = secrets.filter((path) => statOf(checkout.root, path)?.isFile()).map(shown);
    // No diff would show a change to an ignored file, so its protection has to be a mount.
    const frozen = ignoredAmong(checkout, contract.protect).filter((path) => !hidden.includes(path));
    return this.open({
      files: checkout.root,
      state: join(folder, 'state'),
      layers: [],
      hidden,
      frozen,
      allow,
      env: contract.env,
    });
  }

  private async open(site: Omit<Site, 'repository' | 'git'>): Promise<Sandbox> {
    const { host, checkout } = this.options;
    // A nested repository that the change removed, or replaced with a link, gets no stand-in.
    const isFolder = (path: string): boolean => statOf(site.files, toRaw(path))?.isDirectory() ?? false;
    const git = (await this.standIns()).filter(({ at }) => [at, ...ancestorsOf(at)].every(isFolder));
    return host.open({ ...site, repository: checkout.root, git });
  }
}
