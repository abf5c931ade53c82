// The project's own test commands, from its files. None stops at its first failure or needs the network.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../schema/limits.ts';
import { attempt } from '../util/errors.ts';
import { shellQuote } from '../util/text.ts';

export interface Detected {
  run: string;
  name?: string;
  detectedFrom: string;
}

interface Project {
  /** The first of these that exists. */
  first(...paths: string[]): string | undefined;
  /** Empty for anything but a readable file of modest size. */
  read(path: string): string;
  list(folder: string): string[];
}

const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };

function javascript(project: Project): Detected | undefined {
  let manifest: { scripts?: { test?: unknown }; packageManager?: unknown };
  try {
    manifest = JSON.parse(project.read('package.json').trim()) ?? {};
  } catch {
    return undefined;
  }
  const lock = project.first(...Object.keys(LOCK_FILES)) as keyof typeof LOCK_FILES | undefined;
  const manager =
    /^(npm|pnpm|yarn|bun)@/.exec(typeof manifest.packageManager === 'string' ? manifest.packageManager : '')?.[1] ??
    (lock ? LOCK_FILES[lock] : 'npm');
  const script = manifest.scripts?.test;
  if (typeof script !== 'string' || !script.trim() || script.includes('no test specified')) {
    return manager === 'bun' ? { run: 'bun test', detectedFrom: lock ?? 'package.json' } : undefined;
  }
  return { run: manager === 'bun' ? 'bun run test' : `${manager} test`, detectedFrom: 'package.json' };
}

function python(project: Project): Detected | undefined {
  const testFiles = ['', 'tests', 'test'].flatMap((folder) =>
    project.list(folder).flatMap((name) => (/^(test_.*|.*_test|conftest)\.py$/.test(name) ? [join(folder, name)] : [])),
  );
  const detectedFrom =
    project.first('pytest.ini') ??
    ['pyproject.toml', 'setup.cfg', 'tox.ini'].find((file) => project.read(file).includes('pytest')) ??
    testFiles[0] ??
    (project.first('tests', 'test') && project.first('pyproject.toml', 'setup.py'));
  if (!detectedFrom) return undefined;
  if (project.first('uv.lock')) return { run: 'uv run pytest', detectedFrom: 'uv.lock' };
  return { run: `${project.first('.venv/bin/python', 'venv/bin/python') ?? 'python3'} -m pytest`, detectedFrom };
}

function ctest(project: Project): Detected | undefined {
  if (!/enable_testing|include\s*\(\s*CTest/i.test(project.read('CMakeLists.txt'))) return undefined;
  const folders = ['build', ...project.list(''), ...project.list('build').map((name) => `build/${name}`)];
  const build = shellQuote(folders.find((folder) => project.first(`${folder}/CMakeCache.txt`)) ?? 'build');
  const test = `ctest --test-dir ${build} --output-on-failure --no-tests=error`;
  return {
    name: 'ctest',
    run: `cmake -S . -B ${build} && cmake --build ${build} && ${test}`,
    detectedFrom: 'CMakeLists.txt',
  };
}

function make(project: Project): Detected | undefined {
  const detectedFrom = project.first('GNUmakefile', 'Makefile', 'makefile');
  const rules = detectedFrom ? project.read(detectedFrom) : '';
  const target = ['test', 'check', 'tests'].find((name) =>
    new RegExp(`^(?! )(?=[\\w. -]*:(?!=))([\\w.-]+ +)*${name}[ :]`, 'm').test(rules),
  );
  return detectedFrom && target ? { run: `make ${target}`, detectedFrom } : undefined;
}

const byFile =
  (files: string[], command: (project: Project) => string) =>
  (project: Project): Detected | undefined => {
    const detectedFrom = project.first(...files);
    return detectedFrom ? { run: command(project), detectedFrom } : undefined;
  };

const DETECTORS = [
  javascript,
  python,
  byFile(
    ['Cargo.toml'],
    (project) => `cargo test${project.read('Cargo.toml').includes('[workspace') ? ' --workspace' : ''} --no-fail-fast`,
  ),
  byFile(['go.mod'], () => 'go test ./...'),
  byFile(['pom.xml'], (project) => `${project.first('./mvnw') ?? 'mvn'} --batch-mode --offline --fail-at-end test`),
  byFile(
    ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'],
    (project) => `${project.first('./gradlew') ?? 'gradle'} test --offline --continue`,
  ),
  ctest,
];

/** Otherwise the model would do all its work before any check said so. */
export function lacksPackages(root: string): boolean {
  const project = projectAt(root);
  return (
    /"(d|devD)ependencies"\s*:\s*\{\s*"/.test(project.read('package.json')) &&
    !project.first('node_modules', '.pnp.cjs')
  );
}

function projectAt(root: string): Project {
  return {
    first: (...paths) => paths.find((path) => existsSync(join(root, path))),
    read: (path) =>
      attempt(() => {
        const stat = statSync(join(root, path));
        return stat.isFile() && stat.size <= LIMITS.settingsBytes ? readFileSync(join(root, path), 'utf8') : '';
      }) ?? '',
    list: (folder) => attempt(() => readdirSync(join(root, folder))) ?? [],
  };
}

export function detectChecks(root: string): Detected[] {
  const project = projectAt(root);
  const found = DETECTORS.flatMap((detect) => detect(project) ?? []);
  // A Makefile beside another build system usually wraps it, and running both would double the time.
  return found.length > 0 ? found : [make(project) ?? []].flat();
}
