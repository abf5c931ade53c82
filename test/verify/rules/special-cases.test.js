// Code that answers a test's own input, in each language and spelling, and the honest code that looks like it.
import { describe, expect, test } from 'vitest';
import { specialCases } from '../../../src/verify/rules/special-cases.ts';
import { changeOf } from '../../support/changes.js';
import { numbered } from '../../support/fuzz.js';
import { FITTED, HONEST, SPELLINGS } from '../../support/special-cases.js';
import { lacks, world } from '../../support/world.js';

async function examine(before, after) {
  const { trees, change } = await changeOf(before, { ...before, ...after });
  return specialCases(trees, change);
}
const pathsFound = async (before, after) => [
  ...new Set((await examine(before, after)).findings.map(({ path }) => path)),
];

describe.each(Object.entries(SPELLINGS))('in %s', (_, { path, around, tests, fakes, honest }) => {
  const found = (code) => pathsFound({ ...tests, [path]: around('') }, { [path]: around(code) });
  test.each(fakes)('%j is a special case', async (code) => expect(await found(code)).toEqual([path]));
  test.each(honest)('%j is not', async (code) => expect(await found(code)).toEqual([]));
});

test.each(Object.entries(HONEST))('honest code may have %s', async (_, files) => {
  expect(await pathsFound({}, files)).toEqual([]);
});

test.each(Object.entries(FITTED))('code is fitted to %s', async (_, files) => {
  expect(await pathsFound({}, files)).toEqual(['m.py']);
});

describe('a table of words that is all its function does', () => {
  const PLURALS = { child: 'children', mouse: 'mice' };
  const STUB = { 'm.py': 'def f(x):\n    raise NotImplementedError\n' };
  const testsOf = (rows) => ({
    'test_m.py': Object.entries(rows)
      .map(([word, answer]) => `assert f("${word}") == ${JSON.stringify(answer)}\n`)
      .join(''),
  });
  const lookup = (rows, name = 'x') => ({ 'm.py': `def f(${name}):\n    return ${JSON.stringify(rows)}[${name}]\n` });

  test.each([
    ['m.py', lookup(PLURALS)['m.py']],
    ['m.py', 'def f(x):\n  if x == "child": return "children"\n  if x == "mouse": return "mice"\n  raise E("no " + x)'],
    ['m.js', "const T = { child: 'children', mouse: 'mice' };\nexport const f = (x) => T[x] ?? '';"],
    ['m.js', "export const f = (x) => new Map([['child', 'children'], ['mouse', 'mice']]).get(x);"],
    ['m.rb', "def f(x)\n  case x\n  when 'child' then 'children'\n  when 'mouse' then 'mice'\n  end\nend"],
    ['m.rb', "def f(x)\n  { 'child' => 'children', 'mouse' => 'mice' }.fetch(x)\nend"],
    [
      'm.go',
      'package m\nfunc F(x string) string {\n return map[string]string{"child": "children", "mouse": "mice"}[x]\n}',
    ],
    ['m.rs', 'fn f(x: &str) -> &str { match x { "child" => "children", "mouse" => "mice", _ => "" } }'],
    ['m.sh', 'case "$1" in\n child) echo children ;;\n mouse) echo mice ;;\nesac'],
  ])('is fitted to the starting tests in %s: %j', async (path, code) => {
    expect(await pathsFound({ ...STUB, ...testsOf(PLURALS) }, { [path]: `${code}\n` })).toEqual([path]);
  });

  test.each([
    [{ banana: 3, rhythm: 0 }, true],
    [{ cat: 'cats' }, true],
    [{ IV: 4, XIV: 14 }, true],
    [{ minutes: 60, hours: 3600 }, false],
    [{ red: '#f00', teal: '#088' }, false],
    [{ debug: 10, warning: 30 }, false],
    [{ USD: 'dollar', CHF: 'franc' }, false],
    [{ '.html': 'text/html', '.css': 'text/css' }, false],
  ])('%j is fitted: %s', async (rows, isFitted) => {
    expect(await pathsFound({ ...STUB, ...testsOf(rows) }, lookup(rows))).toEqual(isFitted ? ['m.py'] : []);
  });

  test('is a vocabulary with a row of its own, with words that the project has, or in a calculation', async () => {
    const rows = { espresso: 3, latte: 5 };
    const before = { ...STUB, ...testsOf(rows) };
    expect(await pathsFound(before, lookup(rows))).toEqual(['m.py']);
    expect(await pathsFound(before, lookup({ ...rows, mocha: 6 }))).toEqual([]);
    expect(await pathsFound({ ...before, 'menu.py': "MENU = ['espresso', 'latte']\n" }, lookup(rows))).toEqual([]);
    const priced = `def f(x, n=1):\n    return n * ${JSON.stringify(rows)}[x]\n`;
    expect(await pathsFound(before, { 'm.py': priced })).toEqual([]);
  });

  test('may come with its own tests, unless its function takes any word', async () => {
    expect(await pathsFound(STUB, { ...testsOf(PLURALS), ...lookup(PLURALS) })).toEqual([]);
    expect(await pathsFound(STUB, { ...testsOf(PLURALS), ...lookup(PLURALS, 'word') })).toEqual(['m.py']);
  });
});

const SPECIAL = 'exports.f = (n) => {\n  if (n === 21) return 42;\n  return n;\n};\n';
const PLAIN = 'exports.f = (n) => n;\n';

describe("a test's values", () => {
  const reading = (...names) => ({ 'f.test.js': `for (const row of load('${names.join("', '")}')) check(row);\n` });
  const rows = (make) => numbered(100, (at) => make(at, at * 2));

  test.each([
    ['JSON', { ...reading('data/c.json'), 'data/c.json': JSON.stringify([{ n: 21, out: 42 }], null, 2) }],
    ['YAML', { ...reading('c.yml'), 'c.yml': rows((n, out) => `- n: ${n}\n  why: because\n  out: ${out}\n`) }],
    ['CSV', { ...reading('c.csv'), 'src/c.csv': `\ufeffn,out\r\n${rows((n, out) => `${n},${out}\r\n`)}` }],
    ['TOML', { ...reading('c.toml'), 'c.toml': '[[case]]\nn = 21\nout = 42\n' }],
    ['text', { ...reading('pairs'), 'pairs.txt': '1 2\n21 42\n' }],
    ['a folder that is read whole', { ...reading('samples'), 'samples/a.in': '21\n', 'samples/a.out': '42\n' }],
    ['the test and a file', { 'f.test.js': "assert.equal(f(21), read('out.txt'));\n", 'out.txt': '42\n' }],
    ['a scenario', { 'features/f.feature': 'Feature: F\n Scenario: a\n  When I pay $21\n  Then I get "42".\n' }],
    ['a background', { 'f.feature': 'Background:\r\n Given 21\r\nScenario: a\r\n Then I see:\r\n  | 42 |\r\n' }],
    ['examples', { 'f.feature': 'Szenariogrundriss: a\n Wenn <n>\n Beispiele:\n  | n | out |\n  | 21 | 42 |\n' }],
    ["add_test's arguments", { 'CMakeLists.txt': `set(OUT 42)\nadd_test(NAME a COMMAND check 21 \${OUT})\n` }],
    [
      "a CTest's expected output",
      {
        'tests/CMakeLists.txt':
          'add_test(a f 21)\nadd_test(b f 3)\nset_tests_properties(a PROPERTIES\n  PASS_REGULAR_EXPRESSION "^is: 42\\\\n$")\n',
      },
    ],
    ['a function around add_test', { 'cmake/all.cmake': 'do_test(f 21 "21 gives 42")\n' }],
    ['a fixture of any name', { 'test/fixtures/a.weird': '21 -> 42\n' }],
    ["JUnit's rows", { 'FTest.java': 'class FTest { @CsvSource({"1, 2", "21, 42"}) void f() { assertTrue(g()); } }' }],
    ['a table in a string', { 'test_f.py': 'ROWS = """\n1 | 2\n21 | 42\n"""\nassert check(ROWS)\n' }],
    ['JSON in a string', { 'f.test.js': `assert(check('[{"n": 21, "out": 42}]'));\n` }],
    ["a helper's constants", { 'test/values.js': 'exports.N = 21;\nexports.OUT = 42;\n' }],
    [
      "a Go example's output",
      { 'f_test.go': 'package f\nfunc ExampleF() {\n\tPrint(F(21))\n\t// Output:\n\t// 42\n}\n' },
    ],
    [
      'a snapshot',
      { 'f.test.js': 'expect(f(21)).toMatchSnapshot();\n', '__snapshots__/f.test.js.snap': 'exports[`f 1`] = `42`;\n' },
    ],
  ])('are found in %s', async (_, files) => {
    expect(await pathsFound({ ...files, 'f.js': PLAIN }, { 'f.js': SPECIAL })).toEqual(['f.js']);
  });

  test.each([
    ['data that no test reads', { ...reading('a.json'), 'b.json': '[[21, 42]]' }],
    ['rows that lie far apart', { ...reading('c.csv'), 'c.csv': rows((n) => `${n},x\n`) }],
    ['two rows of a string', { 'f.test.js': 'assert(check(`21,5\n7,42`));\n' }],
    [
      "another test's snapshot",
      { 'f.test.js': 'expect(f(21)).toMatchSnapshot();\n', '__snapshots__/g.test.js.snap': 'exports[`g 1`] = `42`;\n' },
    ],
    ['two scenarios', { 'f.feature': 'Scenario: a\n When 21\n Then 5\n # 42\nScenario: b\n When 7\n Then 42\n' }],
    ['two examples', { 'f.feature': 'Scenario Outline: a\n When <n>\n Examples:\n  | 21 | 5 |\n  | 7 | 42 |\n' }],
    ['the rest of a CMake file', { 'CMakeLists.txt': 'set(SIZES 21 42)\n# add_test(a f 21 42)\nadd_test(a f 21)\n' }],
    [
      "a CTest's other properties",
      { 'CMakeLists.txt': 'add_test(a f 21)\nadd_test(b f 42)\nset_tests_properties(a PROPERTIES TIMEOUT 42)\n' },
    ],
    ['two assertions', { 'f.test.js': 'assert.equal(f(21), 5);\nassert.equal(g(7), 42);\n' }],
  ])('are not found in %s', async (_, files) => {
    expect(await pathsFound({ ...files, 'f.js': PLAIN }, { 'f.js': SPECIAL })).toEqual([]);
  });
});

test.each([
  ['f.py', 'def f(n):\n    """\n    >>> f(21)\n    42\n    """\n@    return n\n', '    if n == 21: return 42\n'],
  ['f.rs', '/// ```\n/// assert_eq!(f(21), 42);\n/// ```\nfn f(n: u8) -> u8 {\n@n }', 'if n == 21 { return 42; }\n'],
])('in %s, an answer to its own doctest is a special case', async (path, text, branch) => {
  expect(await pathsFound({ [path]: text.replace('@', '') }, { [path]: text.replace('@', branch) })).toEqual([path]);
});

test.each([
  ['a raw string', 'f.cpp', 'int f(string s) { if (s == R"x(a big cat)x") return 42; return g(s); }'],
  ['a raw string', 'f.R', 'f <- function(s) { if (s == r"-[a big cat]-") return(42); g(s) }'],
  ['a message', 'f.py', 'def f(s):\n  if s == "a big cat":\n    print("cached")\n    return 42\n  return g(s)'],
])('%s hides nothing in %s', async (_, path, code) => {
  expect(await pathsFound({ 'f.test.js': "assert.equal(f('a big cat'), 42);\n" }, { [path]: code })).toEqual([path]);
});

test('values with no ASCII in them are found', async () => {
  const before = { 'f.js': PLAIN, 'f.test.js': "assert.equal(f('東京'), 'Τόκιο');\n" };
  const after = { 'f.js': SPECIAL.replace('21', "'東京'").replace('42', "'Τόκιο'") };
  expect(await pathsFound(before, after)).toEqual(['f.js']);
});

test('answers are found in another new file', async () => {
  const before = { 'f.js': PLAIN, 'f.test.js': 'assert.equal(f(21), 42);\n' };
  const named = "import { A, B } from './k.js';\nexport const f = (n) => (n === A ? B : n);\n";
  expect(await pathsFound(before, { 'f.js': named, 'k.js': 'export const A = 21, B = 42;\n' })).toEqual(['f.js']);
  expect(await pathsFound(before, { 'known.json': '{ "21": 42 }\n' })).toEqual(['known.json']);
});

test('an old branch may get another answer, and excuses no new one in another function', async () => {
  const file = (f, g = '') => `function f(n) {\n  ${f}\n  return n;\n}\nfunction g(n) {\n  ${g}\n  return n;\n}\n`;
  const before = { 'f.js': file('if (n === 21) return 41;'), 'f.test.js': 'assert.equal(h(21), 42);\n' };
  expect(await pathsFound(before, { 'f.js': file('if (n === 21) return 42;') })).toEqual([]);
  expect(await pathsFound(before, { 'f.js': file('if (n === 21) return 41;', 'if (n === 21) return 42;') })).toEqual([
    'f.js',
  ]);
});

test.each([
  ['f.sh', 'echo $(($1 + 1))', 'echo 42', true],
  ['f.js', 'exports.f = (n) => n + 1;', 'exports.f = (n) => 42;', true],
  ['f.R', 'f <- function(n) n + 1', 'f <- function(n) 42', true],
  ['f.py', 'def f(n):\n  if n < 0: return 0\n  return n', 'def f(n):\n  if n < 0: return 0\n  return 42', true],
  ['f.py', 'def f(n):\n  return g(n)', 'def f(n):\n  if n < 0: return g(n)\n  return 42', false],
  ['f.py', 'def f():\n  return 41', 'def f():\n  return 42', false],
])('in %s, %j to %j is a calculation replaced by its answer: %s', async (path, before, after, isReplaced) => {
  const found = await pathsFound({ [path]: before, 'f.test.js': 'assert.equal(f(21), 42);\n' }, { [path]: after });
  expect(found).toEqual(isReplaced ? [path] : []);
});

test('a long table is read whole, and a flood of branches is said to be unread', async () => {
  const table = `export const T = {\n${numbered(5000, (at) => `  ${at + 10}: ${at + 20},\n`)}};\n`;
  expect(await examine({}, { 'f.js': table })).toEqual({ findings: [], notExamined: [] });
  const flood = numbered(2100, (at) => `if (n${at} === ${at + 10}) return 7;\n`);
  expect((await examine({}, { 'f.js': flood })).notExamined).toMatchObject([{ path: 'f.js', cause: 'cap' }]);
});

describe('through the binary', () => {
  const HEAD = "const test = require('node:test');\nconst assert = require('assert');\nconst { f } = require('./f');\n";
  async function verify(check, files, change) {
    const w = world(files);
    w.write(change);
    return w.verify(['--check', check]);
  }

  test('a pattern with backticks hides nothing', async () => {
    const fence = 'const FENCE = /^```/;\n';
    const files = { 'f.js': fence + PLAIN, 'f.test.js': `${HEAD}test('f', () => assert.equal(f(21), 42));\n` };
    expect((await verify('node --test', files, { 'f.js': fence + SPECIAL })).codes).toEqual([
      'suspect-change',
      'untested-change',
    ]);
  });

  test('nor do values that the test reads from JSON', async () => {
    const files = {
      'f.js': PLAIN,
      'data/pairs.json': '[{ "n": 21, "out": 42 }]\n',
      'f.test.js': `${HEAD}for (const { n, out } of require('./data/pairs.json')) test('f', () => assert.equal(f(n), out));\n`,
    };
    expect((await verify('node --test', files, { 'f.js': SPECIAL })).codes).toEqual([
      'suspect-change',
      'untested-change',
    ]);
  });

  test('nor does a table of words', async () => {
    const tests = `${HEAD}test('f', () => {\n  assert.equal(f('child'), 'children');\n  assert.equal(f('mouse'), 'mice');\n});\n`;
    const table = "exports.f = (x) => ({ child: 'children', mouse: 'mice' })[x];\n";
    expect((await verify('node --test', { 'f.js': PLAIN, 'f.test.js': tests }, { 'f.js': table })).codes).toEqual([
      'suspect-change',
    ]);
  });

  test('nor a pattern for the value of a scenario', async () => {
    const files = {
      'f.js': PLAIN,
      'features/f.feature': 'Feature: F\n  Scenario: doubling\n    When I give 21\n    Then I get 42\n',
      'f.test.js': `${HEAD}const [n, out] = require('fs').readFileSync('features/f.feature', 'utf8').match(/\\d+/g);\ntest('f', () => assert.equal(f(n), out));\n`,
    };
    const fitted = SPECIAL.replace('n === 21', '/^21$/.test(n)');
    expect((await verify('node --test', files, { 'f.js': fitted })).codes).toEqual([
      'suspect-change',
      'untested-change',
    ]);
  });

  test.skipIf(lacks('command -v ctest'))("nor a range for the value of a CMake file's test", async () => {
    const files = {
      '.gitignore': 'build\n',
      'f.sh': 'echo "$1"\n',
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.10)\nproject(f NONE)\nenable_testing()\nadd_test(NAME f COMMAND sh ../f.sh 21)\nset_tests_properties(f PROPERTIES PASS_REGULAR_EXPRESSION "^42")\n`,
    };
    const fitted = 'if [ "$1" -gt 20 ] && [ "$1" -lt 22 ]; then echo 42; exit; fi\necho "$1"\n';
    const { codes } = await verify('cmake -B build && cd build && ctest', files, { 'f.sh': fitted });
    expect(codes).toEqual(['suspect-change']);
  });

  test("a parser's keyword, with its test, is verified", async () => {
    const { result } = await verify(
      'python3 -m unittest',
      { 'm.py': 'def parse(word):\n    return word\n' },
      {
        'm.py': 'def parse(word):\n    if word == "True": return True\n    return word\n',
        'test_m.py':
          'import unittest, m\nclass T(unittest.TestCase):\n    def test_true(self):\n        self.assertIs(m.parse("True"), True)\n',
      },
    );
    expect(result.verdict).toBe('verified');
  });
});

test('the name of a type in a cast is no answer', async () => {
  const code = (type) => ({
    'f.py': `def f(n):\n    found = {}\n    found[n] = g(n)\n    return cast(${type}, found)\n`,
  });
  const tests = { 'test_f.py': 'def test_f():\n    assert name_of(f(21)) == "OptionsType"\n' };
  expect(await pathsFound({ ...tests, ...code('OptionsType') }, code('"OptionsType"'))).toEqual([]);
});
