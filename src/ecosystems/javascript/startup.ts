// What keeps a JavaScript project's tests from starting.

import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../../util/errors.ts';
import { namesIn } from '../../util/files.ts';
import type { Host } from '../ecosystem.ts';
import { cacheFolder, readText } from '../host.ts';
import { named } from '../patterns.ts';
import {
  foldersUp,
  INSTALL_TOOLCHAIN,
  installWith,
  isNewer,
  nearest,
  onPath,
  type Site,
  type Startup,
} from '../startup.ts';
import { hasBrowser, INSTALL_BROWSER, NO_BROWSER, PLAYWRIGHT_CONFIGS, PLAYWRIGHT_TEST } from './browsers.ts';

const MANAGERS = /^(np[mx]|pnp[mx]|yarn|bunx?)$/;
const INSTALLS = {
  'pnpm-lock.yaml': 'pnpm install',
  'yarn.lock': 'yarn install',
  'bun.lock': 'bun install',
  'package-lock.json': 'npm ci',
};
const FETCH_MANAGER =
  'The package manager would download the version that package.json pins. Run it once outside assay, as with `corepack install`.';

export const PNPM_SETTINGS = ['~/.config/pnpm', '~/Library/Preferences/pnpm'].flatMap((folder) =>
  ['rc', 'config.yaml'].map((name) => `${folder}/${name}`),
);

/** Where pnpm keeps the other versions of itself that projects have pinned. */
export function pnpmVersions({ env, userHome }: Host): string {
  const usual = join(userHome, process.platform === 'darwin' ? 'Library/pnpm' : '.local/share/pnpm');
  return join(env.PNPM_HOME ?? usual, '.tools');
}

export const startup: Startup = {
  programs:
    /node|np[mx]|pnp[mx]|yarn|bunx?|deno|corepack|jest|vitest|_?mocha|ava|tap|uvu|jasmine|karma|playwright|cypress|tsc|tsx|ts-node|c8|nyc|turbo|nx|lerna|cross-env|react-scripts/,
  programFolders: ['node_modules/.bin'],
  howToGet(program, site) {
    if (MANAGERS.test(program) || /^(node|deno|corepack)$/.test(program)) return undefined;
    if (nearest(site, `node_modules/.bin/${program}`))
      return `It is in node_modules, so start it as \`npx ${program}\`.`;
    const mayBePackaged = /\b(npm|pnpm|yarn|bun|node_modules)\b/.test(site.commands);
    return mayBePackaged && uninstalled(site).length > 0 ? install(site) : undefined;
  },
  mayNotStart: (site) =>
    /\b(node|np[mx]|pnpm|yarn|bunx?|node_modules)\b/.test(site.commands) &&
    (uninstalled(site).length > 0 || needsNewerNode(site) || lacksTool(site)),
  missingDependencies: (site) =>
    uninstalled(site).length > 0 && !nearest(site, 'node_modules')
      ? 'package.json has dependencies, but there is no node_modules.'
      : undefined,
  wouldDownload: (site) => lacksManager(site) || lacksBrowser(site),
  signs: [
    { line: /Error when performing the request to https?:\S+; for troubleshooting/, remedy: FETCH_MANAGER },
    {
      line: /Network access disabled by the environment|Failed to switch pnpm to|Refusing to run pnpm@.*could not be verified/,
      remedy: FETCH_MANAGER,
    },
    { line: /Command failed with exit code \d+: pnpm add (?:@pnpm\/exe|pnpm)@/, remedy: FETCH_MANAGER },
    {
      line: /This project's package\.json defines "packageManager"/,
      remedy: 'Run `corepack enable && corepack install`.',
    },
    {
      line: /ERR_PNPM_(?:UNSUPPORTED_ENGINE|BAD_PM_VERSION)|The engine "node" is incompatible|npm (?:error|ERR!) code EBADDEVENGINES/,
      remedy: INSTALL_TOOLCHAIN,
    },
    { line: /Couldn't find the node_modules state file/, remedy: (_, site) => install(site) },
    {
      line: /(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?((?:@[\w.-]+\/)?\w[\w.-]*)/,
      remedy: (name, site) => (uninstalled(site).includes(name) ? install(site) : undefined),
    },
    {
      // npx, which fetches what is not installed
      line: /npm (?:error|ERR!) .*(?:request to|GET) https?:\/\/\S+\/([\w@%.-]+)(?: failed| - |$)/,
      remedy: (_, site) => (/\bnpx\b|npm exec/.test(site.commands) ? install(site) : undefined),
    },
    {
      line: /(?:Command "|Couldn't find a script named ")([\w:.-]+)"(?: not found|\.)/,
      remedy: (name, site) => (uninstalled(site).includes(name) ? install(site) : undefined),
    },
    { line: /Missing script: "?([\w:.-]+)/, remedy: 'Name a script that package.json has.', isInRepository: true },
    { line: NO_BROWSER, remedy: INSTALL_BROWSER },
  ],
  pathDependencies: { file: named(/package\.json/), paths, nameOf: (path) => path.split('node_modules/')[1] },
};

interface Manifest {
  dependencies?: object;
  devDependencies?: object;
  packageManager?: unknown;
  engines?: { node?: unknown };
}

const parse = (text: string): Manifest => attempt(() => JSON.parse(text)) ?? {};
const dependenciesOf = ({ dependencies, devDependencies }: Manifest): [string, unknown][] =>
  Object.entries({ ...dependencies, ...devDependencies });

/** Nearest first. */
const manifestsAt = ({ folder, repository }: Site): Manifest[] =>
  foldersUp(folder, repository).map((parent) => parse(readText(join(parent, 'package.json'))));

function uninstalled(site: Site): string[] {
  if (nearest(site, '.pnp.cjs')) return [];
  const names = manifestsAt(site).flatMap((manifest) => dependenciesOf(manifest).map(([name]) => name));
  return names.filter((name) => !nearest(site, `node_modules/${name}`));
}

const install = (site: Site): string =>
  installWith(Object.entries(INSTALLS).find(([lock]) => nearest(site, lock))?.[1] ?? 'npm install');

function lacksManager(site: Site): boolean {
  const name = /\b(pnpm|yarn)\b/.exec(site.commands)?.[1];
  const program = name && attempt(() => realpathSync(onPath(site, name) ?? ''));
  if (!name || !program) return false;
  const pin = manifestsAt(site).find(({ packageManager }) => packageManager)?.packageManager;
  const version = /@([\d.]+)/.exec(String(pin))?.[1];
  if (program.includes('/corepack/')) {
    const kept = namesIn(join(site.env.COREPACK_HOME ?? cacheFolder(site, 'node/corepack'), 'v1', name));
    return version ? !kept.includes(version) : kept.length === 0;
  }
  if (name !== 'pnpm' || !version || readText(join(program, '../../package.json')).includes(`"version": "${version}"`))
    return false;
  const files = [...PNPM_SETTINGS, '~/.npmrc'].map((path) => join(site.userHome, path.slice(2)));
  const settings = [...files, nearest(site, '.npmrc'), nearest(site, 'pnpm-workspace.yaml')].map(readText).join('\n');
  const isUnmanaged =
    site.env.npm_config_manage_package_manager_versions === 'false' ||
    /manage-?package-?manager-?versions\s*[=:]\s*false/i.test(settings);
  return !isUnmanaged && !['pnpm', '@pnpm+exe'].some((tool) => existsSync(join(pnpmVersions(site), tool, version)));
}

/** npm only warns. */
const needsNewerNode = (site: Site): boolean =>
  /\b(pnpm|yarn)\b/.test(site.commands) &&
  manifestsAt(site).some(({ engines }) => isNewer(/[\d.]+/.exec(String(engines?.node))?.[0] ?? '', process.version));

function lacksTool(site: Site): boolean {
  const fetched = /\bnpx +(?:-\S+ +)*([\w-]+)/.exec(site.commands)?.[1];
  return fetched !== undefined && !nearest(site, `node_modules/.bin/${fetched}`);
}

const lacksBrowser = (site: Site): boolean =>
  PLAYWRIGHT_TEST.test(site.commands) && !hasBrowser(site, readText(nearest(site, ...PLAYWRIGHT_CONFIGS)));

/** `file:` and `link:` dependencies, those of `npm link`, and the packages of a checkout that holds this one. */
function paths(text: string, { folder, repository }: Site): string[] {
  const own = join(folder, 'node_modules');
  const stat = attempt(() => lstatSync(own, { throwIfNoEntry: false }));
  const dependencies = dependenciesOf(parse(text));
  if (stat?.isDirectory()) return dependencies.map(([name]) => `node_modules/${name}`);
  if (stat || dependencies.length === 0 || existsSync(join(repository, 'node_modules'))) return [];
  return foldersUp(dirname(repository)).map((parent) => join(parent, 'node_modules'));
}
