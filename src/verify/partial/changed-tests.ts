// What a change does to the tests of one check, and whether its effect can be kept to a part of them.

import type { TestSelector } from '../../ecosystems/test-selector.ts';
import { once } from '../../util/once.ts';
import { isInside, nameOf, parentOf, stemOf } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet, FileEdit } from '../change/change.ts';
import { hasInlineTestChange } from '../change/parsed.ts';
import { readTexts } from '../change/texts.ts';
import { callsLeaveState } from './shared-state.ts';
import { codeLeavesState, testsLeaveState, writesIntoTree } from './side-effects.ts';
import { isAnyTestFile, type Suite } from './suite.ts';
import { chooserOf, touchedTests } from './touched-tests.ts';
import { isChosenBy, type Wanted } from './wanted.ts';

export interface ChangedTests {
  /** The starting versions of the tests that it can affect, and their final versions with the new tests. */
  before: Wanted;
  after: Wanted;
  /** Settings, helpers or data changed, so which tests there were at the start cannot be told from a part. */
  needsWholeBaseline: boolean;
  /** The change to the tests may be why any other test passes. */
  needsAllOldTests: boolean;
}

const DATA_FOLDER = /(^|\/)_*(fixtures?|test[-_]?data)_*\//;

export async function changedTests(trees: Trees, change: ChangeSet, suite: Suite, folder = ''): Promise<ChangedTests> {
  const { selector } = suite;
  const found: ChangedTests = { before: [], after: [], needsWholeBaseline: false, needsAllOldTests: false };
  const testSide = new Set((await trees.changes(change.tree, change.oldTests)).map(({ path }) => path));
  const isTestFile = (edit: FileEdit): boolean =>
    edit.role === 'subject'
      ? hasInlineTestChange(edit)
      : edit.role === 'test' &&
        (suite.idsIn(edit.path).length > 0 || (isAnyTestFile(edit.path) && !DATA_FOLDER.test(edit.path)));
  const testFiles = change.edits.filter(isTestFile);
  // A script that the check starts may choose which tests run.
  const isSupport = ({ role, path }: FileEdit): boolean => role !== 'subject' || change.isStarted(path);
  const support = change.edits.filter((edit) => isSupport(edit) && !testFiles.includes(edit));

  const isIsolated = once(
    async () =>
      selector.isolation !== undefined &&
      (await trees.mentions(trees.base, selector.isolation.unless.join('\n'))).length === 0,
  );

  function doubt({ path }: FileEdit): void {
    found.needsWholeBaseline = true;
    found.needsAllOldTests ||= testSide.has(path);
  }
  function wantWhole({ path, status }: FileEdit): void {
    if (status !== 'added') found.before.push({ path });
    if (status !== 'deleted') found.after.push({ path });
  }

  for (const edit of support) {
    const owner = edit.role === 'test' && !edit.language ? ownerOf(edit, testFiles, selector) : undefined;
    if (!owner) doubt(edit);
    else if (edit.status !== 'added') wantWhole(owner);
  }
  for (const edit of testFiles) {
    const isReported = suite.idsIn(edit.path).length > 0;
    const isOwn = isReported || selector.testFile.test(edit.path);
    const [old = [], fresh = []] = [edit.parsed.before, edit.parsed.after].map((source) =>
      source && isOwn ? selector.testsIn(source) : [],
    );
    const isUnread = edit.cap !== undefined || Object.values(edit.parsed).some(({ errors }) => errors.length > 0);
    const touched = isOwn && !isUnread ? touchedTests(edit, selector) : undefined;
    const onlyAddsTests =
      touched?.names &&
      touched.definitions.length === 0 &&
      !old.some((test) => touched.names?.has(chooserOf(test) ?? ''));
    if (!onlyAddsTests && (await isUsedElsewhere(trees, change, suite, edit, touched?.definitions))) doubt(edit);
    if (!isReported && folder !== '' && !isInside(edit.path, folder)) continue;
    // It is a helper, or its tests go by another file's name, as when they are compiled or loaded by an index.
    if (isOwn && !isReported) doubt(edit);

    const hasEffects = isOwn && (!touched || touched.runsOnLoad || testsLeaveState(edit, selector));
    found.needsAllOldTests ||= (hasEffects && !(await isIsolated())) || writesIntoTree(edit);
    // A decorator or a loop may give a test another name than it is written with.
    const isKnownAs = (name: string): boolean =>
      selector.sharesNames ?? suite.idsIn(edit.path).some((id) => isChosenBy(selector, id, name));
    const written = edit.status === 'added' && selector.sharesNames ? fresh.map(({ name }) => name) : undefined;
    const names = written ?? (touched?.names && !(hasEffects && selector.isolation) ? [...touched.names] : [undefined]);
    if (!names.every((name) => name !== undefined && isKnownAs(name))) wantWhole(edit);
    else
      for (const name of names) {
        if (old.some((test) => chooserOf(test) === name)) found.before.push({ path: edit.path, name });
        if (fresh.some((test) => chooserOf(test) === name)) found.after.push({ path: edit.path, name });
      }
  }

  const code = change.edits.filter(({ role, parsed }) => role === 'subject' && parsed.after);
  const mayLeaveState = async (): Promise<boolean> =>
    code.some((edit) => codeLeavesState(edit, selector)) || callsLeaveState(trees, change, testFiles, selector);
  if (testSide.size > 0 && !found.needsAllOldTests && (await mayLeaveState())) {
    if (await isIsolated()) testFiles.forEach(wantWhole);
    else found.needsAllOldTests = true;
  }
  found.needsWholeBaseline ||= found.needsAllOldTests && change.oldTests === trees.base;
  return found;
}

/** The changed test file that a snapshot is of, or that names a new file of data. */
function ownerOf({ path, status }: FileEdit, testFiles: FileEdit[], selector: TestSelector): FileEdit | undefined {
  const isSnapshot = path.endsWith('.snap');
  const words = [stemOf(path), nameOf(parentOf(path))].filter(Boolean);
  return testFiles.find(
    (test) =>
      path === selector.snapshotsOf?.(test.path) ||
      (status === 'added' &&
        test.hunks.some(({ added }) =>
          added.some((line) => words.some((word) => line.includes(word)) || (isSnapshot && /snapshot/i.test(line))),
        )),
  );
}

/** Whether another file of the tests imports this one, or uses a definition that the change touches. */
async function isUsedElsewhere(
  trees: Trees,
  { roleOf }: ChangeSet,
  { selector }: Suite,
  edit: FileEdit,
  definitions: string[] = [],
): Promise<boolean> {
  if (edit.status === 'added' || !edit.language) return false;
  const module = nameOf(edit.path).replace(/\.\w+$/, '');
  const words = selector.sharesNames ? definitions : [module];
  if (words.length === 0) return false;
  const isNeighbour = (path: string): boolean =>
    selector.sharesNames
      ? selector.testFile.test(path) && isInside(path, parentOf(edit.path) || path)
      : roleOf(path) !== 'subject';
  const others = (await trees.mentions(trees.base, words.join('\n'))).filter(
    (path) => path !== edit.path && isNeighbour(path) && path.endsWith(edit.path.slice(edit.path.lastIndexOf('.'))),
  );
  const pattern = new RegExp(
    `(?<![\\w$-])(${words.map((word) => word.replace(/\W/g, '\\$&')).join('|')})(\\.\\w+['"])?(?![\\w$/-])`,
  );
  const uses = (line: string): boolean => pattern.test(line) && (selector.loads?.(line, module) ?? true);
  return (await readTexts(trees, trees.base, others)).some((text) => text === undefined || text.split('\n').some(uses));
}
