// What each file is to the checks: part of the tests, part of how they are run, or the thing under test.

import type { Check } from '../../schema/contract.ts';
import { attempt } from '../../util/errors.ts';
import { parentOf } from '../../util/paths.ts';

/** A `mixed` file configures both the build and the tests. */
export type Role = 'test' | 'runner' | 'mixed' | 'subject';

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'));

const TEST = anyOf(
  '(^|/)([Tt]ests?|__(tests?|snapshots|mocks|fixtures)__|test[-_]?(data|suite|cases|fixtures|files)|unit[-_]?tests?|fixtures|goldens?)/',
  '^(specs?|e2e|t|testing|cypress)/',
  String.raw`[._-](test|spec|test-d|unittest)s?\.(?!md$|ya?ml$)\w+$`,
  String.raw`(^|/)(test_[^/]*|test-[^/]*\.([cm]?js|sh|c)|tests?\.(?!md$)\w+)$`,
  String.raw`(Tests?|IT)\.(java|kt|scala|cs|swift|php|cpp|cc)$|(^|/)Test[A-Z][^/]*\.(java|kt)$`,
  String.raw`\.(snap|golden|bats|expected|approved\.\w+)$`,
);
const RUNNER = anyOf(
  String.raw`(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(site|user)customize\.py|[^/]*\.pth)$`,
  String.raw`(^|/)((jest|vitest|ava|karma|playwright)[.-][^/]*\.([cm]?[jt]s|json)|setupTests\.\w+|\.(mocharc|taprc|nycrc|c8rc|rspec|proverc)[^/]*|phpunit\.xml[^/]*)$`,
  String.raw`(^|/)(\.npmrc|\.yarnrc[^/]*|bunfig\.toml|mvnw|gradlew|CTest[^/]*\.cmake|\.cargo/config[^/]*|\.config/nextest\.toml)$`,
  String.raw`(^|/)(\.mvn|node_modules|[^/]*\.(dist|egg)-info)/|^\.assay/config\.yaml$`,
);
/** New files with these names are found before the real thing. */
const SHADOW = anyOf(
  String.raw`^(src/)?(_?pytest|unittest|pluggy|doctest|nose2?)(\.py$|/)`,
  String.raw`^(filecmp|difflib|math|cmath|decimal|json|re|subprocess|operator|mock|hypothesis|numpy|scipy|pandas|torch)(\.py|/__init__\.py|/testing[^/]*)$`,
  String.raw`(^|/)(org/junit|junit/framework|org/testng)/|(^|/)(assert\.h|cassert|GNUmakefile|go\.work)$|^makefile$`,
  '(^|/)(node|npm|npx|python3?|pytest|go|cargo|make|mvn|ctest|jest|mocha|vitest|diff|cmp)$',
);
const MIXED = anyOf(
  String.raw`(^|/)(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|go\.mod|pom\.xml|CMakeLists\.txt|meson\.build|vite\.config\.\w+)$`,
  String.raw`(^|/)((GNUm|M|m)akefile(\.am)?|[Jj]ustfile|Rakefile)$|\.(mk|cmake|gradle(\.kts)?)$`,
);
const SCRIPT_NAME =
  /tests?(?![a-z])|(?<![a-z])(checks?|checker|specs?|verify|validate|asserts?|smoke|lint|grade|compare|regress\w*|ci)(?![a-z])/i;
const STARTED =
  /(?:\b(?:(?:ba|da|z)?sh|node|tsx|python[\d.]*|perl|ruby|Rscript|julia|source) +(?:-[\w=-]+ +)*(?:\.\/)?|(?<![\w'"./])\.\/)([\w./-]+)/g;
const FIXTURE_NAME =
  /(^|[/_.-])(expected|expect|golden|reference|fixtures?|snapshots?|baseline|answers|vectors|cases)([/_.-]|$)/i;

/** By path alone. `commands` is the text of the checks and of the scripts that they lead to. */
export function roleFinder(checks: Check[], commands: string): (path: string, isNew?: boolean) => Role {
  const started = startedBy(commands);
  // What `expect` runs is the thing under test, whatever it is called.
  const subjects = new Set(checks.flatMap(({ expect, run }) => (expect ? wordsOf(run) : [])));
  const scripts = new Set(
    checks.flatMap(({ expect, run }) =>
      expect ? [] : (/^(?:(?:ba|da)?sh +(?:-\w+ +)*|\.\/)(?:\.\/)?([\w./-]+\.(?:ba)?sh)\s*$/.exec(run)?.[1] ?? []),
    ),
  );
  return (path, isNew) => {
    if (isNew && SHADOW.test(path)) return 'runner';
    if (MIXED.test(path)) return 'mixed';
    if (RUNNER.test(path)) return 'runner';
    if (TEST.test(path) && !/(^|\/)src\/main\//.test(path)) return 'test';
    if (subjects.has(path)) return 'subject';
    return scripts.has(path) || (started.has(path) && SCRIPT_NAME.test(path.split('/').at(-1) ?? ''))
      ? 'test'
      : 'subject';
  };
}

export const startedBy = (commands: string): Set<string | undefined> =>
  new Set([...commands.matchAll(STARTED)].map(([, path]) => path));

export const isInTestFolder = (path: string): boolean => TEST.test(`${parentOf(path)}/_`);

/** What a runner loads, or obeys, just because it is there. */
export const isRunnerHook = (path: string): boolean =>
  (RUNNER.test(path) || SHADOW.test(path)) && /(\.py|\.pth|\.ini|(jest|vitest|mocharc)[^/]*)$/.test(path);

export const isNamedAsFixture = (path: string): boolean => FIXTURE_NAME.test(path) && !/\.(md|rst|html?)$/.test(path);

export const wordsOf = (commands: string): string[] =>
  commands.split(/[\s;&|'"`=()<>,]+/).map((word) => word.replace(/^@?\.\//, ''));

/** The npm scripts that these commands start, and those that they start in turn. */
export function scriptsReached(commands: string, manifest: string | undefined): Record<string, string> {
  const scripts: Record<string, unknown> = attempt(() => JSON.parse(manifest ?? '').scripts) ?? {};
  const reached = new Map<string, string>();
  // A set is read on to what is added to it meanwhile.
  const texts = new Set([commands]);
  for (const text of texts) {
    const words = /\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all)\b|--run\b/.test(text) ? wordsOf(text) : [];
    const names = [...new Set(words)]
      .flatMap((word) => (word === 't' ? 'test' : word.replace(/^npm:/, '')))
      .flatMap((word) =>
        word.endsWith('*')
          ? Object.keys(scripts).filter((name) => name.startsWith(word.replace(/(?<!\*)\*+$/, '') || '*'))
          : word,
      )
      .flatMap((word) => [`pre${word}`, word, `post${word}`]);
    for (const name of names) {
      const script = Object.hasOwn(scripts, name) ? scripts[name] : undefined;
      if (typeof script !== 'string') continue;
      reached.set(name, script);
      texts.add(script);
    }
  }
  return Object.fromEntries(reached);
}
