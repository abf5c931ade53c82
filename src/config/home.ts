// The person's home, and assay's.

import { existsSync, realpathSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { attempt } from '../util/errors.ts';

/** The folder of assay's home that holds compiled code. */
export const COMPILED = 'compiled';

export const namedHomeOf = (env: NodeJS.ProcessEnv): string =>
  resolve(env.HOME || attempt(() => userInfo().homedir) || '/');

export const xdgFolder = (env: NodeJS.ProcessEnv, variable: string, fallback: string): string =>
  join(
    isAbsolute(env[variable] ?? '') ? (env[variable] as string) : join(realPath(namedHomeOf(env)), fallback),
    'assay',
  );

export const assayHome = (env: NodeJS.ProcessEnv): string =>
  realPath(env.ASSAY_HOME || xdgFolder(env, 'XDG_STATE_HOME', '.local/state'));

export const scratchHome = (env: NodeJS.ProcessEnv): string =>
  realPath(env.ASSAY_SCRATCH || join(assayHome(env), 'scratch'));

/** Resolves links in the part of the path that exists. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  if (absolute.length > 4096) return absolute; // no system opens so long a path
  return existsSync(absolute) ? realpathSync.native(absolute) : join(realPath(dirname(absolute)), basename(absolute));
}
