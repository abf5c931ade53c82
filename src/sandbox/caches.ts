// The package managers' caches. A sandbox reads the person's own, and keeps its writes to itself.
import { statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { attempt } from '../core/errors.ts';
import { isInside } from '../core/paths.ts';
import type { Surroundings } from './exposure.ts';

export interface Cache {
  path: string;
  /** Still of use when it cannot be written to. */
  readable: boolean;
}

export function packageCaches({ env, userHome, repository, own }: Surroundings): Cache[] {
  const home = (path: string): string => join(userHome, path);
  const cache = (name: string): string => join(env.XDG_CACHE_HOME ?? home('.cache'), name);
  const cargo = env.CARGO_HOME ?? home('.cargo');
  const gradle = env.GRADLE_USER_HOME ?? home('.gradle');
  const stores = [
    ...[
      join(cargo, 'registry'),
      join(cargo, 'git'),
      home('.m2/repository'),
      home('.m2/wrapper'),
      home('.julia/packages'),
    ],
    ...[
      env.GOMODCACHE ?? join(env.GOPATH?.split(':')[0] || home('go'), 'pkg/mod'),
      env.COREPACK_HOME ?? cache('node/corepack'),
    ],
  ];
  const others = [
    ...[
      join(env.npm_config_cache ?? home('.npm'), '_cacache'),
      home('.local/share/pnpm/store'),
      cache('yarn'),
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
