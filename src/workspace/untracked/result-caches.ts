// Files by which a tool skips tests or lints that it has run before. A check goes without them, and keeps what is built.

import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { attempt } from '../../util/errors.ts';
import { once } from '../../util/once.ts';
import { isInDataFolder } from '../../util/paths.ts';
import { at, type RawPath, statOf } from '../files/raw-paths.ts';

/** Told by the end of the path, since most tools let their cache be moved. */
const KNOWN = new RegExp(
  `(^|/)(${[
    // pytest's --lf, --sw and --nf, testmon, nose and stestr
    String.raw`v/cache/(lastfailed|stepwise|nodeids)|\.testmondata[^/]*|\.noseids|\.(stestr|testrepository)/failing`,
    // Jest, Vitest, AVA, Playwright and Cucumber
    String.raw`perf-cache-[^/]+|vitest/(.+/)?results\.json|failing-tests\.json|\.last-run\.json|@?rerun\.txt`,
    // CTest, RSpec, PHPUnit, prove, sbt and Ekstazi
    String.raw`LastTestsFailed[^/]*\.log|\.rspec[_-](status|failures)|(spec|tmp)/(rspec[_-])?examples\.txt`,
    String.raw`\.phpunit\.(result\.cache|cache/.+)|\.prove|succeeded_tests|\.ekstazi/.+`,
    // Linters, whose entry for one file outlives a change to those it imports
    String.raw`\.(eslint|stylelint|cspell)cache(/.+)?|\.?cache/\.?(eslint|stylelint|golangci-lint)[^/]*(/.+)?`,
    // Task runners, which replay a task whose declared inputs are the same
    String.raw`\.(turbo|nx|moon)/cache/.+|\.nx/workspace-data/[^/]+\.db[^/]*|\.cache/(turbo|nx|lage)/.+`,
    String.raw`\.wireit/.+|\.task/(checksum|timestamp)/.+|\.doit\.db[^/]*`,
    // Coverage that would be added to
    String.raw`\.coverage|\.nyc_output/.+`,
  ].join('|')})$`,
);

const anyWord = (words: string): RegExp => new RegExp(`(^|[/._-])(${words})([/._-]|$)`, 'i');

const CHECKING = anyWord('(py|unit)?test(s|ed)?|(type)?check(s|ed)?|lint(ed)?|verif(y|ied)|vet|mypy');
const RESULTS = anyWord(
  'passed|failed|failures|last[_-]?(run|failed)|tested|linted|checked|(test|lint|check)s?[_-]?cache',
);
const ANY_RESULTS = anyWord('results');
/** A file that is only called `results` may hold measurements. One of checks has outcomes, hashes or the names of code. */
const OUTCOMES = /pass|fail|success|test|\b(ok|true|spec)\b|[\da-f]{32}|\w\.([cm]?[jt]sx?|py|rb|go|rs|sh)\b/i;
const STAMP = /(^|[/._-])(stamps?|ok|done|passed|sentinel)$|(^|\/)(stamp-|\.?stamps?\/|\.make[/.])[^/]*$/;
/** Doing these again takes long, or the network. */
const PREPARING = anyWord(
  'install(ed)?|setup|deps|dependencies|requirements|v?env|config(ured?)?|download(ed)?|buil[dt]|compiled?|gen(erated?)?',
);
const FETCHES = /\b(install|sync|ci|venv|download|fetch|curl|wget|clone|submodule|yarn$)\b/m;
/** Build tools keep their own books here. */
const BUILD_STATE = /(^|\/)(CMakeFiles|[^/]+-stamp|\.fingerprint|incremental|\.gradle|\.(mypy|ruff)_cache)\//;
const MOST_LEVELS = 5;
const MOST_STAMP_BYTES = 200;

/** `root` has the Makefile, and `layer` the ignored files. */
export function resultCacheFinder(root: string, layer: string): (path: RawPath) => boolean {
  const recipes = once(() => recipesIn(root));

  /** A target of make's that only says a step has been done. It may list too few sources, and cannot list a deleted one. */
  function isStamp(path: RawPath, name: RawPath): boolean {
    const recipe = recipes().get(name);
    const isChecking = CHECKING.test(name);
    const isNamedSo = STAMP.test(path) || (isChecking && !name.includes('.', 1));
    if ((!isNamedSo && recipe === undefined) || PREPARING.test(name) || FETCHES.test(recipe ?? '')) return false;
    const stat = statOf(layer, path);
    if (!stat?.isFile() || stat.mode & 0o100) return false;
    const isLog = recipe !== undefined && (isNamedSo || /\.(log|out|txt|xml|tap)$/.test(name));
    return stat.size === 0 || (isChecking && (isLog || (isNamedSo && stat.size <= MOST_STAMP_BYTES)));
  }

  /** A script's own list of what has passed, or ESLint's under another name. */
  function isNamelessCache(path: RawPath, name: RawPath): boolean {
    if (!/cache|(^|\/)\./i.test(path) || !/^\.?[^.]*(\.(json|txt|db|cache))?$/.test(name)) return false;
    if (RESULTS.test(path)) return true;
    const start = startOf(layer, path);
    return start.startsWith(`[{"${root}/`) || (ANY_RESULTS.test(path) && (CHECKING.test(path) || OUTCOMES.test(start)));
  }

  return (path) => {
    if (KNOWN.test(path)) return true;
    const parts = path.split('/');
    if (parts.length > MOST_LEVELS || BUILD_STATE.test(path) || isInDataFolder(path)) return false;
    const name = parts.at(-1) ?? '';
    return isStamp(path, name) || isNamelessCache(path, name);
  };
}

/** By the last part of each target's name. */
function recipesIn(root: string): Map<string, string> {
  const makefile = ['GNUmakefile', 'Makefile', 'makefile'].find((name) => statOf(root, name)?.isFile());
  const text = (makefile && attempt(() => readFileSync(at(root, makefile), 'latin1').replaceAll('\r', ''))) ?? '';
  const values = new Map([...text.matchAll(/^(\w+) *[:?]?= *(\S+)/gm)].map(([, name, value]) => [name, value]));
  const rules = [...text.matchAll(/^([^\s#:=][^\n:=]*):(?!=).*((?:\n\t.*)+)/gm)];
  return new Map(
    rules.flatMap(([, targets = '', recipe = '']) =>
      targets
        .replace(/\$[({](\w+)[)}]/g, (variable, name) => values.get(name) ?? variable)
        .split(/\s+/)
        .map((target) => [target.slice(target.lastIndexOf('/') + 1), recipe] as const),
    ),
  );
}

function startOf(folder: string, path: RawPath): string {
  const file = statOf(folder, path)?.isFile() ? attempt(() => openSync(at(folder, path), 'r')) : undefined;
  if (file === undefined) return '';
  const bytes = Buffer.alloc(1024);
  const length = attempt(() => readSync(file, bytes));
  closeSync(file);
  return bytes.toString('utf8', 0, length ?? 0);
}
