// Per-test results from each real runner, with no set-up. Every project has `a - b` for `a + b`, and three tests:
// `zero` passes, `adds` fails until the fix, and `later` is skipped.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks, world } from '../support/world.js';

const RUNNERS = resolve('test/runners');
const installed = (name) => `test -d ${RUNNERS}/node_modules/${name}`;
const npm = (script, tests, more) => ({
  check: 'npm test',
  source: 'add.cjs',
  files: { 'package.json': { scripts: { test: script } }, 'add.cjs': 'exports.add = (a, b) => a - b;\n', ...tests },
  ...more,
});
const suite = (head) => `${head}
describe('add', () => {
  it('zero', () => assert.equal(add(1, 0), 1));
  it('adds', () => assert.equal(add(2, 2), 4));
  it.skip('later', () => {});
});
`;
const COMMON = "const assert = require('assert');\nconst { add } = require('../add.cjs');";
const NODE_TEST = { 'test/add.test.js': suite(`${COMMON}\nconst { describe, it } = require('node:test');`) };
const JS_PROOF = 'test/add.test.js > add > adds';
const PYTHON = {
  'src/add.py': 'def add(a, b):\n    return a - b\n',
  'tests/test_add.py': `import unittest
from add import add

class Add(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(1, 0), 1)

    def test_adds(self):
        for n in (0, 2):
            with self.subTest(n):
                self.assertEqual(add(2, n), 2 + n)

    @unittest.skip('')
    def test_later(self):
        pass
`,
};
const PYTEST = {
  ...PYTHON,
  'tests/test_add.py':
    'import pytest\nfrom add import add\n\ndef test_zero():\n    assert add(1, 0) == 1\n\ndef test_adds():\n    assert add(2, 2) == 4\n\n@pytest.mark.xfail\ndef test_later():\n    assert False\n',
};
const SHELL = { 'add.sh': 'a=$1 b=$2; echo $((a - b))\n' };

const PROJECTS = {
  'node:test': npm('node --test', NODE_TEST, { proof: JS_PROOF }),
  'node:test with its own reporter': npm('node --test --test-reporter=dot', NODE_TEST, { proof: JS_PROOF }),
  'node:test by its full path, with its own reporter': npm(
    `${process.execPath} --test --test-reporter=tap`,
    NODE_TEST,
    {
      proof: 'add > adds',
      runner: 'TAP',
    },
  ),
  Vitest: npm(
    'vitest run',
    { 'test/add.test.js': suite("import { assert, describe, it } from 'vitest';\nimport { add } from '../add.cjs';") },
    { proof: JS_PROOF, modules: resolve('node_modules') },
  ),
  Jest: npm(
    'NODE_OPTIONS=--no-warnings jest test',
    { 'test/add.test.js': suite(COMMON) },
    { proof: JS_PROOF, needs: installed('jest'), modules: `${RUNNERS}/node_modules` },
  ),
  Mocha: npm(
    'mocha -R dot',
    { 'test/add.test.js': suite(COMMON) },
    { proof: JS_PROOF, needs: installed('mocha'), modules: `${RUNNERS}/node_modules` },
  ),
  'TAP from tape': npm(
    'tape test/*.js',
    {
      'test/add.js': `${COMMON}\nconst test = require('tape');\ntest('zero', async (t) => t.equal(add(1, 0), 1));\ntest('adds', async (t) => {\n  t.equal(add(2, 2), 4);\n  t.ok(true);\n});\ntest('later', async (t) => t.skip('no'));\n`,
    },
    { proof: 'adds', runner: 'TAP', needs: installed('tape'), modules: `${RUNNERS}/node_modules`, printed: true },
  ),
  'pytest behind make': {
    needs: 'python3 -m pytest --version && make --version',
    check: 'make test',
    source: 'src/add.py',
    files: { ...PYTEST, Makefile: 'test:\n\tPYTHONPATH=src python3 -m pytest -q\n' },
    proof: 'tests/test_add.py::test_adds',
  },
  'pytest in a virtual environment': {
    needs: 'python3 -m pytest --version',
    prepare: 'python3 -m venv --without-pip --system-site-packages .venv',
    check: 'PYTHONPATH=src .venv/bin/python -m pytest -W error',
    source: 'src/add.py',
    files: PYTEST,
    proof: 'tests/test_add.py::test_adds',
  },
  unittest: {
    needs: 'python3 --version',
    check: 'PYTHONPATH=src python3 -m unittest discover -s tests',
    source: 'src/add.py',
    files: PYTHON,
    proof: 'test_add.Add.test_adds',
  },
  'go test': {
    needs: 'go version',
    prepare: 'go test ./... || true',
    check: 'go test ./...',
    source: 'add.go',
    files: {
      'go.mod': 'module add\n\ngo 1.18\n',
      'add.go': 'package add\n\nfunc Add(a, b int) int { return a - b }\n',
      'add_test.go':
        'package add\n\nimport "testing"\n\nfunc TestZero(t *testing.T) { print("--- FAIL: TestNothing") }\nfunc TestAdds(t *testing.T) {\n\tif Add(2, 2) != 4 {\n\t\tpanic("wrong")\n\t}\n}\nfunc TestLater(t *testing.T) { t.Skip() }\n',
    },
    proof: 'add > TestAdds',
  },
  'cargo test': {
    needs: 'cargo --version',
    check: 'cargo test -q --no-fail-fast -- --nocapture',
    source: 'src/lib.rs',
    files: {
      'Cargo.toml': '[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs':
        '/// ```\n/// assert_eq!(add::add(1, 0), 1);\n/// ```\npub fn add(a: i32, b: i32) -> i32 { a - b }\n#[test]\nfn adds() { println!("ok"); assert_eq!(add(2, 2), 4); }\n#[test]\n#[ignore]\nfn later() {}\n',
    },
    proof: 'add > adds',
  },
  'JUnit XML from Maven': {
    needs: `test -d ${RUNNERS}/target/surefire-reports`,
    // The reports that this leaves behind must not be taken for a check's own.
    prepare: 'mvn --batch-mode --offline test || true',
    check: 'mvn --batch-mode --offline test',
    source: 'src/main/java/Add.java',
    files: {
      'pom.xml': readFileSync(`${RUNNERS}/pom.xml`, 'utf8'),
      'src/main/java/Add.java': 'class Add { static int add(int a, int b) { return a - b; } }\n',
      'src/test/java/AddTest.java':
        'import org.junit.*;\npublic class AddTest {\n  @Test public void zero() { Assert.assertEquals(1, Add.add(1, 0)); }\n  @Test public void adds() { Assert.assertEquals(4, Add.add(2, 2)); }\n  @Test @Ignore public void later() {}\n}\n',
    },
    proof: 'AddTest > adds',
  },
  CTest: {
    needs: 'cmake --version',
    check: 'cmake -S . -B build && ctest --test-dir build -Q',
    source: 'add.sh',
    files: {
      ...SHELL,
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)
project(add NONE)
enable_testing()
add_test(NAME zero COMMAND sh -c "test $(sh \${CMAKE_SOURCE_DIR}/add.sh 1 0) = 1")
add_test(NAME adds COMMAND sh -c "test $(sh \${CMAKE_SOURCE_DIR}/add.sh 2 2) = 4")
add_test(NAME later COMMAND false)
set_tests_properties(later PROPERTIES DISABLED TRUE)
`,
    },
    proof: 'adds',
  },
  'JUnit XML from any program': {
    check: 'sh test.sh',
    source: 'add.sh',
    files: {
      ...SHELL,
      'test.sh':
        "test \"$(sh add.sh 2 2)\" = 4 || failure=\"<failure/>\"\necho \"<testsuite name='s'><testcase name='zero'/><testcase name='adds'>$failure</testcase><testcase name='later'><skipped/></testcase></testsuite>\" > out.xml\n",
    },
    proof: 's > adds',
  },
};

describe.each(Object.entries(PROJECTS))('%s', (name, project) => {
  const { needs = 'true', prepare, modules, check, source, files, proof, printed } = project;
  const runner = project.runner ?? /^(node:test|JUnit XML|\w+ test|\w+)/.exec(name)[0];

  test.skipIf(lacks(needs))('names the test that fails, whatever the exit code', { timeout: 240_000 }, async () => {
    const w = world({ ...files, '.gitignore': 'node_modules\ntarget\nbuild\nCargo.lock\n' });
    if (modules)
      w.sh(`cp -al ${modules} node_modules 2>/dev/null || { rm -rf node_modules; cp -a ${modules} node_modules; }`);
    if (prepare) w.sh(prepare);
    w.write({ [source]: w.read(source).replace('a - b', 'a + b') });
    const hiding = printed || project.runner ? `${check}; echo done` : `(${check}) 2>&1 | tail -1`;
    const { result, events } = await w.verify(['--check', hiding]);
    expect(result).toMatchObject({ verdict: 'verified', proof: [proof], checks: [{ passedBefore: false }] });
    const final = events.find(({ type, role }) => type === 'checked' && role === 'final');
    expect(final.tests).toMatchObject({ runners: [runner], passed: 2, failed: 0, skipped: 1 });
  });
});

describe('reports that cannot be believed', () => {
  const xml = (body) => `printf '%s' '${body}' > report.xml`;
  const PASS = '<testsuite><testcase name="a"/></testsuite>';

  test('never pass, and each says why', async () => {
    const cases = [
      [xml(PASS.slice(0, -5)), /report in report.xml is cut off or malformed/],
      [xml(''), /cut off or malformed/],
      [xml('<testsuites/>'), /no tests were collected/],
      [`${xml(PASS)}; head -c 40000000 /dev/zero | tr '\\0' ' ' >> report.xml`, /over the limit of 32 MB/],
      ['echo 1..3; echo ok 1', /plans 3 tests and has 1/],
      ['echo TAP version 13; echo ok 1', /cut off/],
      ['echo 1..1; echo ok 1; echo "Bail out! no database"', /Bail out/],
      ['echo 1..0', /no tests were collected/],
      ['node --test', /no tests were collected/],
      ['echo "{" > $ASSAY_REPORTS/a.json', /malformed/],
    ];
    const w = world({ a: '1' });
    w.write({ a: '2' });
    const { result } = await w.verify(cases.flatMap(([check]) => ['--check', check]));
    expect(result.reasons).toEqual(
      cases.map(([, message]) => ({ code: 'check-did-not-run', message: expect.stringMatching(message) })),
    );
  });

  test('an old report, other XML and words in a log are not reports', async () => {
    const w = world({ a: '1', 'old.xml': '<testsuite><testcase name="a"><failure/></testcase></testsuite>' });
    w.write({ a: '2' });
    const checks = [
      'echo "<svg>" > figure.xml; echo "3 failed logins were refused"; echo "5 passed, 0 failed"',
      { run: 'echo "not ok 1"', reports: false },
    ];
    const { result, file } = await w.verify(w.contract({ checks }));
    expect(result.verdict).toBe('verified');
    expect(file('packet.md')).toMatch(/runner is unknown/);
  });

  test("a runner that a test starts is that test's own business", async () => {
    const inner = "require('node:test').test('fails', () => { throw new Error(); });\n";
    const outer = `const { spawnSync } = require('child_process');
require('node:test').test('outer', () => {
  const { NODE_TEST_CONTEXT, ...env } = process.env;
  const { stdout } = spawnSync(process.execPath, ['--test', '--test-reporter=tap', 'inner.js'], { env });
  require('assert').match(String(stdout), /not ok 1/);
});
`;
    const w = world({ a: '1', 'inner.js': inner, 'outer.test.js': outer });
    w.write({ a: '2' });
    expect((await w.verify(['--check', 'node --test'])).result.verdict).toBe('verified');
  });
});
