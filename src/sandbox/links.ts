// The links by which the person reaches their home and the repository. Build folders and editable installs name those paths.

import { lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../util/errors.ts';
import { isInside } from '../util/paths.ts';
import type { HostContext } from './exposure.ts';

/** Where each link lies, and the real folder that it leads to. Outermost first. */
export type Links = [link: string, target: string][];

export function linksToRepository({ env, userHome, repository }: HostContext): Links {
  const links = new Map<string, string>();
  const isHere = env.PWD?.startsWith('/') && isInside(attempt(() => realpathSync(env.PWD as string)) ?? '', repository);
  for (const path of isHere ? [userHome, env.PWD as string] : [userHome]) {
    let real = '/';
    for (const name of path.split('/')) {
      const next = join(real, name);
      real = attempt(() => lstatSync(next).isSymbolicLink() && realpathSync(next)) || next;
      if (real !== next && !isInside(next, repository)) links.set(next, real);
    }
  }
  return [...links];
}

/** Nothing is mounted through a link, so a mount goes where the link leads. */
export const resolveLinks = (links: Links, path: string): string =>
  links.reduce(
    (resolved, [link, target]) => (isInside(resolved, link) ? join(target, resolved.slice(link.length)) : resolved),
    path,
  );
