// Finds how this machine can mount a sandbox, by trying. Version numbers are not trusted to say.

import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { mergeAllow } from '../../schema/access.ts';
import { attempt, SetupError } from '../../util/errors.ts';
import { hostPath } from '../../util/paths.ts';
import { oneLine, shellQuote } from '../../util/text.ts';
import type { HostOptions } from '../backend.ts';
import type { SandboxSpec } from '../sandbox.ts';
import { bwrapCommand } from './bwrap-command.ts';
import { type Plan, type Strategy, sandboxMounts } from './mounts.ts';
import { remedy, WITHOUT } from './remedy.ts';

export async function firstThatWorks(common: Omit<Plan, 'strategy'>, folder: string): Promise<Strategy> {
  let complaint = '';
  for (const strategy of ['overlay', 'unshare', 'copy'] as const) {
    const failure = await probe({ ...common, strategy }, folder);
    if (failure === undefined) return strategy;
    complaint = failure;
  }
  throw new SetupError(`The sandbox cannot start here: ${complaint}\n${remedy(common.bwrap, complaint)}\n${WITHOUT}`);
}

/** What last worked is not tried again on the same boot, by the same user in the same namespaces, with the same programs. */
export function lastProbe(
  bwrap: string,
  { probeMemo, env, userHome, own }: HostOptions,
): { strategy?: Strategy; keep(strategy?: Strategy): void } {
  const circumstances = attempt(() =>
    JSON.stringify([
      readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'),
      ['user', 'mnt'].map((kind) => readlinkSync(`/proc/self/ns/${kind}`)),
      [process.getuid?.(), process.execPath, bwrap, statSync(bwrap).ctimeMs, env.PATH, userHome, own],
    ]),
  );
  if (!probeMemo || !circumstances) return { keep() {} };
  const kept = attempt(() => readFileSync(probeMemo, 'utf8'));
  return {
    // Copying is a last resort, which may have been a passing fault's.
    strategy: (['overlay', 'unshare'] as const).find((strategy) => kept === `${strategy} ${circumstances}`),
    keep: (strategy) =>
      attempt(() => {
        mkdirSync(dirname(probeMemo), { recursive: true, mode: 0o700 });
        writeFileSync(probeMemo, `${strategy} ${circumstances}`);
      }),
  };
}

/** Starts the real set of mounts on a tiny repository, and changes a lower folder as a build would. */
function probe(plan: Plan, folder: string): Promise<string | undefined> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const state = mkdtempSync(join(folder, `${plan.strategy}-`));
  const [files, lower] = [join(state, 'files'), join(state, 'lower')];
  mkdirSync(files);
  mkdirSync(join(lower, 'out'), { recursive: true });
  writeFileSync(join(lower, 'out', 'old'), '');
  const site: SandboxSpec = {
    repository: plan.repository,
    files,
    layers: plan.strategy === 'copy' ? [] : [lower],
    git: [],
    hidden: [],
    frozen: [],
    state,
    env: {},
    allow: mergeAllow(),
  };
  const out = shellQuote(join(plan.repository, 'out'));
  const script = `PATH=/usr/bin:/bin:$PATH; rm -rf ${out} && mkdir ${out} && test -x ${shellQuote(process.execPath)}`;
  const [program = '', ...args] = [...bwrapCommand(plan, sandboxMounts(plan, site), state), '/bin/sh', '-c', script];
  return new Promise((resolve) => {
    execFile(
      program,
      args,
      { env: { PATH: hostPath(plan.env, plan.repository) }, timeout: 30_000 },
      (error, _, stderr) =>
        resolve(error ? oneLine(stderr) || `bwrap ended with ${error.code ?? error.signal} and no message` : undefined),
    );
  });
}
