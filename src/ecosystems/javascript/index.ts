// JavaScript and TypeScript, with npm, pnpm, Yarn and Bun.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Ecosystem, Host, HostFiles } from '../ecosystem.ts';
import { cacheFolder } from '../host.ts';
import { inFolder, named } from '../patterns.ts';
import { NO_BROWSER } from './browsers.ts';
import { commands } from './commands.ts';
import { coverageSettings } from './coverage-settings.ts';
import { testWords } from './idioms.ts';
import { languages } from './language.ts';
import { linters, manifestFields } from './linters.ts';
import { describe, detectCheck, mixManifest, scriptsReached } from './manifest.ts';
import { packageManager } from './package-manager.ts';
import { packageScripts, scriptGroups } from './scripts.ts';
import { selectedBy } from './selected-packages.ts';
import { jestSelector, mochaSelector, nodeSelector } from './selectors.ts';
import { PNPM_SETTINGS, pnpmVersions, startup } from './startup.ts';
import { workspaces } from './workspaces/index.ts';

const MANIFEST = named(/package\.json/);

export const javascript: Ecosystem = {
  name: 'javascript',
  languages,
  workspaces,
  testWords,
  packages: {
    manifest: MANIFEST,
    installInputs: named(/npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?/),
    describe,
    selectedBy,
  },
  detection: { check: detectCheck },
  roles: {
    test: [inFolder(/__(tests?|snapshots|mocks|fixtures)__/), /^cypress\//, named(/test-[^/]*\.[cm]?js/)],
    runner: [
      named(/(jest|vitest|ava|karma|playwright)[.-][^/]*\.([cm]?[jt]s|json)/, /setupTests\.\w+/),
      named(/\.(mocharc|taprc|nycrc|c8rc|yarnrc)[^/]*/, /\.npmrc|bunfig\.toml/),
      inFolder(/node_modules/),
    ],
    shadow: [named(/node|npm|npx|jest|mocha|vitest/)],
    autoloaded: [/(jest|vitest|mocharc)[^/]*$/],
    generated: [named(/npm-shrinkwrap\.json/), /\.(min\.(js|css)|map)$/],
  },
  buildFiles: [
    { path: MANIFEST, mix: mixManifest, scripts: (text, commands) => Object.values(scriptsReached(commands, text)) },
    { path: named(/vite\.config\.\w+/), dependencyLine: /^\s*import\b/ },
  ],
  packageManager,
  startup,
  runners: [
    {
      name: 'node:test',
      command: /\bnode --test(?= |$)/,
      select: (pattern) => `--test-name-pattern=${pattern}`,
      selectsFirst: true,
      selector: nodeSelector,
      // Node refuses assay's reporter beside some of a project's own, and old versions refuse it altogether.
      hookRefused: /--test-reporter\S* (is not allowed in NODE_OPTIONS|must match the number)/,
    },
    { name: 'Vitest', command: /\bvitest\b/, select: (pattern) => `-t ${pattern}`, selector: jestSelector },
    { name: 'Jest', command: /\bjest\b/, select: (pattern) => `-t ${pattern}`, selector: jestSelector },
    { name: 'Mocha', command: /\bmocha\b/, select: (pattern) => `-g ${pattern}`, selector: mochaSelector },
    { name: 'Playwright', command: /\bplaywright test\b/, select: (pattern) => `-g ${pattern}` },
    { name: 'bun test', command: /\bbun test\b/, select: (pattern) => `-t ${pattern}` },
  ],
  linters,
  coverageSettings,
  commands,
  taskRunners: [scriptGroups, packageScripts],
  scriptSettings: manifestFields('scripts'),
  tools: {
    scriptRunner: /npm|pnpm|yarn|bun/,
    buildTimeCode: [{ path: named(/package\.json/), holds: ['babel-plugin-macros', 'babel-plugin-codegen', 'preval'] }],
    noBrowser: NO_BROWSER,
    belowCoverage:
      /^(ERROR: Coverage for \w+ \(|ERROR: Uncovered \w+ \(|Jest: .{0,300}(coverage threshold for|uncovered count)|.{0,20}Error: [\d.]+% \w+ coverage does not meet)/m,
    interpreter: /node|tsx/,
    versions: [{ usedBy: /\b(node|np[mx]|pnpm|yarn|Jest|Vitest|Mocha|Playwright)\b/, command: 'node --version' }],
    build: /^(npm run|pnpm|yarn) (run )?(build|compile)$|^(npx )?tsc\b/,
    stopsAtFailure: /\b(playwright|ava|tap|bun test)\b.* (-x|-b|--(bail|fail-fast|max-failures))\b/,
    stoppedEarly: /Testing stopped early|Tasks not run because|^Bail out!/m,
    linterAbsent: /could not determine executable|ENOTCACHED|requires node\b/,
    linterCannotStart:
      /Cannot find (module|package)|ERR_MODULE_NOT_FOUND|ENOTFOUND|EAI_AGAIN|configuration resulted in errors/,
    buildError: /\berror TS\d+:|\bSyntaxError\b|Cannot find module/,
    ignoresFailures: /passWithNoTests/i,
  },
  variables: {
    passed: [
      'npm_config_manage_package_manager_versions',
      'COREPACK_ENABLE_STRICT',
      'COREPACK_ENABLE_PROJECT_SPEC',
      // Where a project's config looks for the system's browser.
      'CHROME_BIN',
      'CHROME_PATH',
      'CHROMIUM_PATH',
      'PLAYWRIGHT_CHROMIUM_EXECUTABLE_PATH',
      'PUPPETEER_EXECUTABLE_PATH',
    ],
    folders: ['NVM_DIR', 'VOLTA_HOME', 'PLAYWRIGHT_BROWSERS_PATH', 'NODE_PATH'],
    caches: ['npm_config_cache', 'PNPM_HOME', 'COREPACK_HOME', 'YARN_CACHE_FOLDER'],
    certificates: ['NODE_EXTRA_CA_CERTS'],
    unlessSecret: /^(npm_config_registry|NPM_CONFIG_REGISTRY|YARN_(NPM_)?REGISTRY(_SERVER)?|BUN_CONFIG_REGISTRY)$/,
    unattended: { npm_config_update_notifier: 'false' },
    sandboxed: {
      npm_config_prefer_offline: 'true',
      npm_config_fetch_retries: '0',
      pnpm_config_fetch_retries: '0',
      pnpm_config_prefer_offline: 'true',
      npm_config_audit: 'false',
    },
  },
  hostFiles,
  redactedSettings: {
    path: '.npmrc',
    mirror: /^\s*((@[\w.-]+:)?registry|manage-package-manager-versions)\s*=/,
    variable: /^[^=@]*=\s*"?\$\{(\w+)\}"?\s*$/,
  },
  // Yarn 1 would warn on every start, into output that tests compare.
  offlineSettings: [
    { marker: 'yarn.lock', path: '.config/yarn/config', text: '--offline true\n' },
    // For root, both of its global folders are under /usr/local, which is read-only.
    ...(process.getuid?.() === 0 ? [{ marker: 'yarn.lock', path: '.yarnrc', text: 'prefix "/tmp/yarn"\n' }] : []),
  ],
  ignored: {
    dependencies: { path: named(/node_modules|bower_components|\.pnpm-store|\.yarn\/(cache|unplugged)/) },
    installFolder: 'node_modules',
    toolsOwn: /\/\.(?!pnpm$|bin$|store$|deno$|bun$)[^/]+$/,
    alsoLent: named(/\.yarn|\.pnp\.c?js/),
    caches: { path: named(/\.next|\.nuxt|\.svelte-kit|\.angular|\.turbo|\.nx|\.vite|\.nyc_output/) },
    cacheFiles: /(^|\/)\.(eslint|stylelint)cache$|\.tsbuildinfo$/,
    buildInfo: /\.tsbuildinfo$/,
    buildOutput: [
      { folder: /^jest(_\w+)?$/, files: /^jest-transform-cache-/, isUserCache: true },
      { folder: /^node-compile-cache$/, files: /^v\d/, isUserCache: true },
    ],
    resultSigns: {
      fetchers: ['ci', 'yarn$'],
      extensions: ['[cm]?[jt]sx?'],
      // ESLint's, under another name
      isCache: (start, root) => start.startsWith(`[{"${root}/`),
    },
    resultCaches: [
      // Jest, Vitest, AVA and Playwright
      named(/perf-cache-[^/]+|vitest\/(.+\/)?results\.json|failing-tests\.json|\.last-run\.json/),
      // Linters, whose entry for one file outlives a change to those it imports
      named(/\.(eslint|stylelint|cspell)cache(\/.+)?|\.?cache\/\.?(eslint|stylelint)[^/]*(\/.+)?/),
      // Task runners, which replay a task whose declared inputs are the same
      named(/\.(turbo|nx|moon)\/cache\/.+|\.nx\/workspace-data\/[^/]+\.db[^/]*|\.cache\/(turbo|nx|lage)\/.+/),
      named(/\.wireit\/.+/),
      // Coverage that would be added to
      named(/\.nyc_output\/.+/),
    ],
    neverInPatch: ['node_modules/'],
    notSearched: ['node_modules'],
  },
  relocation: { packaged: /(^|\/)node_modules\/(?!\.)(?!.*\/\.bin\/)/ },
};

function hostFiles(host: Host): HostFiles {
  const { env, userHome, repository } = host;
  const pnpmStore = join(userHome, '.local/share/pnpm/store');
  // pnpm passes over a store on another mount unless it is named. npm warns of the variable, so only pnpm's projects get it.
  const usesPnpm = existsSync(pnpmStore) && existsSync(join(repository, 'pnpm-lock.yaml'));
  return {
    toolchains: [
      pnpmVersions(host),
      '~/.volta',
      '~/.nvm/alias',
      '~/.cache/ms-playwright',
      '~/Library/Caches/ms-playwright',
    ],
    settings: ['~/.npmrc', '~/.yarnrc', '~/.yarnrc.yml', '~/.bunfig.toml', ...PNPM_SETTINGS],
    stores: [env.COREPACK_HOME ?? cacheFolder(host, 'node/corepack')],
    caches: [
      join(env.npm_config_cache ?? '~/.npm', '_cacache'),
      pnpmStore,
      cacheFolder(host, 'pnpm'),
      env.YARN_CACHE_FOLDER ?? cacheFolder(host, 'yarn'),
      '/usr/local/share/.cache/yarn',
      '~/.yarn/berry/cache',
      '~/.yarn/berry/metadata',
      '~/.bun/install/cache',
    ],
    cacheSettings: usesPnpm ? { npm_config_store_dir: pnpmStore, pnpm_config_store_dir: pnpmStore } : {},
    installed: ['lib/node_modules'],
    linkedPackage: /^.*?\/node_modules\/(@[^/]+\/)?[^/]+/,
  };
}
