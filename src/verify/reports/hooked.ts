// The reports that assay's own hooks write. The code under test can reach them, so their shape is not assumed.

import * as v from 'valibot';
import { attempt } from '../../util/errors.ts';
import { CUT_OFF, type Report } from './report.ts';

const Hooked = v.object({
  runner: v.picklist(['node:test', 'Vitest', 'Jest', 'Mocha', 'pytest', 'unittest']),
  tests: v.optional(v.array(v.tuple([v.string(), v.picklist(['passed', 'failed', 'skipped', 'broken'])]))),
});

export function readHooked(text: string): Report {
  const report = attempt(() => v.parse(Hooked, JSON.parse(text)));
  if (!report) return { runner: 'test', tests: [], fault: 'is malformed' };
  return { runner: report.runner, tests: report.tests ?? [], fault: report.tests ? undefined : CUT_OFF };
}
