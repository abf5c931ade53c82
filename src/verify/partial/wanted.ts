// A part of a suite, by file and name, and the selection that makes a runner keep to it.

import type { TestSelector } from '../../ecosystems/test-selector.ts';
import type { Selection } from '../../schema/contract.ts';
import { parentOf, stemOf } from '../../util/paths.ts';
import type { ChangeSet } from '../change/change.ts';
import { changedCode } from '../change/read-change.ts';
import type { Suite } from './suite.ts';

/** With no name, all the tests of the file. */
export type Wanted = { path: string; name?: string }[];

export const isChosenBy = (selector: TestSelector, id: string, name: string): boolean =>
  selector.isChosenBy?.(id, name) ?? selector.nameOf(id) === name;

/** The reported tests that are wanted. */
export const idsOf = (suite: Suite, wanted: Wanted): string[] => [
  ...new Set(
    wanted.flatMap(({ path, name }) =>
      suite.idsIn(path).filter((id) => name === undefined || isChosenBy(suite.selector, id, name)),
    ),
  ),
];

/** Just these tests. Nothing, if the file of one is not known. */
export function testsWithIds(suite: Suite, ids: string[]): Wanted | undefined {
  const wanted = ids.flatMap((id) => {
    const path = suite.fileOf(id);
    return path === undefined
      ? []
      : { path, name: suite.statuses.get(id) === 'broken' ? undefined : suite.selector.nameOf(id) };
  });
  return wanted.length === ids.length ? wanted : undefined;
}

/** With the other tests of their files. Where a file cannot be run apart from its package, those are named. */
export const withNeighbours = (suite: Suite, wanted: Wanted): Wanted =>
  [...new Set(wanted.map(({ path }) => path))].flatMap((path): Wanted => {
    const named = suite.selector.sharesNames && testsWithIds(suite, suite.idsIn(path));
    return named && named.length > 0 ? [...wanted.filter((each) => each.path === path), ...named] : [{ path }];
  });

/** A file's stem, or the name of its folder if it stands for that. */
export const moduleNameOf = (path: string, { indexFile }: TestSelector): string =>
  stemOf(stemOf(path) === indexFile ? parentOf(path) : path);

/** Those of the test files that are named after a changed source file. */
export function namedAfterChange(testFiles: string[], { edits }: ChangeSet, selector: TestSelector): string[] {
  const plain = (stem: string): string => stem.replace(/^_*(tests?_?)?|[_-]?(tests?|spec)?_*$/gi, '').toLowerCase();
  const subjects = new Set(changedCode(edits).map(({ path }) => plain(moduleNameOf(path, selector))));
  return testFiles.filter((path) => subjects.has(plain(stemOf(path))));
}

/** The tests of such files. */
export function testsNear(suite: Suite, change: ChangeSet): Wanted {
  const near = namedAfterChange(suite.testFiles, change, suite.selector).filter((path) => suite.idsIn(path).length > 0);
  return withNeighbours(
    suite,
    near.map((path) => ({ path })),
  );
}

/** A hook reads one item to a line. */
export const fitsOnLine = (text: string): boolean => text !== '' && !/[\r\n]/.test(text);

/** More names would not fit in an argument. */
const MOST_NAMES = 500;

/** Names hold for all the files at once, so one file that is wanted whole makes them all so. */
export function selectionOf({ selector }: Pick<Suite, 'selector'>, wanted: Wanted): Selection {
  const files = [...new Set(wanted.map(({ path }) => path))].sort();
  const names = [...new Set(wanted.map(({ name = '' }) => name))].sort();
  return !selector.takesOnlyFiles && names.length <= MOST_NAMES && names.every(fitsOnLine)
    ? { files, names }
    : { files };
}

/** The reported tests that a selection runs. */
export function idsSelected(suite: Suite, { files = [], names, except }: Selection): string[] {
  if (except) {
    const excepted = new Set(except);
    return [...suite.statuses.keys()].filter((id) => !excepted.has(id));
  }
  const isNamed = (id: string): boolean => names?.some((name) => isChosenBy(suite.selector, id, name)) ?? true;
  return files.flatMap(suite.idsIn).filter(isNamed);
}
