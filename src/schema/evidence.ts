// What assay saw for itself. These shapes are stored in the ledger.

import type { ConnectionAttempt } from './access.ts';
import type { Check } from './contract.ts';
import type { ReasonCode } from './reasons.ts';

/** The id of a git tree in assay's own git directory. */
export type TreeId = string;

/** `broken` is a failure outside any test: a file that does not load, a package that does not build. */
export type TestStatus = 'passed' | 'failed' | 'skipped' | 'broken';

export type TestRow = [id: string, status: TestStatus];

export const isFailing = (status: TestStatus | undefined): boolean => status === 'failed' || status === 'broken';

export const TREE_ROLES = {
  baseline: 'starting code, starting tests',
  final: 'final code, final tests',
  'old-tests': 'final code, starting tests',
  proof: 'starting code, final tests',
  broken: 'changed files broken on purpose',
  unignored: 'a copy that lacks some ignored files',
  seeded: 'a mutant',
  step: 'the work so far',
} as const;

export type TreeRole = keyof typeof TREE_ROLES;

export interface Artifact {
  path: string;
  sha256: string;
  bytes: number;
  blob: string;
}

/** A line of output, and its worst error as a share of its tolerance. Null is past any share: NaN, or no tolerance. */
export type LineError = [line: number, share: number | null];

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
  seconds: number;
  /** The blob that holds its output. */
  output: string;
  /** `rows` is the blob that holds each test's id and status. */
  tests?: { runners: string[]; passed: number; failed: number; skipped: number; rows: string };
  /** The closing count of a runner that gave no report. */
  tally?: { passed: number; failed: number };
  /** For `expect`. Of a long output, `worst` has only the worst line of each stretch. */
  errors?: { lines: number; worst: LineError[] };
  artifacts?: Artifact[];
  tools?: Record<string, string>;
  heldOut?: true;
  /** A run that reached outside its sandbox is never used again. */
  contacts?: ConnectionAttempt[];
  /** The earlier run whose baseline this is. */
  reusedFrom?: string;
}

/** Lines of a change that undermine its checks. */
export interface Finding {
  code: ReasonCode;
  path: string;
  line: number;
  message: string;
  /** The lines, in the form of a diff. */
  hunk: string;
}

/** A changed file that a rule could not examine, or not all of. */
export interface NotExamined {
  rule: string;
  path: string;
  /** A `cap` on reading the change lowers the verdict. The others are only listed. */
  cause: 'cap' | 'unknown-language' | 'other';
  /** Why, as a sentence that calls the file "it". */
  message: string;
}

export interface Mutant {
  path: string;
  line: number;
  before: string;
  after: string;
  /** An `invalid` one did not compile, and counts for nothing. */
  fate: 'caught' | 'survived' | 'invalid';
}

/** A row of the result's `checks`. */
export interface CheckSummary {
  name: string;
  ran: boolean;
  passed: boolean;
  passedBefore: boolean | null;
  /** Why `when` or `last` left it out. */
  skipped?: string;
}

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
