// Folders of the person's machine that several ecosystems build on.

import { userInfo } from 'node:os';
import { join } from 'node:path';
import { attempt } from '../util/errors.ts';
import type { Host } from './ecosystem.ts';

export const cacheFolder = ({ env, userHome }: Host, name: string): string =>
  join(env.XDG_CACHE_HOME ?? join(userHome, '.cache'), name);

/** Some runtimes take the home from the user database, and not from HOME. */
export const accountHome = ({ userHome }: Pick<Host, 'userHome'>): string =>
  attempt(() => userInfo().homedir) ?? userHome;
