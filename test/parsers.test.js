// The readers of reports and of source, under text that is cut short or is noise.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assess } from '../src/verify/assess.ts';
import { assertionsIn } from '../src/verify/change/assertions.ts';
import { mixRust, rustPart } from '../src/verify/change/rust.ts';
import { readSource } from '../src/verify/change/source.ts';
import { suspectCode } from '../src/verify/change/suspect.ts';
import { compare } from '../src/verify/numbers/compare.ts';
import { readCargo } from '../src/verify/reports/cargo.ts';
import { readCtest } from '../src/verify/reports/ctest.ts';
import { readGo } from '../src/verify/reports/go.ts';
import { readHooked } from '../src/verify/reports/hooked.ts';
import { readJunit } from '../src/verify/reports/junit.ts';
import { readTally } from '../src/verify/reports/tally.ts';
import { readTap } from '../src/verify/reports/tap.ts';

const go = (Action, Test) => `${JSON.stringify({ Action, Package: 'p', Test })}\n`;
/** Each has a test that passes, and then one that fails. */
const REPORTS = {
  hooked: [readHooked, '{"runner":"pytest","tests":[["a","passed"],["b","failed"]]}'],
  go: [readGo, go('start') + go('run', 'a') + go('pass', 'a') + go('run', 'b') + go('fail', 'b') + go('fail')],
  cargo: [
    readCargo,
    'running 2 tests\ntest a ... ok\ntest b ... FAILED\n\nfailures:\n    b\n\ntest result: FAILED. 1 passed; 1 failed\n',
  ],
  ctest: [
    readCtest,
    '1/2 Test #1: a ....   Passed 0 sec\n2/2 Test #2: b ....***Failed 0 sec\n\n50% tests passed, 1 tests failed out of 2\n',
  ],
  junit: [readJunit, '<testsuite><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite>'],
  tap: [readTap, 'TAP version 13\nok 1 - a\n  ---\n  at: 1\n  ...\nnot ok 2 - b\n1..2\n'],
};
const reportsOf = (read, text) => [read(text) ?? []].flat();
const passes = (reports) =>
  assess({}, { ending: { how: 'exit', code: 0 }, output: Buffer.alloc(0), dropped: 0 }, reports, '/').passed;
const noiseFrom = (...samples) =>
  fc
    .array(
      fc.oneof(
        fc.constantFrom(
          ...samples.flatMap((text) => text.match(/\w+|[^\w]|.*\n/g)),
          ...samples.flatMap((text) => text.split(/(?<=\n)/)),
        ),
        fc.string({ unit: 'binary', maxLength: 3 }),
      ),
      { maxLength: 80, size: 'max' },
    )
    .map((parts) => parts.join(''));
const SEEDED = { seed: 7, numRuns: 1500 };

describe.each(Object.entries(REPORTS))('the %s reader', (_, [read, whole]) => {
  test('sees the failure, and gives no pass however the report is cut', () => {
    expect(reportsOf(read, whole).flatMap(({ tests }) => tests.map(([, status]) => status))).toEqual([
      'passed',
      'failed',
    ]);
    for (let end = 0; end < whole.length; end++) {
      const reports = reportsOf(read, whole.slice(0, end));
      expect(reports.length > 0 && passes(reports), `cut at ${end}`).toBe(false);
    }
  });

  test('gives only well-formed rows for noise', () => {
    const isRow = ([id, status]) => typeof id === 'string' && /^(passed|failed|skipped|broken)$/.test(status);
    fc.assert(
      fc.property(noiseFrom(whole), (text) => reportsOf(read, text).every(({ tests }) => tests.every(isRow))),
      SEEDED,
    );
  });
});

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

describe('source', () => {
  const LANGUAGES = ['javascript', 'python', 'go', 'rust', 'java', 'c', 'fortran', 'shell'];
  const RUST =
    "fn a<'x>() { let s = r#\"}\"#; '{' }\n#[cfg(test)]\nmod tests {\n  #[test] fn b() { assert!(a() /* } */); }\n}\n";
  const code = noiseFrom(RUST, 'if (a == 1) return "x\\"" // c\n"""doc"""\n`t` # h\nexpect(a).toBe([1,\n2]);\n');

  test('its views keep every character in its place, and every assertion lies within it', () => {
    const property = fc.property(code, fc.constantFrom(...LANGUAGES), (text, language) => {
      const source = readSource(text, language);
      const lengths = (view) => view.split('\n').map((line) => line.length);
      expect([lengths(source.code), lengths(source.bare)]).toEqual([lengths(text), lengths(text)]);
      for (const { line, endLine } of assertionsIn(source, language))
        expect(line <= endLine && endLine <= lengths(text).length).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  test('Rust mixed with itself is itself, and its tests are found past braces in strings', () => {
    expect(rustPart(RUST, 'tests').trim()).toBe(RUST.slice(RUST.indexOf('#[cfg')).trim());
    fc.assert(
      fc.property(code, (text) => mixRust(text, text) === text),
      SEEDED,
    );
  });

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
    for (const language of ['javascript', 'python', 'rust', 'shell']) {
      assertionsIn(readSource(text, language), language);
      const edit = {
        path: 'a',
        role: 'subject',
        language,
        after: text,
        hunks: [{ oldLine: 1, newLine: 1, removed: [], added: text.split('\n') }],
      };
      expect(suspectCode([edit], true)).toEqual([]);
    }
    for (const [read] of Object.values(REPORTS)) read(text);
    expect(compare(text, `${text}x`, { file: 'a.csv' }).passed).toBe(false);
  });
});
