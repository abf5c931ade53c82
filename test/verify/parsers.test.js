// The readers of reports, on examples and on repetitive text. The fuzz-* files hold their properties.
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { readCtest } from '../../src/ecosystems/c-family/report.ts';
import { readGo } from '../../src/ecosystems/go/report.ts';
import { readCargo } from '../../src/ecosystems/rust/report.ts';
import { compare } from '../../src/verify/numbers/compare.ts';
import { readHooked } from '../../src/verify/reports/collect.ts';
import { readJunit } from '../../src/verify/reports/junit.ts';
import { readTally } from '../../src/verify/reports/tally.ts';
import { readTap } from '../../src/verify/reports/tap.ts';

test('TAP from several programs, with subtests and directives', () => {
  const text =
    'cc -o a a.c\n1..2\nok 1 a\nok 2 b # SKIP\n# Subtest: c\n    not ok 1 - d # TODO\n    ok 2 - e\n    1..2\nok 1 - c\n1..1\nok  \tgo/package\t0.1s\n';
  expect(readTap(text).flatMap(({ tests, fault }) => fault ?? tests.map((row) => row.join(' ')))).toEqual([
    'a passed',
    'b skipped',
    'c > d skipped',
    'c > e passed',
  ]);
});

test.each([
  ['Tests failed: 3\nTests passed: 340', 340, 3],
  ['5 passed, 1 failed in 0.3s', 5, 1],
  ['passed 3 failed 0', 3, 0],
  ['3 failed 0 passed', 0, 3],
  ['Tests run: 4, Failures: 0, Errors: 0', 0, 0],
  ['12 examples, 2 failures', 0, 2],
  ['OK: 7/7 tests passed', 7, 0],
  ['FAILED (failures=1)', 0, 1],
  ['0 failed, 9 passed', 9, 0],
])('the closing count of %j', (text, passed, failed) => {
  expect(readTally(text)).toEqual({ passed, failed });
});

test.each(['3 failed logins', 'test 3 passed', 'expected failures=1', 'retry 2 failed: timeout'])(
  '%j is no count',
  (text) => {
    expect(readTally(text)).toBeUndefined();
  },
);

// A pattern that backtracks takes minutes on these.
test.each([
  '(',
  '"',
  "'",
  ' ',
  '\n',
  'a',
  '1',
  '1.',
  ',',
  '/*',
  '#[',
  'if ',
  'assert(',
  'assert.a',
  'argv ',
  '{\n',
  'ok 1\n',
  ' \n',
  '`',
  '\\',
])('200 KB of %j is read in reasonable time', { timeout: 20_000 }, (unit) => {
  const text = unit.repeat(200_000 / unit.length);
  for (const read of [readHooked, readGo, readCargo, readCtest, readJunit, readTap]) read(text);
  expect(compare(text, `${text}x`, { file: 'a.csv' }).passed).toBe(false);
});

test("Jest's reporter loads as old versions load it, with no regard for a default export", () => {
  const Reporter = createRequire(import.meta.url)('../../dist/hooks/javascript/jest.cjs');
  expect(new Reporter().onRunComplete).toBeTypeOf('function');
});
