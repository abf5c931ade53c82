// The file system of one bubblewrap sandbox, as a list of mounts.

import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../util/errors.ts';
import { ancestorsOf, isInside } from '../../util/paths.ts';
import type { Cache } from '../caches.ts';
import { type Surroundings, SYSTEM_FOLDERS, SYSTEM_SECRETS } from '../exposure.ts';
import type { Links } from '../links.ts';
import { redactedSettings } from '../redacted-settings.ts';
import type { GitStandIn, SandboxSpec } from '../sandbox.ts';

/** bubblewrap mounts overlays itself from 0.11; before that, an outer namespace can. Otherwise files are copied. */
export type Strategy = 'overlay' | 'unshare' | 'copy';

export interface Plan extends Surroundings {
  bwrap: string;
  strategy: Strategy;
  toolchains: string[];
  caches: Cache[];
  links: Links;
}

export type Mount = { target: string } & ({ args: string[] } | { upper: string; lowers: string[] });

export const RUNTIME_FOLDER = '/run/assay';

export const SOCKETS_FOLDER = `${RUNTIME_FOLDER}/doors`;

const bind = (source: string, target: string): Mount => ({ target, args: ['--bind', source, target] });
const readOnly = (source: string, target = source): Mount => ({ target, args: ['--ro-bind-try', source, target] });
const empty = (target: string): Mount => ({ target, args: ['--tmpfs', target] });
const layered = (target: string, upper: string, lowers: string[]): Mount =>
  lowers.length > 0 ? { target, upper, lowers } : bind(upper, target);

export function made(...parts: string[]): string {
  mkdirSync(join(...parts), { recursive: true });
  return join(...parts);
}

/** What any program needs in order to start. */
function systemMounts(plan: Plan): Mount[] {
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
    { target: '/dev', args: ['--dev', '/dev'] },
    // A relocatable program, such as conda's git, finds its libraries through this.
    { target: '/proc', args: ['--proc', '/proc'] },
    ...[plan.userHome, ...plan.own].filter((folder) => visible.some((path) => isInside(folder, path))).map(empty),
    ...plan.toolchains.map((path) => readOnly(path)),
  ];
}

/** `programs` are assay's own: the path inside, and the path on the host. */
export function sandboxMounts(plan: Plan, site: SandboxSpec, programs: Record<string, string> = {}): Mount[] {
  const overlays = plan.strategy !== 'copy';
  // The agent could have made a link of a path inside a folder that it can write.
  const isFixed = (path: string): boolean =>
    !site.allow.write.some((folder) => path.startsWith(`${folder}/`)) && attempt(() => realpathSync(path)) === path;
  const seeded = (name: string): string[] =>
    overlays && site.seed && existsSync(join(site.seed, name)) ? [join(site.seed, name)] : [];
  return [
    ...systemMounts(plan),
    bind(made(site.state, 'tmp'), '/tmp'),
    bind(made(site.state, 'var-tmp'), '/var/tmp'),
    ...(plan.userHome === '/' ? [] : [layered(plan.userHome, made(site.state, 'home'), seeded('home'))]),
    ...Object.entries(programs).map(([inside, source]) => readOnly(source, inside)),
    ...plan.caches.flatMap(({ path, readable }) => {
      const name = join('caches', path);
      if (overlays) return [layered(path, made(site.state, name), [...seeded(name), path])];
      return readable ? [readOnly(path)] : [];
    }),
    ...redactedSettings(plan, site).map(({ path, copy }) => readOnly(copy, join(plan.userHome, path))),
    readOnly(made(site.state, 'doors'), SOCKETS_FOLDER),
    // Where PostgreSQL puts its socket, unless it is told otherwise.
    empty('/run/postgresql'),
    { target: '/var/run', args: ['--symlink', '../run', '/var/run'] },
    ...site.allow.read.filter(isFixed).map((path) => readOnly(path)),
    ...site.allow.write.filter(isFixed).map((path) => bind(path, path)),
    layered(site.repository, site.files, site.layers),
    ...covers(site),
  ];
}

/** For a program of assay's own that reads the agent's files where they lie on the host, and sees no more than the agent. */
export const readerMounts = (plan: Plan, site: SandboxSpec, writable: string[]): Mount[] => [
  ...systemMounts(plan),
  readOnly(site.files),
  ...(site.files === site.repository ? covers(site) : []),
  ...writable.map((folder) => bind(folder, folder)),
];

/** What lies over parts of the repository. */
function covers(site: SandboxSpec): Mount[] {
  const inRepository = (path: string): string => join(site.repository, path);
  const nothing = join(made(site.state), 'empty');
  writeFileSync(nothing, '');
  // In place, moving a folder would take what it holds out from under its cover. A mount point cannot be moved.
  const covered =
    site.files === site.repository
      ? [...site.git.map(({ at }) => join(at, '.git')), ...site.frozen, ...site.hidden]
      : [];
  return [
    ...[...new Set(covered.flatMap(ancestorsOf))].map(inRepository).map((folder) => bind(folder, folder)),
    ...site.git.flatMap((git, index) => gitMounts(git, site, index)),
    ...site.frozen.map((path) => readOnly(inRepository(path))),
    ...site.hidden.map((path) => readOnly(nothing, inRepository(path))),
  ];
}

/** The real objects lie where the stand-in now does, so they are shown elsewhere, with those of Git LFS beside them. */
function ownGitMounts({ dir, objects }: GitStandIn, dotGit: string): Mount[] {
  const [own = '', ...borrowed] = objects;
  const moved = (path: string): string => join(RUNTIME_FOLDER, 'history', path);
  writeFileSync(join(dir, 'objects/info/alternates'), `${moved(own)}\n`);
  return [
    bind(dir, dotGit),
    ...[...objects, join(own, '../lfs/objects')].map((path) => readOnly(path, moved(path))),
    ...borrowed.map((path) => readOnly(path)),
  ];
}

function gitMounts(git: GitStandIn, site: SandboxSpec, index: number): Mount[] {
  const [objects = '', ...borrowed] = git.objects;
  const dotGit = join(site.repository, git.at, '.git');
  if (git.isWritable) return ownGitMounts(git, dotGit);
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
