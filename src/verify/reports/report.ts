import type { TestRow } from '../../schema/evidence.ts';

/** What one run of one test runner said. */
export interface Report {
  runner: string;
  tests: TestRow[];
  /** Why it cannot be taken as whole, to follow "its report". */
  fault?: string;
}

export const CUT_OFF = 'was cut off before its end';
