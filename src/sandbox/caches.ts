// The package managers' caches. A sandbox reads the person's own, and keeps its writes to itself.

import { existsSync, statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { attempt } from '../util/errors.ts';
import { isInside } from '../util/paths.ts';
import type { Surroundings } from './exposure.ts';

export interface Cache {
  path: string;
  /** Still of use when it cannot be written to. */
  readable: boolean;
}

const pnpmStore = (userHome: string): string => join(userHome, '.local/share/pnpm/store');

/** pnpm passes over a store on another mount unless it is named. npm warns of the variable, so only pnpm's projects get it. */
export function cacheVariables({ userHome, repository }: Surroundings): Record<string, string> {
  const store = pnpmStore(userHome);
  const isUsed = existsSync(store) && existsSync(join(repository, 'pnpm-lock.yaml'));
  return isUsed ? { npm_config_store_dir: store, pnpm_config_store_dir: store } : {};
}

export function packageCaches({ env, userHome, repository, own }: Surroundings): Cache[] {
  const home = (path: string): string => join(userHome, path);
  const cache = (name: string): string => join(env.XDG_CACHE_HOME ?? home('.cache'), name);
  const cargo = env.CARGO_HOME ?? home('.cargo');
  // Java takes the home from the user database, and not from HOME.
  const javaHome = attempt(() => userInfo().homedir) ?? userHome;
  const gradle = env.GRADLE_USER_HOME ?? join(javaHome, '.gradle');
  const stores = [
    ...[
      join(cargo, 'registry'),
      join(cargo, 'git'),
      join(javaHome, '.m2/repository'),
      home('.m2/repository'),
      home('.m2/wrapper'),
      home('.julia/packages'),
    ],
    ...[
      env.GOMODCACHE ?? join(env.GOPATH?.split(':')[0] || home('go'), 'pkg/mod'),
      env.COREPACK_HOME ?? cache('node/corepack'),
    ],
  ];
  // After a pip install, pyenv rewrites its shims, and fails the install if it cannot.
  const shims = (env.PATH ?? '').split(':').filter((folder) => folder.endsWith('/shims'));
  const others = [
    ...shims,
    ...[
      join(env.npm_config_cache ?? home('.npm'), '_cacache'),
      pnpmStore(userHome),
      cache('pnpm'),
      env.YARN_CACHE_FOLDER ?? cache('yarn'),
      '/usr/local/share/.cache/yarn',
      home('.yarn/berry/cache'),
    ],
    ...[
      home('.bun/install/cache'),
      env.PIP_CACHE_DIR ?? cache('pip'),
      env.UV_CACHE_DIR ?? cache('uv'),
      env.GOCACHE ?? cache('go-build'),
    ],
    ...[join(gradle, 'caches'), join(gradle, 'wrapper'), cache('ccache')],
  ];
  const usable = (path: string): boolean =>
    isAbsolute(path) &&
    Boolean(attempt(() => statSync(path, { throwIfNoEntry: false })?.isDirectory())) &&
    !isInside(path, repository) &&
    ![userHome, repository, ...own].some((kept) => isInside(kept, path));
  return [...new Set([...stores, ...others])].filter(usable).map((path) => ({ path, readable: stores.includes(path) }));
}
