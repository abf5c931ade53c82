// Back ends with no mount namespace, where a copy lies at another path than the checkout: none, and macOS.
import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { hostPath, isInside } from '../core/paths.ts';
import type { Site } from '../core/ports.ts';
import { connect } from './client.ts';
import type { Launch } from './connection.ts';
import { commandEnvironment, variablesNamed, withContract } from './environment.ts';
import { type BackEnd, executorCommand, type HostOptions } from './launch.ts';

export function unsandboxedHost(options: HostOptions): BackEnd {
  return {
    kind: 'none',
    detail: 'commands run with all of your own access',
    overlays: false,
    // Nothing could hold a command to a list of hosts.
    open: async (site) => connect(await relocatedLaunch(options, { ...site, allow: { ...site.allow, hosts: [] } })),
  };
}

export async function relocatedLaunch(options: HostOptions, site: Site): Promise<Launch> {
  const tmp = join(site.state, 'tmp');
  mkdirSync(tmp, { recursive: true });
  for (const git of site.git) {
    const dotGit = join(site.files, git.at, '.git');
    if (!existsSync(dotGit)) cpSync(git.dir, dotGit, { recursive: true, preserveTimestamps: true });
  }
  const toCopy = (path: string): string =>
    isInside(path, site.repository) ? site.files + path.slice(site.repository.length) : path;
  const moved = Object.entries(commandEnvironment(options.env)).map(([name, value]) => [
    name,
    value.split(':').map(toCopy).join(':'),
  ]);
  const doors = join(site.state, 'doors');
  const env = withContract(
    {
      ...Object.fromEntries(moved),
      ...variablesNamed(options.env, site.allow.env),
      TMPDIR: tmp,
      ASSAY_SANDBOX: site.state,
    },
    site.env,
  );
  return {
    argv: executorCommand(options.executor),
    path: hostPath(options.env, options.repository),
    init: {
      op: 'init',
      bash: options.bash,
      root: site.files,
      tmp,
      pipes: join(site.state, 'pipes'),
      env,
      writable: [site.files, tmp, ...site.allow.write],
      doors,
    },
    way: { folder: doors, hosts: site.allow.hosts, forwards: false },
    ripgrep: await options.ripgrep(),
    hooks: options.hooks,
  };
}
