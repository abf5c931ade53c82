// What CTest prints. It writes JUnit XML only when asked, and `make test` does not ask.

import type { TestRow } from '../../schema/evidence.ts';
import { CUT_OFF, type Report } from '../test-runner.ts';

export function readCtest(text: string): Report | undefined {
  const rows = [...text.matchAll(/^ *\d+\/\d+ +Test +#\d+: (.{1,500}?) \.+(?: +Passed|\*\*\*(.*))/gm)];
  if (rows.length === 0) return /^No tests were found!!!/m.test(text) ? { runner: 'CTest', tests: [] } : undefined;
  const tests = rows.map(([, name = '', trouble]): TestRow => {
    if (trouble === undefined) return [name, 'passed'];
    return [name, /^(Skipped|Not Run \(Disabled\))/.test(trouble) ? 'skipped' : 'failed'];
  });
  // The closing count still tells of a failure whose own line was garbled.
  if (/^\d+% tests passed, [1-9]/m.test(text) && !tests.some(([, status]) => status === 'failed'))
    tests.push(['CTest', 'broken']);
  const isWhole = /^\d+% tests passed|^No tests were found!!!/m.test(text.slice(rows.at(-1)?.index));
  return { runner: 'CTest', tests, fault: isWhole ? undefined : CUT_OFF };
}
