// A home for a sandbox that cannot mount one. Links in it lead to the toolchains and stores that the sandbox may read, so that
// version managers and package managers find them where they look.

import { isAbsolute, join } from 'node:path';
import { accountHome } from '../../ecosystems/host.ts';
import { gather } from '../../ecosystems/lookup.ts';
import { isInside } from '../../util/paths.ts';
import type { Surroundings } from '../exposure.ts';
import type { Links } from '../links.ts';
import type { SandboxSpec } from '../sandbox.ts';

/** Name folders that tools write to, which the person's own must not be. */
const CACHE_VARIABLES = gather(({ variables }) => variables?.caches);

export function privateHome(
  { env, userHome, repository }: Surroundings,
  spec: SandboxSpec,
  readable: string[],
): { folder: string; links: Links; variables: Record<string, string> } {
  const folder = join(spec.state, 'home');
  const homes = [userHome, accountHome({ userHome })].filter((home) => home !== '/');
  const inHome = (path: string): string => {
    const home = homes.find((candidate) => isInside(path, candidate));
    return home ? join(folder, path.slice(home.length)) : join(folder, '.elsewhere', path);
  };
  const isUsable = (path: string): boolean =>
    !isAbsolute(path) || [repository, ...spec.allow.write].some((granted) => isInside(path, granted));
  const moved = CACHE_VARIABLES.flatMap((name) => {
    const paths = env[name]?.split(':') ?? [];
    return paths.every(isUsable) ? [] : [{ name, paths }];
  });
  const mirrored = [...homes, ...moved.flatMap(({ paths }) => paths)];
  return {
    folder,
    links: readable.filter((path) => mirrored.some((top) => isInside(path, top))).map((path) => [inHome(path), path]),
    variables: {
      ...Object.fromEntries(moved.map(({ name, paths }) => [name, paths.map(inHome).join(':')])),
      HOME: folder,
    },
  };
}
