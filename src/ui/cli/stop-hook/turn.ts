// What the stop hook remembers of a Claude Code session, from a prompt to the stop that ends its turn.

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import type { Places } from '../../../config/places.ts';
import { attempt } from '../../../util/errors.ts';
import { hostPath } from '../../../util/paths.ts';

/** What the hook remembers of a Claude Code session, from a prompt to the stop that ends its turn. */
const Turn = v.object({
  /** HEAD when it began. What the agent commits after that is part of the change. */
  base: v.optional(v.string()),
  /** The stamp of the files when it began, or at its last block. */
  files: v.optional(v.string()),
  blocks: v.number(),
  /** Until a stop is let through. An interrupted turn has no stop, so it runs on into the next. */
  isOpen: v.boolean(),
});
export type Turn = v.InferOutput<typeof Turn>;

const fileOf = ({ claudeTurns }: Places, session: string): string =>
  join(claudeTurns, `${session.replace(/[^\w-]/g, '_').slice(0, 100)}.json`);

export function readTurn(places: Places, session: string): Turn | undefined {
  const { version, ...turn } = attempt(() => JSON.parse(readFileSync(fileOf(places, session), 'utf8'))) ?? {};
  return version === 1 && v.is(Turn, turn) ? turn : undefined;
}

export function saveTurn(places: Places, session: string, turn: Turn): void {
  mkdirSync(dirname(fileOf(places, session)), { recursive: true, mode: 0o700 });
  writeFileSync(fileOf(places, session), `${JSON.stringify({ version: 1, ...turn })}\n`);
}

/** A turn that would begin now. It lacks what git cannot say, and `verify` then names the fault. */
export function turnFromNow({ repository }: Places, env: NodeJS.ProcessEnv): Turn {
  const git = (cwd: string, ...args: string[]): string =>
    execFileSync('git', ['-c', 'core.fsmonitor=false', ...args], {
      cwd,
      env: { PATH: hostPath(env, repository), HOME: env.HOME },
      encoding: 'latin1',
      maxBuffer: Number.POSITIVE_INFINITY,
      stdio: 'pipe',
    });
  // The time of last change cannot be set back, and a commit does not move it.
  const stamps = (folder: string): string[] =>
    git(folder, 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
      .split('\0')
      .flatMap((name) => {
        const path = Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, 'latin1')]);
        const stat = name ? attempt(() => lstatSync(path)) : undefined;
        if (stat?.isDirectory()) return existsSync(`${path}/.git`) ? stamps(String(path)) : [];
        return stat ? `${path} ${stat.size} ${stat.ctimeMs}` : [];
      });
  return {
    base: attempt(() => git(repository, 'rev-parse', '--verify', 'HEAD').trim()),
    files: attempt(() => createHash('sha256').update(stamps(repository).sort().join('\0')).digest('hex')),
    blocks: 0,
    isOpen: true,
  };
}
