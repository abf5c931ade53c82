// What assay saw for itself. These shapes are stored in the ledger.

import { count } from '../util/text.ts';
import type { ConnectionAttempt } from './access.ts';
import type { Check, CheckKind } from './contract.ts';
import type { ReasonCode } from './reasons.ts';

/** The id of a git tree in assay's own git directory. */
export type TreeId = string;

/** `broken` is a failure outside any test: a file that does not load, a package that does not build. */
export type TestStatus = 'passed' | 'failed' | 'skipped' | 'broken';

export type TestRow = [id: string, status: TestStatus];

/** What a runner said of a test that failed. `message` holds the assertion and its place, as in a stack trace. */
export interface TestFailure {
  id: string;
  message: string;
  expected?: string;
  actual?: string;
}

export const isFailing = (status: TestStatus | undefined): boolean => status === 'failed' || status === 'broken';

export const TREE_ROLES = {
  baseline: 'starting code, starting tests',
  final: 'final code, final tests',
  'old-tests': 'final code, starting tests',
  proof: 'starting code, final tests',
  broken: 'changed files broken on purpose',
  unignored: 'a copy that lacks some ignored files',
  'old-settings': "final code, the linter's starting settings",
  'new-settings': "starting code, the linter's final settings",
  probed: 'a copy with probes on the changed lines',
  seeded: 'a mutant',
  compared: 'a copy that compares the old code with the new',
  'tester-start': "starting code, the tester's tests",
  'tester-final': "final code, the tester's tests",
  step: 'the work so far',
} as const;

export type TreeRole = keyof typeof TREE_ROLES;

export interface Artifact {
  path: string;
  sha256: string;
  bytes: number;
  blob: string;
  /** The failed test, if it is a screenshot that the runner took. */
  screenshotOf?: string;
}

/** A line of output, and its worst error as a share of its tolerance. Null is past any share: NaN, or no tolerance. */
export type LineError = [line: number, share: number | null];

/** Why a check ran no test, where that is no fault of the code: it has none and succeeds, or it lacks the network, a plugin or a browser. */
export type Idleness = 'no-tests' | 'offline' | 'unknown-option' | 'no-browser';

/** What one check did on one exact tree. */
export interface CheckRun {
  name: string;
  command: string;
  tree: TreeId;
  /** What it was run for. Where two roles have the same tree, one run serves both. */
  role: TreeRole;
  ran: boolean;
  passed: boolean;
  /** How it ended, in a few words for a reader. Code goes by the other fields. */
  outcome: string;
  timedOut?: true;
  /** The code did not compile or load, or died, so that its tests could not speak. */
  unbuilt?: true;
  /** No test failed, and a coverage threshold did. */
  belowCoverage?: true;
  idle?: Idleness;
  /** What kept it from starting, with the remedy. `mayBeTask` says that the task may be to remove that. */
  obstacle?: { message: string; mayBeTask?: true };
  /** For any other failure: the paths outside the repository or the downloads that it may have needed, with the remedy. */
  unseen?: string;
  /** For a failure: a sentence, with no full stop, if it may have kept tests from running or may hide another. */
  cutShort?: string;
  /** The folders of the packages whose scripts failed with no test named. */
  failedPackages?: string[];
  seconds: number;
  /** The blob that holds its output. */
  output: string;
  /** For a check with a `kind`: where the tree lay, by which the paths in its output are read, and whether that lost its middle. */
  root?: string;
  isOutputCut?: true;
  /** `rows` is the blob that holds each test's id and status, and `failures` the one with each `TestFailure`. */
  tests?: { runners: string[]; passed: number; failed: number; skipped: number; rows: string; failures?: string };
  /** The closing count of a runner that gave no report. */
  tally?: { passed: number; failed: number };
  /** For `expect`. Of a long output, `worst` has only the worst line of each stretch. */
  errors?: { lines: number; worst: LineError[] };
  artifacts?: Artifact[];
  tools?: Record<string, string>;
  heldOut?: true;
  /** On a copy with probes: the numbers of those that were reached. */
  fired?: number[];
  /** A run that reached outside its sandbox is never used again. */
  contacts?: ConnectionAttempt[];
  /** The earlier run whose baseline this is. */
  reusedFrom?: string;
  /** It was of a part of the tests. `selection` is the blob that says which, and `key` tells its repeats apart. */
  only?: { key: string; selection: string };
}

/** Lines of a change that undermine its checks. */
export interface Finding {
  code: ReasonCode;
  path: string;
  line: number;
  message: string;
  /** The lines, in the form of a diff. */
  hunk: string;
  expectation?: Expectation;
}

/** An assertion, a tolerance or a row that is only given another value: the text around that, as it was and as it is. */
export interface Expectation {
  before: string;
  after: string;
  /** The same for the same change, wherever its line moves to. */
  key: string;
}

export type ChangedExpectation = Pick<Finding, 'path' | 'line'> & Expectation;

/** A changed file that a rule could not examine, or not all of. */
export interface NotExamined {
  rule: string;
  path: string;
  /** A `cap` on reading the change lowers the verdict. The others are only listed. */
  cause: 'cap' | 'unknown-language' | 'other';
  /** Why, as a sentence that calls the file "it". */
  message: string;
}

/** `proved` is run by a test that failed before the change, and `exempt` is neither run nor in need of a test. */
export type LineMark = 'proved' | 'run' | 'notRun' | 'exempt';

/** The changed lines of one file that hold logic, by their numbers in the final file. */
export interface FileCoverage extends Record<LineMark, number[]> {
  path: string;
}

export interface Mutant {
  path: string;
  line: number;
  before: string;
  after: string;
  /** An `invalid` one did not compile, and counts for nothing. For an `untried` one, the budget had no time left. */
  fate: 'caught' | 'survived' | 'invalid' | 'untried';
  /** It survived the tests near the change, and the budget had no time for the others. */
  onlyNearest?: true;
}

/** What a type checker, a linter, a formatter or a build says of a line. */
export interface LintFinding {
  path: string;
  line: number;
  message: string;
  rule?: string;
}

/** For one check. */
export const MOST_NEW_FINDINGS = 100;

/** A row of the result's `checks`. */
export interface CheckSummary {
  name: string;
  ran: boolean;
  passed: boolean;
  /** Null if the starting code was not checked, or only with some tests, none of which failed. */
  passedBefore: boolean | null;
  /** Why it was left out. */
  skipped?: string;
  /** In a monorepo: the command that was run in its place, and the folders of the packages that this left out. */
  command?: string;
  leftOut?: string[];
  /** With `knownFailures`: the tests that failed at the start and still do, if there is no other failure. */
  knownFailures?: string[];
  /** The tests that both passed and failed, but not because of the change. */
  unrelatedFlaky?: string[];
  kind?: CheckKind;
  /** With `kind`: the first of its findings that the starting code lacks, and how many it has that the starting code has too. */
  newFindings?: LintFinding[];
  oldFindings?: number;
}

export const isUnmet = ({ passed, skipped, knownFailures, newFindings, oldFindings }: CheckSummary): boolean =>
  !passed && !skipped && !knownFailures && (!oldFindings || newFindings !== undefined);

/** Nothing, for a check whose findings were not compared. */
export function findingCounts({ newFindings, oldFindings }: CheckSummary): string | undefined {
  const fresh = newFindings
    ? count(newFindings.length, newFindings.length < MOST_NEW_FINDINGS ? 'new finding' : 'or more new finding')
    : 'no new finding';
  if (oldFindings) return `${fresh}, and ${count(oldFindings, 'old one')}`;
  return newFindings && fresh;
}

/** What a run that failed lacked, or may have. */
export const lacksOf = ({ obstacle, unseen }: CheckRun): string[] => [obstacle?.message ?? unseen ?? []].flat();

export const visibleChecks = (checks: Check[]): Check[] => checks.filter(({ hidden }) => hidden === undefined);

export const reachedOut = ({ contacts }: Pick<CheckRun, 'contacts'>): boolean =>
  contacts?.some(({ needs }) => !needs) ?? false;

/** `text` is the first line cited, or else why there is none. */
export interface Citation {
  path: string;
  line: number;
  endLine?: number;
  valid: boolean;
  text: string;
}

export const showCitation = ({ path, line, endLine }: Citation): string =>
  `${path}:${line}${endLine ? `-${endLine}` : ''}`;
