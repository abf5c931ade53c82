// The file system of one bubblewrap sandbox, as a list of mounts and then as a command line.
import { existsSync, lstatSync, mkdirSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../core/paths.ts';
import type { GitStandIn, Site } from '../core/ports.ts';
import { shellQuote } from '../core/text.ts';
import type { Cache } from './caches.ts';
import { type Surroundings, SYSTEM_FOLDERS, SYSTEM_SECRETS } from './exposure.ts';

/** bubblewrap mounts overlays itself from 0.11; before that, an outer namespace can. Otherwise files are copied. */
export type Strategy = 'overlay' | 'unshare' | 'copy';

export interface Plan extends Surroundings {
  bwrap: string;
  strategy: Strategy;
  toolchains: string[];
  caches: Cache[];
  /** assay's own programs: the path inside, and the path on the host. */
  programs: Record<string, string>;
}

type Mount = { target: string } & ({ args: string[] } | { upper: string; lowers: string[] });

export const RUNTIME_FOLDER = '/run/assay';

const bind = (source: string, target: string): Mount => ({ target, args: ['--bind', source, target] });
const readOnly = (source: string, target = source): Mount => ({ target, args: ['--ro-bind-try', source, target] });
const empty = (target: string): Mount => ({ target, args: ['--tmpfs', target] });
const layered = (target: string, upper: string, lowers: string[]): Mount =>
  lowers.length > 0 ? { target, upper, lowers } : bind(upper, target);

function made(...parts: string[]): string {
  mkdirSync(join(...parts), { recursive: true });
  return join(...parts);
}

function mountsOf(plan: Plan, site: Site): Mount[] {
  const overlays = plan.strategy !== 'copy';
  const seeded = (name: string): string[] =>
    overlays && site.seed && existsSync(join(site.seed, name)) ? [join(site.seed, name)] : [];
  const visible = [...SYSTEM_FOLDERS, ...plan.toolchains];
  return [
    ...SYSTEM_FOLDERS.filter(existsSync).map((path) =>
      lstatSync(path).isSymbolicLink() && !/^\/(opt|snap|usr|etc)/.test(path)
        ? { target: path, args: ['--symlink', readlinkSync(path), path] }
        : readOnly(path),
    ),
    ...(process.getuid?.() === 0 ? SYSTEM_SECRETS.filter(existsSync) : []).map((path) =>
      statSync(path).isDirectory() ? empty(path) : readOnly('/dev/null', path),
    ),
    { target: '/proc', args: ['--proc', '/proc'] },
    { target: '/dev', args: ['--dev', '/dev'] },
    bind(made(site.state, 'tmp'), '/tmp'),
    bind(made(site.state, 'var-tmp'), '/var/tmp'),
    ...(plan.userHome === '/' ? [] : [layered(plan.userHome, made(site.state, 'home'), seeded('home'))]),
    ...plan.own
      .filter((folder) => !isInside(folder, plan.userHome) && visible.some((path) => isInside(folder, path)))
      .map(empty),
    ...plan.toolchains.map((path) => readOnly(path)),
    ...Object.entries(plan.programs).map(([inside, source]) => readOnly(source, inside)),
    ...plan.caches.flatMap(({ path, readable }) => {
      const name = join('caches', path);
      if (overlays) return [layered(path, made(site.state, name), [...seeded(name), path])];
      return readable ? [readOnly(path)] : [];
    }),
    layered(site.repository, site.files, site.layers),
    ...site.git.flatMap((git, index) => gitMounts(git, site, index)),
    ...site.frozen.map((path) => readOnly(join(site.repository, path))),
    ...site.hidden.map((path) => readOnly(join(site.state, 'empty'), join(site.repository, path))),
  ];
}

function gitMounts(git: GitStandIn, site: Site, index: number): Mount[] {
  const [objects = '', ...borrowed] = git.objects;
  const dotGit = join(site.repository, git.at, '.git');
  const at = (target: string): Mount[] => [
    readOnly(git.dir, target),
    readOnly(objects, join(target, 'objects')),
    ...borrowed.map((path) => readOnly(path)),
  ];
  if (!lstatSync(join(site.files, git.at, '.git'), { throwIfNoEntry: false })?.isFile()) return at(dotGit);
  // In place, in a linked worktree or a submodule: `.git` is a file, and only a file can cover it.
  const pointer = join(site.state, `git-${index}`);
  writeFileSync(pointer, `gitdir: ${RUNTIME_FOLDER}/git-${index}\n`);
  return [readOnly(pointer, dotGit), ...at(`${RUNTIME_FOLDER}/git-${index}`)];
}

/** Makes the folders that the sandbox needs under `site.state`, and returns the command that runs `command` in it. */
export function sandboxCommand(plan: Plan, site: Site, command: string[]): string[] {
  const depth = (mount: Mount): number => mount.target.split('/').length;
  const outerMounts: string[] = [];
  writeFileSync(join(made(site.state), 'empty'), '');
  const args = mountsOf(plan, site)
    .sort((a, b) => depth(a) - depth(b))
    .flatMap((mount, index) => {
      if ('args' in mount) return mount.args;
      const { target, upper, lowers } = mount;
      const work = made(site.state, `work-${index}`);
      if (plan.strategy === 'overlay')
        return [...lowers.toReversed().flatMap((lower) => ['--overlay-src', lower]), '--overlay', upper, work, target];
      const merged = made(site.state, `merged-${index}`);
      const escaped = (path: string): string => path.replace(/[\\,:]/g, '\\$&');
      const options = `userxattr,lowerdir=${lowers.map(escaped).join(':')},upperdir=${escaped(upper)},workdir=${escaped(work)}`;
      outerMounts.push(['mount', '-t', 'overlay', 'overlay', '-o', options, merged].map(shellQuote).join(' '));
      return ['--bind', merged, target];
    });

  // A shell is process 1: it reaps orphans, and by the time it is gone the kernel has ended everything else.
  const isolation = [
    '--unshare-all',
    '--die-with-parent',
    '--new-session',
    '--as-pid-1',
    '--cap-drop',
    'ALL',
    '--chdir',
    '/',
  ];
  const inner = [...isolation, ...args, '--', '/bin/sh', '-c', '"$@"; exit', 'sh', ...command];
  if (outerMounts.length === 0) return [plan.bwrap, ...inner];
  // The outer namespace makes us root, and some programs refuse to run as root, so the inner one maps back.
  const identity = ['--unshare-user', '--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())];
  return [
    'unshare',
    '-Urm',
    '/bin/sh',
    '-c',
    `${outerMounts.join(' && ')} && exec "$@"`,
    'sh',
    plan.bwrap,
    ...identity,
    ...inner,
  ];
}
