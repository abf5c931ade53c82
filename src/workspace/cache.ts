// Folders that are dear to make, and that later runs can use again.
import { existsSync, mkdirSync, readdirSync, renameSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeFolder } from './transfer.ts';

const KEPT_RESULTS = 3;
const IN_USE_MS = 24 * 3600_000;

export function reuse(result: string): boolean {
  if (!existsSync(result)) return false;
  utimesSync(result, new Date(), new Date());
  return true;
}

/** Moves a finished result to where later runs find it, and drops old ones that no run can still be using. */
export async function keep(made: string, result: string): Promise<void> {
  const cache = dirname(result);
  mkdirSync(cache, { recursive: true });
  try {
    renameSync(made, result);
  } catch (error) {
    if (!existsSync(result)) throw error; // otherwise another run got there first
  }
  const newestFirst = readdirSync(cache)
    .map((name) => ({ folder: join(cache, name), used: statSync(join(cache, name)).mtimeMs }))
    .sort((a, b) => b.used - a.used);
  for (const { folder, used } of newestFirst.slice(KEPT_RESULTS))
    if (Date.now() - used > IN_USE_MS) await removeFolder(folder);
}
