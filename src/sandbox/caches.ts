// The package managers' caches. A sandbox reads the person's own, and keeps its writes to itself.

import { statSync } from 'node:fs';
import { hostFiles, hostPaths } from '../ecosystems/lookup.ts';
import { attempt } from '../util/errors.ts';
import { isInside } from '../util/paths.ts';
import type { HostContext } from './exposure.ts';

export interface Cache {
  path: string;
  /** Still of use when it cannot be written to. */
  readable: boolean;
}

export const cacheVariables = (host: HostContext): Record<string, string> =>
  Object.assign({}, ...hostFiles(host).map(({ cacheSettings }) => cacheSettings));

export function packageCaches(host: HostContext): Cache[] {
  const { userHome, repository, assayFolders } = host;
  const stores = hostPaths(host, 'stores');
  const others = hostPaths(host, 'caches');
  const usable = (path: string): boolean =>
    Boolean(attempt(() => statSync(path, { throwIfNoEntry: false })?.isDirectory())) &&
    !isInside(path, repository) &&
    ![userHome, repository, ...assayFolders].some((kept) => isInside(kept, path));
  return [...new Set([...stores, ...others])].filter(usable).map((path) => ({ path, readable: stores.includes(path) }));
}
