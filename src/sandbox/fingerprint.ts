// What of the machine a check's result may depend on. Installing or upgrading anything changes one of these times.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../core/errors.ts';
import { hostPath } from '../core/paths.ts';
import { commandEnvironment } from './environment.ts';
import type { Surroundings } from './exposure.ts';

const PACKAGE_DATABASES = ['/var/lib/dpkg/status', '/var/lib/rpm', '/var/lib/pacman/local'];
const LIBRARIES = [
  'conda-meta',
  'lib/node_modules',
  'lib/*/site-packages',
  'lib/*/dist-packages',
  'versions/*/lib/*/site-packages',
  'version',
];

export function fingerprint({ env, userHome, repository }: Surroundings): string {
  const programs = hostPath(env, repository).split(':');
  const prefixes = [...programs.map((folder) => join(folder, '..')), join(userHome, '.local')];
  const patterns = [
    ...PACKAGE_DATABASES,
    ...programs.map((folder) => (/^(\/usr)?\/s?bin$/.test(folder) ? folder : `${folder}/*`)),
    ...prefixes.flatMap((prefix) => LIBRARIES.map((library) => join(prefix, library))),
    `${env.RUSTUP_HOME ?? join(userHome, '.rustup')}/toolchains/*/bin`,
  ];
  const times = [...new Set(patterns)]
    .flatMap(expand)
    .map((path) => attempt(() => statSync(path, { throwIfNoEntry: false })?.mtimeMs));
  return JSON.stringify([commandEnvironment(env), times]);
}

function expand(pattern: string): string[] {
  const [folder = '', ...rest] = pattern.split('/*');
  if (rest.length === 0) return [pattern];
  const names = attempt(() => readdirSync(folder)) ?? [];
  return names.filter((name) => !name.includes('*')).flatMap((name) => expand(`${folder}/${name}${rest.join('/*')}`));
}
