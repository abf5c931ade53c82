// How a runner is made to run only some of its tests, whatever command starts it, and how those are found in their files.
//
// For such a run there is a folder "$ASSAY_REPORTS/only", with a file for each part of the selection and a line for each item:
//
//   files    Run only the tests of these files. Paths are from the repository's root.
//   names    And of those, only the tests with these names.
//   except   Run all tests but those with these ids. It comes alone, and only to a runner whose `hidden` is `listed`.
//            Tests that share an id are all run, as there may be fewer of them on the final tree.
//   root     The repository's root.
//
// A hook only ever takes tests away from what the command would run. One that runs too many costs time, and nothing else.

import type { DeclaredTest } from '../syntax/declared-tests.ts';
import type { Import, Source, SyntaxNode } from '../syntax/tree.ts';

export interface TestSelector {
  /** The files in which it looks for tests, unless it is told otherwise. */
  testFile: RegExp;
  /** The files that it can be told to look in, whatever they are called. */
  sourceFile?: RegExp;
  testsIn(source: Source): DeclaredTest[];
  /** The name that a test has in its file. */
  nameOf(id: string): string;
  /** Whether `names` chooses this test, if that takes more than `nameOf` being the same. */
  isChosenBy?(id: string, name: string): boolean;
  /** It does not obey `names`. */
  takesOnlyFiles?: true;
  /** What stands where a test is cut out of its file, if that cannot be left empty. */
  inPlaceOfTest?: string;
  /** A selection takes the place of the project's own filter, so only a whole run shows which tests count. */
  overridesFilter?: true;
  /** How the path of a test's file may end. */
  filesOf?(id: string): string[];
  /** For ids that name no file: how well one that declares a test of this name fits. Below 0, not at all. */
  fit?(id: string, path: string): number;
  /**
   * How the starting tests that the final tree did not run are found:
   * - `listed`: the runner loads all tests on the starting code, and runs those that have not passed.
   * - `parsed`: loading is most of the cost, so the test files are parsed.
   * - A function, where the compiler settles which tests there are: whether the change to a file can alter that.
   */
  hidden: 'listed' | 'parsed' | ((file: ChangedFile) => boolean);
  /** For `parsed`: the functions in a test file that make tests for their callers. */
  generatorsIn?(source: Source): string[];
  /** For `parsed`: a text by which other files show that they may have such functions. */
  helperMark?: string;
  /** For `parsed`: matches a file whose tests may be declared in another. */
  inheritsTests?: RegExp;
  /** An exit ends a file's tests with no sign of those that were to follow. */
  endsSilently?: true;
  /** Each file runs in a process or a context of its own, unless the project has one of these texts anywhere. */
  isolation?: { unless: string[] };
  /** A file's definitions can be used by other files without an import that names it. */
  sharesNames?: true;
  /** Whether a line that names another file's module loads it. Without this, any mention does. */
  loads?(line: string, module: string): boolean;
  /** For an import with no `local`. Without any, it may be there for its effect, or bring in any name. */
  namesBoundBy?(imported: Import): string[];
  /** For a method that is declared outside its type: the names of that type. */
  typeOfMethod?(node: SyntaxNode): string[];
  /** The stem of a file that stands for its folder. */
  indexFile?: string;
  /** Where the snapshots of a test file are kept. */
  snapshotsOf?(path: string): string;
  /** Whether a statement at the top of a test file does nothing when the runner loads it. */
  isInert?(node: SyntaxNode): boolean;
  /** Matches a line that sets something up for the tests of other files. */
  sharedSetup?: RegExp;
  /** Whether a node changes state that outlives a test, beyond assigning to a member or calling a setter. */
  changesState?(node: SyntaxNode): boolean;
  /** Whether a name that a function assigns to, or to a member of, is a variable that outlives its calls and objects. */
  isGlobal?(name: SyntaxNode): boolean;
}

export interface ChangedFile {
  path: string;
  before?: string;
  after?: string;
  parsed: { before?: Source; after?: Source };
}

/** Of an id such as "file > group > name". */
export const fileInId = (id: string): string[] => [id.split(/ > |::/)[0] ?? id];

/** Without the number that tells tests of one name apart. */
export const lastPartOf = (id: string): string => (id.split(' > ').at(-1) ?? id).replace(/ #\d+$/, '');
