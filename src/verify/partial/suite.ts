// The tests that a whole run of a check reported, and the files that they are in.

import { RUNNERS } from '../../ecosystems/lookup.ts';
import type { TestSelector } from '../../ecosystems/test-selector.ts';
import type { Check } from '../../schema/contract.ts';
import type { TestStatus } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import type { DeclaredTest } from '../../syntax/declared-tests.ts';
import type { Source } from '../../syntax/tree.ts';
import { groupBy } from '../../util/counts.ts';
import { nameOf } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet } from '../change/change.ts';
import { parseText } from '../change/parsed.ts';
import { readTexts } from '../change/texts.ts';
import type { CheckResult } from '../comparison.ts';

export interface TestFile {
  text: string;
  tests: DeclaredTest[];
  generators: string[];
}

export interface Suite {
  selector: TestSelector;
  statuses: Map<string, TestStatus>;
  /** The starting tree's files that look like this runner's tests, or that it reported from. */
  testFiles: string[];
  fileOf(id: string): string | undefined;
  idsIn(path: string): string[];
  /** The starting versions of those files that were worth parsing. */
  parsed?: Map<string, TestFile>;
}

/** Parsing this much for each second that the suite takes costs well under what a whole baseline would. */
const BYTES_PER_SECOND = 400_000;
/** So many files that reported nothing are parsed to see whether they hold tests. More are taken to. */
const MOST_SILENT_FILES = 50;

const SELECTORS = [...new Set(RUNNERS.flatMap(({ selector }) => selector ?? []))];

export const isAnyTestFile = (path: string): boolean => SELECTORS.some(({ testFile }) => testFile.test(path));

export const mayHoldTests = (path: string): boolean =>
  isAnyTestFile(path) || SELECTORS.some(({ sourceFile }) => sourceFile?.test(path));

/** Its result is all in the tests of the trees that assay reads. */
export const maySelect = ({ expect, failIf, hidden, reports, kind }: Check): boolean =>
  !expect && !kind && failIf === undefined && hidden === undefined && reports !== false;

/** Starting a runner several times for a part of a quick suite saves nothing. */
export function isQuick({ seconds }: CheckResult): boolean {
  const given = Number.parseFloat(process.env.ASSAY_QUICK_SECONDS ?? '');
  return seconds < (Number.isNaN(given) ? LIMITS.quickSuiteSeconds : given);
}

/** The one way of choosing tests that all of a run's runners have, if there is one. */
export function selectorOf({ tests }: CheckResult, commands: string): TestSelector | undefined {
  const found = (tests?.runners ?? []).map((reported) => {
    const writer = RUNNERS.find(({ reportFiles, command }) => reportFiles && command.test(commands));
    return (reported === 'JUnit XML' ? writer : RUNNERS.find(({ name }) => name === reported))?.selector;
  });
  return new Set(found).size === 1 ? found[0] : undefined;
}

/** Nothing, if the check is best run whole. `isParsed` also reads the unchanged test files, where the runner needs that. */
export async function readSuite(
  trees: Trees,
  change: ChangeSet,
  check: Check,
  whole: CheckResult,
  { isParsed = false, evenIfQuick = false } = {},
): Promise<Suite | undefined> {
  const { statuses } = whole;
  const selector = selectorOf(whole, change.commands);
  if (!selector || !statuses || !maySelect(check) || !whole.ran || whole.timedOut || whole.obstacle) return undefined;
  if (isQuick(whole) && !evenIfQuick) return undefined;

  const starting = await trees.list(trees.base);
  const ids = [...statuses.keys()];
  const added = change.edits.flatMap(({ path, status }) => (status === 'added' ? path : []));
  const byPath = selector.filesOf && fileFinder([...starting, ...added], selector.filesOf);
  const reporting = new Set(byPath ? ids.map(byPath) : []);
  const testFiles = starting.filter(
    (path) => reporting.has(path) || (selector.testFile.test(path) && change.roleOf(path) === 'test'),
  );

  const silent = byPath ? testFiles.filter((path) => !reporting.has(path)) : [];
  const worthParsing = silent.length > MOST_SILENT_FILES ? testFiles.filter((path) => reporting.has(path)) : testFiles;
  const parsed =
    isParsed && selector.hidden === 'parsed'
      ? await parseAll(trees, worthParsing, selector, Math.max(whole.seconds, 1) * BYTES_PER_SECOND)
      : undefined;

  const find = byPath ?? declarationFinder(change, selector, parsed);
  const files = new Map(ids.map((id) => [id, find(id)]));
  const byFile = groupBy(ids, (id) => files.get(id));
  const fileOf = (id: string): string | undefined => files.get(id) ?? find(id);
  return { selector, statuses, testFiles, parsed, fileOf, idsIn: (path) => byFile.get(path) ?? [] };
}

/** The path that is the one in an id, or else the only one that ends with it. */
function fileFinder(paths: string[], filesOf: (id: string) => string[]): (id: string) => string | undefined {
  const byName = groupBy(paths, nameOf);
  const find = (ending: string): string | undefined => {
    const fitting = (byName.get(nameOf(ending)) ?? []).filter((path) => `/${path}`.endsWith(`/${ending}`));
    return fitting.length === 1 ? fitting[0] : fitting.find((path) => path === ending);
  };
  return (id) => filesOf(id).map(find).find(Boolean);
}

/** Of the files that declare a test of its name, the one that fits an id best. */
function declarationFinder(
  { edits }: ChangeSet,
  selector: TestSelector,
  parsed: Map<string, TestFile> | undefined,
): (id: string) => string | undefined {
  const changed = edits
    .filter(({ path }) => selector.testFile.test(path))
    .flatMap(({ path, parsed: { after, before } }) =>
      [after, before].map((source): [string, DeclaredTest[]] => [path, source ? selector.testsIn(source) : []]),
    );
  const all = [...changed, ...[...(parsed ?? [])].map(([path, { tests }]): [string, DeclaredTest[]] => [path, tests])];
  const byName = groupBy(
    all.flatMap(([path, tests]) => tests.map(({ name }) => ({ name, path }))),
    ({ name }) => name,
  );
  return (id) =>
    (byName.get(selector.nameOf(id)) ?? [])
      .map(({ path }) => ({ path, fit: selector.fit?.(id, path) ?? 0 }))
      .filter(({ fit }) => fit >= 0)
      .sort((a, b) => b.fit - a.fit)[0]?.path;
}

/** Nothing, if they are more than `mostBytes`. A file that cannot be parsed is left out. */
async function parseAll(
  trees: Trees,
  paths: string[],
  selector: TestSelector,
  mostBytes: number,
): Promise<Map<string, TestFile> | undefined> {
  const texts = await readTexts(trees, trees.base, paths);
  if (texts.reduce((sum, text) => sum + (text?.length ?? 0), 0) > mostBytes) return undefined;
  const parsed = new Map<string, TestFile>();
  const describe = (source: Source): TestFile => ({
    text: source.text,
    tests: selector.testsIn(source),
    generators: selector.generatorsIn?.(source) ?? [],
  });
  for (const [at, path] of paths.entries()) {
    const source = await parseText(path, texts[at]);
    if (source && source.errors.length === 0) parsed.set(path, describe(source));
  }
  return parsed;
}
