// The macOS back end: sandbox-exec, with a profile from sandbox-runtime. It has not yet been run on a Mac.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import { messageOf, SetupError } from '../core/errors.ts';
import type { Site } from '../core/ports.ts';
import { oneLine, shellQuote } from '../core/text.ts';
import { packageCaches } from './caches.ts';
import { connect } from './client.ts';
import type { Launch } from './connection.ts';
import { grantedEnvironment } from './environment.ts';
import { toolchainPaths } from './exposure.ts';
import type { BackEnd, HostOptions } from './launch.ts';
import { relocatedLaunch } from './relocated.ts';

/** Where people's files are. Seatbelt profiles deny and then allow again, so the allow-list is what is left. */
const PRIVATE_FOLDERS = ['/Users', '/Volumes', '/private/tmp', '/private/var/folders', '/private/var/root'];

export function seatbeltHost(options: HostOptions): BackEnd {
  try {
    execFileSync('/usr/bin/sandbox-exec', ['-p', '(version 1) (allow default)', '/usr/bin/true'], { stdio: 'pipe' });
  } catch (error) {
    const remedy =
      'It cannot start inside another sandbox, so use an ordinary terminal. To run with no sandbox at all, pass --sandbox none.';
    throw new SetupError(`The sandbox cannot start here: ${oneLine(messageOf(error))}\n${remedy}`);
  }
  return {
    kind: 'seatbelt',
    detail: 'ignored files are copied for each sandbox',
    overlays: false,
    open: async (site) => connect(await seatbeltLaunch(options, site)),
  };
}

export async function seatbeltLaunch(options: HostOptions, site: Site): Promise<Launch> {
  const launch = await relocatedLaunch(options, site);
  const home = join(site.state, 'home');
  mkdirSync(home, { recursive: true });
  const stores = packageCaches(options)
    .filter((cache) => cache.readable)
    .map((cache) => cache.path);
  const objects = site.git.flatMap((git) => git.objects).flatMap((path) => [path, join(path, '../lfs/objects')]);
  const inFiles = (path: string): string => join(site.files, path);
  const inPlace = site.files === site.repository;
  const command = wrapCommandWithSandboxMacOS({
    command: `exec ${launch.argv.map(shellQuote).join(' ')}`,
    needsNetworkRestriction: true,
    allowLocalBinding: true,
    allowUnixSockets: [site.state],
    readConfig: {
      denyOnly: [
        ...PRIVATE_FOLDERS,
        options.userHome,
        ...options.own,
        ...(inPlace ? site.hidden.map(inFiles) : [site.repository]),
      ],
      allowWithinDeny: [
        site.files,
        site.state,
        dirname(options.executor),
        launch.ripgrep,
        ...toolchainPaths(options),
        ...stores,
        ...objects,
        ...site.allow.read,
        ...site.allow.write,
      ],
    },
    writeConfig: {
      allowOnly: [site.files, site.state, '/dev/null', ...site.allow.write],
      denyWithinAllow: [...site.git.flatMap((git) => (git.isWritable ? [] : join(git.at, '.git'))), ...site.frozen].map(
        inFiles,
      ),
    },
  });
  // With a private home, toolchains must be told where their own folders are.
  const homes = { RUSTUP_HOME: '.rustup', CARGO_HOME: '.cargo', PYENV_ROOT: '.pyenv', GOMODCACHE: 'go/pkg/mod' };
  const found = Object.entries(homes)
    .map(([name, folder]) => [name, join(options.userHome, folder)] as const)
    .filter(([, path]) => existsSync(path));
  const env = {
    ...Object.fromEntries(found),
    ...grantedEnvironment(options.env, site.allow),
    ...launch.init.env,
    HOME: home,
  };
  return { ...launch, argv: ['/bin/sh', '-c', `exec ${command}`], init: { ...launch.init, env } };
}
