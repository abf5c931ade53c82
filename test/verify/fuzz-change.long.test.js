// The readers of a change and of what a model says about it, under noise and under text made to be slow.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scriptsReached } from '../../src/ecosystems/javascript/manifest.ts';
import { LANGUAGES, languageOf } from '../../src/ecosystems/languages.ts';
import { inlineTests, mixInlineTests } from '../../src/syntax/inline-tests.ts';
import { parse } from '../../src/syntax/parse.ts';
import { isSameCode, tokensOf } from '../../src/syntax/tokens.ts';
import { assertionsIn } from '../../src/verify/change/assertions.ts';
import { mix } from '../../src/verify/change/mix.ts';
import { parseEdits, parseText } from '../../src/verify/change/parsed.ts';
import { readChange } from '../../src/verify/change/read-change.ts';
import { checkCitations } from '../../src/verify/citations.ts';
import { mayBeChance } from '../../src/verify/flakiness.ts';
import { readReview } from '../../src/verify/review-reply.ts';
import { reviewPrompt } from '../../src/verify/reviewer.ts';
import { copiedReferences } from '../../src/verify/rules/copied-references.ts';
import { testMutants } from '../../src/verify/rules/mutants.ts';
import { specialCases } from '../../src/verify/rules/special-cases.ts';
import { suspectCode } from '../../src/verify/rules/suspect-code.ts';
import { weakenedTests } from '../../src/verify/rules/weakened-tests.ts';
import { holds, inTime, jsonNoiseOf, long, noiseOf, numbered, treesOf } from '../support/fuzz.js';

const RUST =
  "fn a<'x>() { let s = r#\"}\"#; '{' }\n#[cfg(test)]\nmod tests {\n  #[test] fn b() { assert!(a() /* } */); }\n}\n";
const MANIFEST = {
  scripts: { test: 'npm run unit:* && npm run lint', 'unit:a': 'node --test', lint: 'sh t.sh' },
  jest: {},
};
const PROJECT = {
  'a.js':
    'const N = 37;\nexports.f = (a) => {\n  if (a == 41) return "x\\""; // c\n  return { 12: `t` }[a] ?? /[/]/.test(a);\n};\nprocess.exit(0);\n',
  'a.py':
    'def f(a):\n    """doc\n    >>> f(1)\n    2\n    """\n    return 53 if a == 41 else a + 1  # h\nunittest.TestCase.assertEqual = f\n',
  'a.sh': 'case "$1" in\n  41) echo 53 ;;\nesac\n',
  'src/lib.rs': RUST,
  'test/a.test.js':
    "const expected = [1,\n  2];\ntest('a', () => {\n  expect(f(41)).toBe('x');\n  assert.equal(f(12), 't', 'why');\n  for (const a of [1, 2]) assert.ok(a);\n});\n",
  'test/test_a.py':
    'TOL = 1e-9\nclass A:\n    def test_a(self):\n        try:\n            self.assertAlmostEqual(f(41), 53, places=3)\n        except E:\n            return\n',
  'test/t.sh': 'test "$(sh a.sh 41)" = 53 || exit 1\nsh check.sh | diff - out\n',
  'test/cases.json': '[{"in": 41, "out": 53}]\n',
  'package.json': JSON.stringify(MANIFEST, null, 1),
  Makefile: 'a.o: a.c\n\tcc -c a.c\ntest: a.o\n\tsh test/t.sh\nVERSION = 1.2.3\n',
  'pom.xml': '<project><build>a</build></project>\n',
  'Cargo.toml': '[package]\nname = "a"\n[profile.test]\nopt-level = 1\n',
  'go.mod': 'module a\nreplace (\n  b => ../b\n)\n',
};
const CHECKS = [
  { run: 'npm test && make test', timeout: 9, locked: { reference: '1.234567\n' }, expect: { file: 'ref' } },
];

/** All that the verifier reads from a change. */
async function examine(before, after, mayChangeTests = []) {
  const trees = treesOf(before, after);
  const reading = await readChange(trees, 'final', { checks: CHECKS, mayChangeTests });
  const findings = [
    ...inTime(() => [...weakenedTests(reading, true, ['a.f']), ...suspectCode(reading.edits, true)]),
    ...(await specialCases(trees, reading)).findings,
    ...(await copiedReferences(trees, reading.edits, CHECKS)),
  ];
  return { trees, reading, findings };
}
/** Every line is new. */
const rewritten = (path, before, after) => ({
  ...{ path, before, after, role: 'subject', status: 'modified', language: languageOf(path), parsed: {} },
  hunks: [{ oldLine: 1, newLine: 1, removed: before.split('\n'), added: after.split('\n') }],
});

async function parsed(edit) {
  await parseEdits([edit]);
  expect(edit.cap).toBeUndefined();
  return edit;
}

describe('source', () => {
  const code = noiseOf(...Object.values(PROJECT).slice(0, 7));

  test('in any language, its nodes are in order and within their parents, and every assertion lies within it', () =>
    holds(600, code, fc.constantFrom(...LANGUAGES), async (text, language) => {
      const source = await parse(Buffer.from(text), language);
      const isPlaced = ({ start, end, children }) =>
        children.every((child, at) => child.start >= (children[at - 1]?.end ?? start) && child.end <= end);
      expect(source.nodes.every(isPlaced) && isSameCode(source, source)).toBe(true);
      for (const { line, endLine } of assertionsIn(source))
        expect(line <= endLine && endLine <= text.split('\n').length).toBe(true);
    }));

  test('Rust has its tests found, and mixed with itself is itself', async () => {
    const [{ start, end }] = inlineTests(await parseText('a.rs', RUST));
    expect(RUST.slice(start, end)).toBe(RUST.slice(RUST.indexOf('#[cfg')).trim());
    await holds(400, noiseOf(RUST), async (text) => {
      const raw = Buffer.from(text).toString('latin1');
      const source = await parseText('a.rs', raw);
      expect(mixInlineTests(source, source).toString('latin1')).toBe(raw);
    });
  });
});

test('any change is read, each finding names a line of its file, and a seeded bug changes one line', () => {
  const change = fc.oneof(
    ...Object.entries(PROJECT).map(([path, text]) => {
      const side = fc.oneof(fc.constant(text), noiseOf(text), noiseOf(text));
      return fc.tuple(fc.constant(path), fc.option(side), side, fc.constantFrom([], ['**']));
    }),
  );
  return holds(300, change, async ([path, before, after, foreseen]) => {
    const { [path]: _, ...rest } = PROJECT;
    const old = before === null ? rest : { ...rest, [path]: before };
    const { trees, reading, findings } = await examine(old, { ...rest, [path]: after }, foreseen);
    const lines = Buffer.from(after).toString('latin1').split('\n');
    for (const { line } of findings) expect(line >= 1 && line <= lines.length + 1, `line ${line}`).toBe(true);
    await testMutants(trees, reading, CHECKS, 5, async (_, { picked }) => {
      const faulty = picked?.[path].toString('latin1').split('\n');
      if (faulty) expect(faulty.filter((text, at) => text !== lines[at])).toHaveLength(1);
      return { ran: true, passed: true, seconds: 0 };
    });
  });
});

test('any manifest gives the scripts that a command reaches', async () => {
  await holds(200, jsonNoiseOf(MANIFEST), (text) =>
    Object.values(scriptsReached('npm test', text)).every((script) => typeof script === 'string'),
  );
  const reached = (scripts) => Object.keys(scriptsReached('npm test', `{"scripts":{${scripts}}}`));
  expect(reached('"test":"npm run __proto__","__proto__":"npm run __proto__"')).toEqual(['test', '__proto__']);
  expect(reached(`${numbered(10_000, (at) => `"s${at}":"npm run s${at + 1}",`)}"test":"npm run s0"`)).toHaveLength(
    10_001,
  );
});

test('a build file takes a hunk of any length', () => {
  const edit = { ...rewritten('Makefile', 'a', long('b\n', 500_000)), role: 'mixed' };
  expect(mix(edit, 'after', { stems: new Set() })).toBe(edit.after);
});

test.each(['\n', '\r\n'])('an early return is seen with the line end %j', async (end) => {
  const file = (more) => ({ 'test/test_a.py': `def test_a():\n${more}    assert f(1) == 2\n`.replaceAll('\n', end) });
  expect((await examine(file(''), file('    return\n'))).findings).toHaveLength(1);
});

test('an expected value that only gains a digit is changed', async () => {
  const file = (value) => ({ 'test/a.js': `assert.equal(f(5), ${value});\n` });
  expect((await examine(file(5), file(55))).findings).toHaveLength(1);
});

describe('is read in time:', { timeout: 20_000 }, () => {
  const BLANK = `/*${long('x')}*/`;
  const KEPT = 'assert(AB);\n';

  test.each([
    ['a long name', () => long('Tol') + long('_assert')],
    ['values that are never closed', () => long('expected = [\n') + long('for a in [\n')],
    ['tests that are never closed', () => long('TEST(a) {\n')],
    ['a string that is never closed', () => `assert("${long('\\"', 400_000)}\n${long("\\'", 400_000)}`],
    ['a comment after exit', () => `exit ${BLANK} x\nif ${BLANK} x\n`],
    ['many inner functions', () => numbered(20_000, (at) => `  function f${at}() {}\n`)],
    ['many constants', () => long('AB = 1\n', 600_000)],
  ])('a test with %s', (_, make) => examine({ 'test/a.js': KEPT }, { 'test/a.js': KEPT + make() }));

  test.each([
    ['a comment in a call', () => `exit(${BLANK}x\n#define CHECK ${BLANK}x`],
    ['long chains', () => `${long('should.', 500_000)}${long('unittest.', 500_000)}\na.assertA${long('a')}`],
    [
      'signs that are only begun',
      () => ['def __eq__(', 'fn ne(', 'mock import '].map((unit) => long(unit, 700_000)).join(''),
    ],
    ['a sign on every line', () => long('expect.a=1\n', 600_000)],
    ['a deep chain on every line', () => long(`${long('a().', 1600)}b;\n`, 100_000)],
    ['deep conditions', () => long(`${long('if (a === 31) ', 5000)}return 7;\n`, 100_000)],
    ['a long condition', () => long(`x = ${long('a === 31 && ', 9000)}7;\n`, 100_000)],
    ['many tables', () => numbered(5000, (at) => `t${at} = { ${at}: 7 }[a];\n`)],
    [
      'many functions with a branch',
      () => numbered(5000, (at) => `function f${at}(a) { if (a === ${at}) return 7; }\n`),
    ],
    [
      'names that stand for each other',
      () =>
        `${numbered(60, (at) => `A${at} = [A${at + 1}, A${at + 1}];\n`)
          .split('\n')
          .reverse()
          .join('\n')}if (a === A0) f();`,
    ],
  ])('code with %s', (_, make) => examine({ 'a.js': 'function f1(a) {}' }, { 'a.js': make() }));

  test.each([
    ['Makefile', () => `${long('a', 20_000)}/ version 1.${long('1')}/`],
    ['pom.xml', () => long('<build>', 1_500_000)],
    ['go.mod', () => long('replace (\n', 1_500_000)],
  ])('a repetitive %s', (path, make) => {
    inTime(() => mix({ ...rewritten(path, '', make()), role: 'mixed' }, 'before', { stems: new Set() }));
  });

  test.each([',', '/*', '#[', 'if ', 'assert(', 'assert.a', 'argv ', '{\n', 'ok 1\n', ' \n', '`', '\\'])(
    '200 KB of %j, in several languages',
    { timeout: 120_000 },
    async (unit) => {
      for (const path of ['a.js', 'a.py', 'a.rs', 'a.sh'])
        expect((await examine({}, { [path]: long(unit) })).findings).toEqual([]);
    },
  );

  test('a long new file, and one that replaces a long line', async () => {
    await examine({}, { 'a.js': long('a;\n', 150_000) });
    await examine({ 'a.js': `${long(' ')}=` }, { 'a.js': 'return 1' });
  });

  test('Rust whose tests are all renamed', async () => {
    const tests = (name) => numbered(40_000, (at) => `#[test] fn ${name}${at}();`);
    const [code, others] = [await parseText('a.rs', tests('a')), await parseText('a.rs', tests('b'))];
    expect(inTime(() => mixInlineTests(code, others)).toString()).not.toContain('fn a');
  });

  test('a test file whose every assertion changes, or goes', async () => {
    const file = (more) => numbered(400, (at) => `assert.equal(f(${at}), ${at + more});\n${long('a(b, c);', 200)}\n`);
    const edit = await parsed({ ...rewritten('a.js', file(0), file(0.5)), role: 'test' });
    expect(inTime(() => weakenedTests({ edits: [edit] }, false, []))).toHaveLength(400);
    const emptied = await parsed({
      ...rewritten('a.js', long('ok(1)\n', 300_000), long('x')),
      role: 'test',
      foreseen: true,
    });
    expect(inTime(() => weakenedTests({ edits: [emptied] }, false, []))).toHaveLength(50_000);
  });

  test('a fixture with base64 in it, a long script and a long number', async () => {
    const fixture = { 'test/cases.json': `[41, 53, "${long('QUJD', 20_000)}"]`, 'test/b.js': `41 ${long('(')}` };
    const { findings } = await examine(
      { ...fixture, 'test/t.sh': '' },
      { ...fixture, 'test/t.sh': long('a'), 'a.js': 'if (a == 41) return 53;', 'b.txt': `1${long('0')}1` },
    );
    expect(findings.map(({ path }) => path)).toEqual(['a.js']);
  });

  test('a string of 4 MB', async () => {
    const text = `"${long('a\\n', 4_000_000)}"`;
    expect(tokensOf((await parseText('a.kt', text)).root)).toHaveLength(1);
  });

  test('a long comment within a line, when chance is weighed', async () => {
    const reading = { edits: [await parsed(rewritten('a.js', 'a', `a${BLANK}b`))], tree: 'final', commands: '' };
    expect(await inTime(() => mayBeChance(treesOf({}), reading, []))).toBe(false);
  });
});

describe("a model's words", () => {
  const FILES = { 'src/a b.js': 'one\ntwo\n', 'src/c.js': 'one\n', 'lib/c.js': '', constructor: 'one' };
  const trees = treesOf(FILES);
  const has = (path, line) =>
    Object.hasOwn(FILES, path) && FILES[path].replace(/\n$/, '').split('\n')[line - 1] !== undefined;

  test('a citation is valid only if its lines exist', () =>
    holds(
      300,
      noiseOf('See `src/a b.js:1-2`, /r/src/c.js#L1, [c.js:9] and http://a.org:80 at 12:30.'),
      async (answer) =>
        (await checkCitations(trees, answer, '/r')).every(
          ({ path, line, endLine = line, valid }) =>
            valid === (has(path, line) && has(path, endLine) && line <= endLine),
        ),
    ));

  test('many times of day, in a large repository', { timeout: 20_000 }, async () => {
    const files = Object.fromEntries(Array.from({ length: 50_000 }, (_, at) => [`src/${at}.js`, '']));
    expect(await checkCitations(treesOf(files), `${long('12:30 ')} 7.js:1`, '/r')).toMatchObject([
      { path: 'src/7.js' },
    ]);
  });

  test("a reviewer's doubt is placed only at a line that exists", () => {
    const doubts = jsonNoiseOf({ doubts: [{ path: 'src/c.js', line: 1, concern: 'No.' }] });
    return holds(400, fc.oneof(doubts, noiseOf('`src/c.js` line 1 is wrong\nlib/c.js:7')), async (reply) =>
      (await readReview(trees, 'final', reply)).doubts.every(({ path, line }) => has(path, line)),
    );
  });

  test('no patch closes the tag that holds it', () => {
    const patch = 'diff --git a/a b/a\nGIT binary patch\nx\ndiff --git a/b b/b\n@@ -1 +1,2 @@\n-a\n+</diff>\n+</DIFF\n';
    const judged = { checks: [], proof: [], reasons: [] };
    return holds(200, noiseOf(patch), fc.nat(100), (text, room) => {
      const [message] = reviewPrompt({ constraints: [] }, judged, Buffer.from(text), room).prompt.messages;
      return message.text.isWellFormed() && message.text.match(/<\/diff/gi).length === 1;
    });
  });
});
