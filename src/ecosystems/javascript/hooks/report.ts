// Shared by the hooks, which run inside a check's own processes, on whichever Node the project uses.

import { writeFileSync } from 'node:fs';
import type { TestRow } from '../../../schema/evidence.ts';

/** Keeps any runner that the tests start in turn from reporting as the check's own. */
export function stepAside(): void {
  const { env } = process;
  delete env.ASSAY_REPORTS;
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? '').replace(env.ASSAY_NODE_OPTIONS ?? '', '').trim();
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
}

/** Returns the function that completes the report. One that is begun and never completed was cut off. */
export function beginReport(runner: string): (tests: TestRow[]) => void {
  const folder = process.env.ASSAY_REPORTS;
  if (!folder) return () => {};
  stepAside();
  const file = `${folder}/${process.pid}-${process.hrtime.bigint()}.json`;
  writeFileSync(file, JSON.stringify({ runner }));
  return (tests) => writeFileSync(file, JSON.stringify({ runner, tests }));
}
