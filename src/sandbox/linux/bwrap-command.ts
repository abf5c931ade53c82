// From a list of mounts to the command line that makes them.

import { availableParallelism } from 'node:os';
import { shellQuote } from '../../util/text.ts';
import { resolveLinks } from '../links.ts';
import { type Mount, made, type Plan } from './mounts.ts';

const ISOLATION = ['--unshare-all', '--die-with-parent', '--new-session', '--as-pid-1', '--cap-drop', 'ALL'];
/** Threads count too. This holds a swarm that starves the executor before it can notice; root is exempt. dash says `-p`. */
const limitProcesses = (tasks = 8192 + 128 * availableParallelism()): string =>
  `{ ulimit -u ${tasks} || ulimit -p ${tasks}; } 2>/dev/null`;
/** A shell is process 1: it reaps orphans, and by the time it is gone the kernel has ended everything else. */
const init = (): string[] => ['/bin/sh', '-c', `${limitProcesses()}; "$@"; exit`, 'sh'];

/** The words to put before a command. Overlays keep their working folders in `state`. */
export function bwrapCommand(plan: Plan, mounts: Mount[], state: string, cwd = '/'): string[] {
  const depth = (mount: Mount): number => mount.target.split('/').length;
  const outerMounts: string[] = [];
  const args = mounts
    .map((mount) => ({ ...mount, target: resolveLinks(plan.links, mount.target) }))
    .sort((a, b) => depth(a) - depth(b))
    .flatMap((mount, index) => {
      if ('args' in mount) return mount.args.with(-1, mount.target);
      const { target, upper, lowers } = mount;
      const work = made(state, `work-${index}`);
      if (plan.strategy === 'overlay') {
        return [...lowers.toReversed().flatMap((lower) => ['--overlay-src', lower]), '--overlay', upper, work, target];
      }
      const merged = made(state, `merged-${index}`);
      const escaped = (path: string): string => path.replace(/[\\,:]/g, '\\$&');
      const options = `userxattr,lowerdir=${lowers.map(escaped).join(':')},upperdir=${escaped(upper)},workdir=${escaped(work)}`;
      outerMounts.push(['mount', '-t', 'overlay', 'overlay', '-o', options, merged].map(shellQuote).join(' '));
      return ['--bind', merged, target];
    });

  const inner = [...ISOLATION, ...args, '--chdir', cwd, '--', ...init()];
  if (outerMounts.length === 0) return withRawBytes([plan.bwrap, ...inner]);
  // The outer namespace makes us root, and some programs refuse to run as root, so the inner one maps back.
  const identity = ['--unshare-user', '--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())];
  const outer = ['unshare', '-Urm', '/bin/sh', '-c', `${outerMounts.join(' && ')} && exec "$@"`, 'sh'];
  return [...outer, ...withRawBytes([plan.bwrap, ...identity, ...inner])];
}

/** Node passes only UTF-8 to a program, so a shell spells the bytes that a path has as lone surrogates. */
function withRawBytes(words: string[]): string[] {
  if (words.every((word) => word.isWellFormed())) return words;
  const printed = (byte: string): string => `'"$(printf '\\${(byte.charCodeAt(0) & 0xff).toString(8)}')"'`;
  const script = words.map((word) => shellQuote(word).replace(/\p{Surrogate}/gu, printed));
  return ['/bin/sh', '-c', `exec ${script.join(' ')} "$@"`, 'sh'];
}
