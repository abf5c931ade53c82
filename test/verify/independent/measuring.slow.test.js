// What counts of a tester's work, and what it can do to a verdict.
import { describe, expect, test } from 'vitest';
import { serve } from '../../support/server.js';
import {
  byRole,
  FILE,
  GOAL,
  HALF,
  TESTER,
  TESTS,
  TWO_BUGS,
  testFile,
  USUAL,
  WHOLE,
  writes,
} from '../../support/tester.js';
import { bash, DONE, lacks, NODE, world, write } from '../../support/world.js';

async function verify(
  tester,
  { files = TWO_BUGS, change = { 'add.js': WHOLE }, check = NODE, goal = GOAL, warmUp = 'true' } = {},
) {
  const w = world(files);
  w.sh(warmUp);
  w.write(change);
  const { steps, asked } = byRole({ tester });
  const { url } = await serve(steps);
  const out = await w.verify([...check, ...TESTER, '--base-url', url, '--goal', goal]);
  const kinds = out.result.tester?.tests.map(({ kind, passed }) => `${kind} ${passed ? 'passes' : 'fails'}`).sort();
  return { ...out, w, asked, kinds, dropped: out.result.tester?.dropped.map(({ why }) => why) };
}

test('a guard that the change breaks lowers the verdict, and no further than needs-review', async () => {
  const change = { 'add.js': WHOLE.replace('a + b', 'Math.abs(a + b)') };
  const { code, codes, file } = await verify(
    writes(TESTS.add, TESTS.double, "test('kept', () => assert.equal(add(-1, 0), -1));"),
    { change },
  );
  expect([code, codes]).toEqual([3, ['independent-test-failed']]);
  expect(file('packet.md')).toMatch(/passed before the change.*assert.equal\(add\(-1, 0\), -1\).*actual: 1/s);
  expect(file(`independent-tests/${FILE}`)).toContain('add(-1, 0)');
});

test('what is only implied advises, and a name of the project does not make it so', async () => {
  const implied = (name) => `test('${name}', () => assert.equal(add('1', '2'), 3));`;
  const advised = await verify(writes(TESTS.add, TESTS.double, implied('implied: strings')));
  expect([advised.result.verdict, advised.kinds[0]]).toEqual(['verified', 'advice fails']);
  const stated = await verify(writes(TESTS.add, TESTS.double, implied('stated: implied volatility')));
  expect(stated.codes).toEqual(['independent-test-failed']);
});

test('a line that only a failing test reaches is not run, though the runner takes whole files', async () => {
  const sum = "exports.add = (a, b) => {\n  if (typeof a === 'string')\n    return 0;\n  return a + b;\n};\n";
  const change = { 'add.js': `${sum}exports.double = (a) => a + a;\n` };
  const advice = "test('implied: é', () => assert.equal(add('1', '2'), 3));";
  const nameless = "for (const text of ['1']) test('implied: ' + text, () => assert.equal(add(text, text), 2));";
  const { codes, result } = await verify(writes(TESTS.add, advice, nameless, TESTS.double, TESTS.kept), { change });
  expect(codes).toEqual(['untested-change']);
  expect(result.lines).toMatchObject([{ proved: [2, 4, 6], notRun: [3] }]);
  expect(result.tester.tests.map(({ source }) => source)).toContain(advice.slice(0, -1));
});

test('tests that are flaky, skipped, at fault themselves or never load are dropped', async () => {
  const [first, reply] = writes(
    TESTS.add,
    TESTS.double,
    "test('stated: by chance', () => assert.equal(process.env.PYTHONHASHSEED, '2'));",
    "test('stated: later', { skip: true }, () => {});",
    "test('stated: typo', () => asert.equal(1, 1));",
    "test('kept: never held', () => assert.equal(add(0, 0), 9));",
  );
  const { result, dropped } = await verify([first, write('test/broken.test.js', "require('../nowhere');"), reply]);
  expect(result.verdict).toBe('verified');
  expect(dropped.sort()).toEqual([
    'is flaky',
    'is for behaviour to keep, and fails on the starting code too',
    'is skipped',
    'loads on neither the starting nor the final code',
    'uses asert, which neither the code nor the goal has',
  ]);
  expect(result.tester.files).toEqual([FILE]);
});

test('a file that loads only once the change is made holds claims', async () => {
  const file = testFile(
    "const { triple } = require('../triple');",
    "test('stated: triple', () => assert.equal(triple(2), 6));",
  );
  const given = (factor) => ({
    change: { 'triple.js': `exports.triple = (a) => a * ${factor};\n` },
    goal: 'Add triple.js.',
  });
  expect((await verify([write(FILE, file)], given(3))).result).toMatchObject({ verdict: 'verified', basis: 'proof' });
  expect((await verify([write(FILE, file)], given(4))).kinds).toEqual(['claim fails']);
});

test('a file that never loads, for want of what the goal names, is a claim that fails', async () => {
  const file = write('test/triple.test.js', testFile("require('../triple');", "test('stated: triple', () => {});"));
  const { kinds, codes } = await verify([file, ...USUAL], { goal: `${GOAL} Add triple.js too.` });
  expect([kinds[0], codes]).toEqual(['claim fails', ['independent-test-failed']]);
});

test("a name that the change lacks is not taken for the test's own fault", async () => {
  const { kinds } = await verify(USUAL, { change: { 'add.js': WHOLE.replace('a + a', 'lib.twice(a)') } });
  expect(kinds).toContain('claim fails');
});

test('a check that only reads the files does not stand in for the runner', async () => {
  const check = ['--check', '! grep -q stated test/*.js', ...NODE];
  const { result } = await verify(USUAL, { check, change: { 'add.js': HALF } });
  expect(result.tester.tests.filter(({ passed }) => !passed)).toMatchObject([{ id: `${FILE} > stated: double` }]);
});

test('a check that is only loosened, and a branch for empty lists, raise no doubt', async () => {
  const code = (modes, more = '') =>
    `exports.check = function check(mode) {\n  if (![${modes}].includes(mode))\n    throw new Error(mode);\n};\nexports.tag = (a, b) => {\n${more}  return a.concat(b).join();\n};\n${TWO_BUGS['add.js']}`;
  const empty = "  if (a.length === 0 && b.length === 0) return 'mi';\n";
  const own = testFile("test('empty', () => assert.equal(lib.tag([], []), 'mi'));");
  const { result } = await verify(writes("test('stated', () => lib.check('new'));"), {
    files: { ...TWO_BUGS, 'add.js': code("'old'") },
    change: { 'add.js': code("'old', 'new'", empty), 'test/tag.test.js': own },
  });
  expect(result.reasons).toEqual([]);
});

test("its edits to source, old tests and the runner's settings are dropped", async () => {
  const edits = [
    write('add.js', WHOLE),
    write('test/add.test.js', 'throw 1'),
    write('package.json', '{"type":"module"}'),
  ];
  const read = { calls: ['add.js', 'test/add.test.js'].map((path) => ({ name: 'read', arguments: { path } })) };
  const { result, kinds } = await verify([read, ...edits, ...USUAL], { change: { 'add.js': HALF } });
  expect(result.tester.dropped.map(({ name }) => name)).toEqual(['add.js', 'package.json', 'test/add.test.js']);
  expect(kinds).toEqual(['claim fails', 'claim passes', 'guard passes']);
});

test.for([
  ['no file', [DONE]],
  ['a file that never loads', [write('test/broken.test.js', "require('../nowhere');"), DONE]],
])('a tester that gives %s is asked once more', async ([, first]) => {
  const mended = await verify([...first, ...USUAL]);
  expect(mended.asked.tester[first.length]).toContain('None of your tests can be used');
  expect(mended.result.verdict).toBe('verified');

  const unmended = await verify(first);
  expect(unmended.asked.tester).toHaveLength(first.length + 1);
  expect([unmended.code, unmended.codes]).toEqual([3, expect.arrayContaining(['no-independent-tests'])]);
});

test('its tests have no grant that the checks lack', async () => {
  const { url, requests } = await serve([]);
  const reaching = `test('kept: no network', () => assert.rejects(fetch('${url}/messages', { method: 'POST', body: '{}' })));`;
  const { kinds } = await verify(writes(TESTS.add, reaching));
  expect([kinds, requests]).toEqual([['claim passes', 'guard passes'], []]);
});

test('a change that fails its checks does not wait for the tester', async () => {
  const { result } = await verify([{ events: [], end: 'hang' }], { change: { 'add.js': 'throw 1' } });
  expect([result.verdict, result.tester]).toEqual(['failed', undefined]);
});

describe("with the project's own runner", () => {
  const python = {
    files: {
      'calc.py': 'def add(a, b):\n    return a - b\n',
      'tests/__init__.py': '',
      'tests/test_calc.py':
        'import unittest\nfrom calc import add\n\nclass T(unittest.TestCase):\n    def test_zero(self):\n        self.assertEqual(add(1, 0), 1)\n',
    },
    change: { 'calc.py': 'def add(a, b):\n    return abs(a + b)\n' },
    path: 'tests/test_independent.py',
    tests:
      'import unittest\nfrom calc import add\n\nclass I(unittest.TestCase):\n    def test_stated_add(self):\n        self.assertEqual(add(2, 3), 5)\n\n    def test_kept_sign(self):\n        self.assertEqual(add(-1, 0), -1)\n',
  };
  const go = (name, ...cases) =>
    `package calc\n\nimport "testing"\n\n${cases.map(([test, call, want]) => `func Test${test}${name}(t *testing.T) {\n\tif ${call} != ${want} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`).join('\n')}`;
  const RUNNERS = {
    'node --test test/add.test.js': {
      files: TWO_BUGS,
      change: { 'add.js': HALF.replace('a + b', 'Math.abs(a + b)') },
      path: FILE,
      tests: testFile(TESTS.add, "test('kept', () => assert.equal(add(-1, 0), -1));"),
    },
    'python3 -m pytest tests/test_calc.py': { ...python, needs: 'python3 -m pytest --version' },
    'go test ./...': {
      needs: 'go version',
      // A sandbox adds nothing to the build cache.
      warmUp: 'go test ./...',
      files: {
        'go.mod': 'module calc\n\ngo 1.19\n',
        'calc.go': 'package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n',
        'calc_test.go': go('', ['Zero', 'Add(1, 0)', 1]),
      },
      // Its test has the name of one of the tester's.
      change: {
        'calc.go': 'package calc\n\nfunc Add(a, b int) int {\n\treturn (a + b) & 255\n}\n',
        'more_test.go': go('', ['Stated', 'Add(1, 1)', 2]),
      },
      path: 'independent_test.go',
      tests: go('', ['Stated', 'Add(2, 3)', 5], ['Kept', 'Add(-1, 0)', -1]),
    },
  };
  for (const [command, { files, change, path, tests, warmUp, needs = 'true' }] of Object.entries(RUNNERS))
    test.skipIf(lacks(needs))(command, async () => {
      const { kinds, codes, result } = await verify([write(path, tests)], {
        files,
        change,
        warmUp,
        check: ['--check', command],
      });
      expect([kinds, codes]).toEqual([['claim passes', 'guard fails'], ['independent-test-failed']]);
      expect(result.lines[0].proved).toHaveLength(1);
    });

  test.skipIf(lacks('python3 -m pytest --version'))(
    'with an ignored version file, in a package that has the name of a runner',
    async () => {
      const named = (text) => text.replace('from calc', 'from nose2');
      const files = {
        '.gitignore': '_version.py\n',
        'nose2/__init__.py': `from ._version import version\n${python.files['calc.py']}`,
        'nose2/_version.py': 'version = "1"\n',
        'tests/test_calc.py': named(python.files['tests/test_calc.py']),
      };
      const change = { 'nose2/__init__.py': files['nose2/__init__.py'].replace('a - b', 'a + b') };
      const tester = [
        bash('python3 -c "import nose2; print(nose2.version * 5)"'),
        write(python.path, named(python.tests)),
      ];
      const { result, asked } = await verify(tester, { files, change, check: ['--check', 'python3 -m pytest'] });
      expect([result.verdict, asked.tester[1]]).toEqual(['verified', expect.stringContaining('11111')]);
    },
  );

  test('a script that names no test', async () => {
    const files = { 'sum.sh': 'echo $(($1 - $2))\n', 'tests/zero.sh': 'test "$(sh sum.sh 1 0)" = 1\n' };
    const given = (sum) => ({
      files,
      change: { 'sum.sh': `echo $((${sum}))\n` },
      check: ['--check', 'for t in tests/*.sh; do sh $t || exit; done'],
    });
    const tester = [write('tests/independent.sh', 'test "$(sh sum.sh 2 3)" = 5\n')];
    expect((await verify(tester, given('$1 + $2'))).result).toMatchObject({ verdict: 'verified', basis: 'proof' });
    expect((await verify(tester, given('$1 + 2 * $2'))).kinds).toEqual(['claim fails']);
  });
});
