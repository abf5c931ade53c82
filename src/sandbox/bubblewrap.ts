// The Linux back end. It tries what this machine can do instead of trusting version numbers.

import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { joined } from '../core/access.ts';
import { SetupError } from '../core/errors.ts';
import { hostPath } from '../core/paths.ts';
import type { Site } from '../core/ports.ts';
import { oneLine, shellQuote } from '../core/text.ts';
import { bwrapCommand } from './bwrap-command.ts';
import { cacheVariables, packageCaches } from './caches.ts';
import { connect } from './client.ts';
import { commandEnvironment, grantedEnvironment, withContract } from './environment.ts';
import { toolchainPaths } from './exposure.ts';
import { type BackEnd, executorCommand, findProgram, type HostOptions } from './launch.ts';
import { linksOnTheWay } from './links.ts';
import { DOORS, type Plan, RUNTIME_FOLDER, readerMounts, type Strategy, sandboxMounts } from './mounts.ts';
import { remedy } from './remedy.ts';

const DETAILS: Record<Strategy, string> = {
  overlay: 'ignored files and package caches are copy-on-write',
  unshare: 'ignored files and package caches are copy-on-write, through unshare',
  copy: 'no overlay can be mounted here, so ignored files are copied for each sandbox',
};
const EXECUTOR = `${RUNTIME_FOLDER}/executor.cjs`;
const HOOKS = `${RUNTIME_FOLDER}/hooks`;
const RIPGREP = `${RUNTIME_FOLDER}/rg`;
/** Git LFS writes even to answer `git status`, and `.git` is read-only. */
const LFS_SCRATCH = {
  GIT_CONFIG_COUNT: '1',
  GIT_CONFIG_KEY_0: 'lfs.storage',
  GIT_CONFIG_VALUE_0: `${RUNTIME_FOLDER}/lfs`,
};
const WITHOUT = 'To run with no sandbox at all, pass --sandbox none.';

export async function bubblewrapHost(options: HostOptions): Promise<BackEnd> {
  const bwrap = findProgram('bwrap', options);
  if (!bwrap) {
    const commands = [
      'sudo apt-get install bubblewrap',
      'sudo dnf install bubblewrap',
      'sudo pacman -S bubblewrap',
      'conda install -c conda-forge bubblewrap   (needs no root)',
    ];
    throw new SetupError(
      `The sandbox needs bubblewrap, and there is no \`bwrap\` on PATH. Install it with one of:\n  ${commands.join('\n  ')}\n${WITHOUT}`,
    );
  }
  const plan = await firstThatWorks(
    {
      ...options,
      bwrap,
      toolchains: toolchainPaths(options),
      caches: packageCaches(options),
      links: linksOnTheWay(options),
    },
    options.probeFolder,
  );
  return {
    kind: 'bubblewrap',
    detail: DETAILS[plan.strategy],
    overlays: plan.strategy !== 'copy',
    async open(site) {
      const programs = { [EXECUTOR]: options.executor, [HOOKS]: options.hooks, [RIPGREP]: await options.ripgrep() };
      const env = withContract(
        {
          ...commandEnvironment(options.env),
          ...grantedEnvironment(options.env, site.allow),
          ...LFS_SCRATCH,
          ...cacheVariables(options),
          HOME: options.userHome,
          ASSAY_SANDBOX: 'bubblewrap',
        },
        site.env,
      );
      return connect({
        argv: [...bwrapCommand(plan, sandboxMounts(plan, site, programs), site.state), ...executorCommand(EXECUTOR)],
        path: hostPath(options.env, options.repository),
        init: {
          op: 'init',
          links: plan.links,
          bash: options.bash,
          root: site.repository,
          tmp: '/tmp',
          pipes: `${RUNTIME_FOLDER}/pipes`,
          env,
          writable: [site.repository, '/tmp', ...site.allow.write],
          doors: DOORS,
        },
        way: { folder: join(site.state, 'doors'), hosts: site.allow.hosts, forwards: true },
        ripgrep: RIPGREP,
        hooks: HOOKS,
        confine: (writable) => bwrapCommand(plan, readerMounts(plan, site, writable), site.state, site.files),
      });
    },
  };
}

async function firstThatWorks(common: Omit<Plan, 'strategy'>, folder: string): Promise<Plan> {
  let complaint = '';
  for (const strategy of ['overlay', 'unshare', 'copy'] as const) {
    const plan = { ...common, strategy };
    const failure = await probe(plan, folder);
    if (failure === undefined) return plan;
    complaint = failure;
  }
  throw new SetupError(`The sandbox cannot start here: ${complaint}\n${remedy(common.bwrap, complaint)}\n${WITHOUT}`);
}

/** Starts the real set of mounts on a tiny repository, and changes a lower folder as a build would. */
function probe(plan: Plan, folder: string): Promise<string | undefined> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const state = mkdtempSync(join(folder, `${plan.strategy}-`));
  const [files, lower] = [join(state, 'files'), join(state, 'lower')];
  mkdirSync(files);
  mkdirSync(join(lower, 'out'), { recursive: true });
  writeFileSync(join(lower, 'out', 'old'), '');
  const site: Site = {
    repository: plan.repository,
    files,
    layers: plan.strategy === 'copy' ? [] : [lower],
    git: [],
    hidden: [],
    frozen: [],
    state,
    env: {},
    allow: joined(),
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
