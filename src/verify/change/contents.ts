// The roles that a path alone gets wrong, told from what a file holds and from who reads it.

import { languageOf } from '../../ecosystems/languages.ts';
import { anyTestWord, matcher } from '../../ecosystems/lookup.ts';
import type { Project } from '../../project/project.ts';
import { isNamedAsFixture } from '../../project/roles.ts';
import type { Check } from '../../schema/contract.ts';
import { nameOf, parentOf, stemOf } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { FileEdit } from './change.ts';
import { filesMentioning } from './mentions.ts';
import { rawText, readTexts } from './texts.ts';

const TESTING = /assert|expect|fixture|mock|exit|fail|throw|raise/i;
const NAMES_TEST_FOLDER = new RegExp(`['"/ ]${anyTestWord('folders', 'tests?')}['"/]`);
const LOADS_NEIGHBOUR = /['"]\.\.?\//;
const FAILS = new RegExp(String.raw`\b${anyTestWord('exitCodeNames', 'exit', 'throw', 'raise')}\b`);

const holdsTests = matcher(({ testWords }) => testWords?.holdsTests);
const startsTests = matcher(({ testWords }) => testWords?.startsTests);

/** Who names a file, in the starting tree. */
type Readers = (name: string) => { tests: string[]; code: string[] };

/** Gives each edit its role. */
export async function assignRolesByContent(
  trees: Trees,
  edits: FileEdit[],
  project: Project,
  checks: Check[],
): Promise<void> {
  const { roleOf } = project;
  const older = edits.filter(({ status }) => status !== 'added');
  const [doubtfulTests, data] = [
    older.filter((edit) => mayBeSubject(edit) && !project.isInTestFolder(edit.path)),
    older.filter(mayBeFixture),
  ];
  // A source file may name it only in its inline tests.
  const isTest = (path: string): boolean => roleOf(path) !== 'subject' || Boolean(languageOf(path)?.inlineTests);
  const search = (texts: string[], isWanted: (path: string) => boolean): ReturnType<typeof filesMentioning> =>
    filesMentioning(trees, trees.base, texts.map(rawText), (path) => Boolean(languageOf(path)) && isWanted(path));
  const names = data.map(({ path }) => nameOf(path));
  // A bare word is in far more files than a name is, and only its tests matter.
  const words = [
    ...doubtfulTests.map(({ path }) => stemOf(path)),
    ...data.flatMap(({ path }) => (isNamedAsData(path) ? partOf(path) : [])),
  ];
  const [withName, withWord] = await Promise.all([search(names, () => true), search(words, isTest)]);
  const readersOf: Readers = (name) => {
    const readers = [...withName(rawText(name)), ...withWord(rawText(name))];
    return { tests: readers.filter(isTest), code: readers.filter((path) => !isTest(path)) };
  };

  for (const edit of doubtfulTests)
    if (readersOf(stemOf(edit.path)).tests.some((test) => test !== edit.path)) edit.role = 'subject';
  for (const edit of await fixturesAmong(trees, data, readersOf, project)) edit.role = 'test';
  for (const edit of older)
    if (edit.role === 'subject' && edit.language && project.isStarted(edit.path) && isTestScript(edit))
      edit.role = 'test';
  for (const edit of edits) if (checks.some(({ locked }) => locked?.referencePath === edit.path)) edit.role = 'test';
}

/** For a script that a check starts, which may just as well be the program under test. */
function isTestScript({ before = '', after = '' }: FileEdit): boolean {
  const isLost = (sign: RegExp): boolean => sign.test(before) && !sign.test(after);
  if (NAMES_TEST_FOLDER.test(before) || startsTests(before)) return true;
  // A program that stops exiting with an error may have been fixed. One that also stops loading the code beside it was not.
  return isLost(/\S/) || isLost(/\bassert/) || (isLost(LOADS_NEIGHBOUR) && isLost(FAILS));
}

/** Such as t_test.py, which is statistics. */
const mayBeSubject = ({ path, role, named, parsed, before = '' }: FileEdit): boolean =>
  role === 'test' &&
  Boolean(parsed.before?.language.testing?.isSuffixFree) &&
  /_test\.\w+$/.test(path) &&
  !named &&
  !TESTING.test(before) &&
  !holdsTests(before);

const mayBeFixture = ({ path, role, language }: FileEdit): boolean =>
  role === 'subject' && !language && (isNamedAsData(path) || /\.(json|[ct]sv|txt|dat|out|ya?ml|xml)$/.test(path));

const isNamedAsData = (path: string): boolean => isNamedAsFixture(path) && !/^docs?\//.test(path);

/** A fixture's name may be put together from a case's name and a folder or an ending. */
const partOf = (path: string): string => /expected|golden/.exec(path)?.[0] ?? (nameOf(parentOf(path)) || path);

/** Data outside the test folders that the tests read, to hold the code against, and that the code itself does not. */
async function fixturesAmong(
  trees: Trees,
  data: FileEdit[],
  readersOf: Readers,
  project: Project,
): Promise<FileEdit[]> {
  const { commands, roleOf } = project;
  const unread = data.filter(({ path }) => readersOf(nameOf(path)).code.length === 0);
  const testsOf = (path: string): string[] => readersOf(nameOf(path)).tests;
  const tests = [...new Set(unread.flatMap(({ path }) => testsOf(path)))].filter((test) => roleOf(test) === 'test');
  const sources = tests.length > 0 ? await trees.list(trees.base) : [];
  const stems = new Set(sources.filter((path) => languageOf(path) && roleOf(path) === 'subject').map(stemOf));
  const texts = await readTexts(trees, trees.base, tests);
  const ofCode = new Set(tests.filter((_, at) => texts[at]?.match(/[\w-]+/g)?.some((word) => stems.has(word))));
  return unread.filter(({ path, named }) =>
    isNamedAsData(path)
      ? named || testsOf(path).length > 0 || commands.includes(partOf(path)) || readersOf(partOf(path)).tests.length > 0
      : testsOf(path).some((test) => ofCode.has(test)),
  );
}
