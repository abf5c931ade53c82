// The reports that assay's own hooks write. The code under test can reach them, so their shape is not assumed.

import * as v from 'valibot';
import { RUNNERS } from '../../ecosystems/lookup.ts';
import { CUT_OFF, type Report } from '../../ecosystems/test-runner.ts';
import { attempt } from '../../util/errors.ts';

const Hooked = v.object({
  runner: v.picklist(RUNNERS.map(({ name }) => name)),
  tests: v.optional(v.array(v.tuple([v.string(), v.picklist(['passed', 'failed', 'skipped', 'broken'])]))),
});

export function readHooked(text: string): Report {
  const report = attempt(() => v.parse(Hooked, JSON.parse(text)));
  if (!report) return { runner: 'test', tests: [], fault: 'is malformed' };
  return { runner: report.runner, tests: report.tests ?? [], fault: report.tests ? undefined : CUT_OFF };
}
