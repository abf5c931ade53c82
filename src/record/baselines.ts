// Baselines, kept for later runs on the same tree and environment. A cache: losing it costs only time.

import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { attempt } from '../util/errors.ts';

/** Results on starting trees, kept between runs. Putting nothing drops one. */
export interface Baselines {
  get<T>(key: string): T | undefined;
  put(key: string, value: unknown): void;
}

/** The key cannot cover all of a machine, nor the date. */
export const BASELINE_TTL_MS = 24 * 3600_000;

export function baselineCache(folder: string, version: string): Baselines {
  const fileOf = (key: string): string =>
    join(folder, createHash('sha256').update(`${version} ${process.version} ${key}`).digest('hex'));
  return {
    get: (key) =>
      attempt(() =>
        Date.now() - statSync(fileOf(key)).mtimeMs < BASELINE_TTL_MS
          ? deserialize(readFileSync(fileOf(key)))
          : undefined,
      ),
    put(key, value) {
      if (value === undefined) return rmSync(fileOf(key), { force: true });
      attempt(() => {
        mkdirSync(folder, { recursive: true });
        writeFileSync(`${fileOf(key)}.${process.pid}`, serialize(value));
        renameSync(`${fileOf(key)}.${process.pid}`, fileOf(key));
      });
    },
  };
}
