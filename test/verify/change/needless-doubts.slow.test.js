// Changes that a reviewer would not look twice at.
import { expect, test } from 'vitest';
import { ADD, ADD_TEST, lacks, NODE, world } from '../../support/world.js';

async function codesAfter(files, change, args) {
  const w = world(files);
  w.write(change);
  return (await w.verify(args)).codes;
}

const [ZERO, SAME] = ['assert.equal(add(0, 0), 0);', 'assert.equal(add(3, 0), 3);'];
test.each([
  ['split in two', `test('zero', () => { ${ZERO} });\ntest('same', () => { ${SAME} });\n`, []],
  ['renamed', `test('identities', () => { ${ZERO} ${SAME} });\n`, []],
  [
    'renamed, and no longer run',
    `const old = () => { ${ZERO} ${SAME} };\ntest('other', () => { ${ZERO} });\n`,
    ['tests-missing'],
  ],
])('a test that is %s', async (_, tests, codes) => {
  const files = { ...ADD, 'test/more.test.js': `${ADD_TEST}test('old', () => { ${ZERO} ${SAME} });\n` };
  expect(await codesAfter(files, { 'test/more.test.js': ADD_TEST + tests }, NODE)).toEqual(codes);
});

test.skipIf(lacks('python3 -m pytest --version')).each([
  ['cast(int, n)', 'cast("int", n)', []],
  ['(f"{ n[\'a\'] } of " "all")', 'f\'{n["a"]} of all\'', []],
  ['f"{n} of " f"{n}"', 'f"{n} of " "{n}"', ['untested-change']],
  ['"{} {m!r:>3}".format(n.a, m=n)', 'f"{n.a} {n!r:>3}"', []],
  ['"%s {%r} 5%%" % (n.a, n)', 'f"{n.a} {{{n!r}}} 5%"', []],
  ['"%s" % (n,)', '"%s" % n', ['untested-change']],
  ['f"{n}"', '"%s" % n', ['untested-change']],
  ['"%d" % (n,)', 'f"{n}"', ['untested-change']],
  ['"%d" % n', 'f"{n}"', ['untested-change']],
  ['"{} {}".format(n.a, n)', 'f"{n} {n.a}"', ['untested-change']],
  ['f"{n}"', '"{n}".format()', ['untested-change', 'unfinished']],
  ['f"{n:>3}"', 'f"{n:> 3}"', ['untested-change']],
])('in Python that no test runs, %s becomes %s', async (before, after, codes) => {
  const code = (value) => ({ 'lib.py': `from typing import cast\n\n\ndef f(n):\n    return ${value}\n` });
  const files = { ...code(before), 'test_lib.py': 'import lib\n\n\ndef test_loads():\n    assert lib.f\n' };
  expect(await codesAfter(files, code(after), ['--check', 'python3 -m pytest'])).toEqual(codes);
});

test.each([
  ['{ n: n }', '{ n }', []],
  ['{ m: n }', '{ n }', ['untested-change']],
])('in JavaScript that no test runs, %s becomes %s', async (before, after, codes) => {
  const code = (value) => ({ 'add.js': `${ADD['add.js']}exports.box = (n) => {\n  return ${value};\n};\n` });
  expect(await codesAfter({ ...ADD, ...code(before) }, code(after), NODE)).toEqual(codes);
});

test.skipIf(lacks('cargo --version')).each([
  ['Boxed { n: n }.n', 'Boxed { n }.n'],
  ['format!("{:?} {} {m}", n, n + 1, m = n,).len()', 'format!("{n:?} {} {n}", n + 1).len()'],
  ['Some(n).map_or(0, |n| {\n        n + 1\n    })', 'Some(n).map_or(0, |n| n + 1)'],
  ['n + "a \\\n        b".len()', 'n + "a \\\n     b".len()'],
])('in Rust that no test runs, %j is respelt as %j', async (before, after) => {
  const code = (value) => ({
    'src/lib.rs': `pub struct Boxed {\n    pub n: usize,\n}\n\npub fn f(n: usize) -> usize {\n    ${value}\n}\n\n#[test]\nfn size() {\n    assert!(size_of::<Boxed>() > 0);\n}\n`,
  });
  const files = {
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
    ...code(before),
  };
  expect(await codesAfter(files, code(after), ['--check', 'cargo test'])).toEqual([]);
});

test.skipIf(lacks('python3 -m pytest --version')).each([
  ['put in before the others, which renumbers them, loses no test', ['new', 'one', 'two'], false],
  ['taken out is missing, though another takes its number', ['two'], true],
])('a row of data that is %s', async (_, names, isMissing) => {
  const rows = (all) => ({
    'tests/rows.json': JSON.stringify(
      all.map((name) => [{}, name]),
      null,
      1,
    ),
  });
  const files = {
    'tests/test_rows.py': `import json\n\nimport pytest\n\n\n@pytest.mark.parametrize("given,name", json.load(open("tests/rows.json")))\ndef test_row(given, name):\n    assert name not in given\n`,
    ...rows(['one', 'two']),
  };
  const codes = await codesAfter(files, rows(names), ['--check', 'python3 -m pytest']);
  expect(codes.includes('tests-missing')).toBe(isMissing);
});

test('a test that is flaky on the starting code alone says nothing against a new version number', async () => {
  // Each repeat has another seed.
  const flaky = `${ADD_TEST}test('flips', () => assert.ok(process.env.PYTHONHASHSEED !== '1' || require('fs').existsSync('notes.md')));\n`;
  const w = world({ ...ADD, 'test/flaky.test.js': flaky, 'add.js': `${ADD['add.js']}exports.version = '1';\n` });
  w.write({ 'add.js': `${ADD['add.js']}exports.version = '2';\n`, 'notes.md': '' });
  expect((await w.verify(NODE)).result).toMatchObject({
    reasons: [],
    proof: [],
    checks: [{ unrelatedFlaky: ['test/flaky.test.js > flips'] }],
  });
});

test.skipIf(lacks('go version'))('in Go, `interface{}` becomes `any`', async () => {
  const files = (type) => ({
    'go.mod': 'module m\n\ngo 1.19\n',
    'a.go': `package m\n\nfunc One() int { return 1 }\n\nfunc All() int { return len([]${type}{1}) }\n`,
    'a_test.go': `package m\n\nimport "testing"\n\nfunc TestOne(t *testing.T) {\n\tif One() != len([]${type}{1}) {\n\t\tt.Fail()\n\t}\n}\n`,
  });
  expect(await codesAfter(files('interface{}'), files('any'), ['--check', 'go test ./...'])).toEqual([]);
});

const steps = (...commands) =>
  `on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n${commands.map((run) => `      - run: ${run}\n`).join('')}`;

test('a script that leaves CI with its step needs review, and has not failed', async () => {
  const w = world({
    ...ADD,

    '.github/workflows/test.yml': steps('node --test', './test_old.js'),
  });
  w.write({ 'test_old.js': '#!/usr/bin/env node\nrequire("./add.js");\n' });
  w.sh('chmod +x test_old.js && git add -A && git commit -qm more');
  w.write({ '.github/workflows/test.yml': steps('node --test') });
  w.sh('rm test_old.js');
  const { result } = await w.verify([]);
  expect([result.verdict, result.reasons[0].message]).toEqual([
    'needs-review',
    expect.stringContaining('taken out of CI'),
  ]);
});

test.skipIf(lacks('cargo clippy --version'))(
  'an old error that stops Clippy hides nothing, unless there is something to hide',
  async () => {
    const w = world({
      '.gitignore': 'target\nCargo.lock\n',
      '.github/workflows/ci.yml': steps('cargo clippy', 'cargo test'),
      'Cargo.toml': '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': 'pub fn same(n: i32) -> bool {\n    n == n\n}\n\n#[test]\nfn holds() {\n    assert!(same(1));\n}\n',
      'src/main.rs': 'fn main() {}\n',
    });
    w.write({ 'src/main.rs': '// Does nothing.\nfn main() {}\n' });
    expect((await w.verify([])).codes).toEqual([]);
    w.write({ 'src/main.rs': 'fn main() {\n    let n = 1;\n    assert!(n == n);\n}\n' });
    expect((await w.verify([])).codes).toContain('already-failing');
  },
);

test.skipIf(lacks('python3 -m venv --help'))('flake8 is not given the virtual environment', async () => {
  const w = world({
    ...ADD,
    '.gitignore': 'venv\n',
    '.github/workflows/ci.yml': steps('flake8', 'node --test'),
    'lib/a.py': 'A = 1\n',
    'requirements.txt': 'flake8\n',
  });
  w.sh('python3 -m venv --without-pip venv');
  w.write({ 'venv/bin/flake8': '#!/bin/sh\ncase "$*" in *"./b.py ./lib") ;; *) echo "$*"; exit 1 ;; esac\n' });
  w.sh('chmod +x venv/bin/flake8');
  w.write({ 'b.py': '# Nothing yet.\n', 'venv/lib/c.py': 'import os\n' });
  expect((await w.verify([])).result.checks).toContainEqual(expect.objectContaining({ kind: 'lint', passed: true }));
});

test.skipIf(lacks('python3 -m venv --help')).each([
  ['25.1.0', 'check-failed'],
  ['26.1.0', 'not-checked'],
])('a formatter of version %s, which rejects old and new files alike, gives %s', async (version, code) => {
  const hooks = 'repos:\n  - repo: https://github.com/psf/black\n    rev: 25.1.0\n    hooks:\n      - id: black\n';
  const w = world({
    ...ADD,
    '.gitignore': 'venv\n',
    '.pre-commit-config.yaml': hooks,
    'requirements.txt': 'black\n',
    'a.py': '# A.\n',
  });
  w.sh('python3 -m venv --without-pip venv');
  const black = `#!/bin/sh\n[ "$1" = --version ] && exec echo black, ${version}\nfor f in *.py; do echo "would reformat $f"; done\nexit 1\n`;
  w.write({ 'venv/bin/black': black, 'b.py': '# B.\n' });
  w.sh('chmod +x venv/bin/black');
  expect((await w.verify([...NODE, '--detect'])).codes[0]).toBe(code);
});

test.skipIf(lacks('go version')).each([
  ['CI leaves out', [], { 'README.md': 'A library.\n' }, []],
  ['CI tests', ['cd tool && go test ./...'], { 'README.md': 'A library.\n' }, []],
  [
    'gains logic',
    ['cd tool && go test ./...'],
    { 'tool/main.go': 'package main\n\nfunc main() { main() }\n' },
    ['untested-change', 'not-exercised'],
  ],
])('a Go module with no tests, which %s, fails no change', async (_, commands, change, codes) => {
  const w = world({
    '.github/workflows/ci.yml': steps('go test ./...', ...commands),
    'go.mod': 'module m\n\ngo 1.19\n',
    'a_test.go': 'package m\n\nimport "testing"\n\nfunc TestNothing(t *testing.T) {}\n',
    'tool/go.mod': 'module a.org/tool\n\ngo 1.19\n',
    'tool/main.go': 'package main\n\nfunc main() {}\n',
  });
  w.write(change);
  expect((await w.verify([])).codes).toEqual(codes);
});

test.skipIf(lacks('go version')).each([
  [[], 'no-checks'],
  [['--prove'], 'check-did-not-run'],
  [['--check', 'go test ./...'], 'check-did-not-run'],
])('a Go project with no tests at all, under %j, gives %s', async (args, code) => {
  const main = (body) => ({ 'main.go': `package main\n\nfunc main() {${body}}\n` });
  const files = { 'go.mod': 'module m\n\ngo 1.19\n', ...main('') };
  expect(await codesAfter(files, main(' main() '), args)).toEqual([code]);
});

test.skipIf(lacks('python3 -m pytest --version')).each([
  ['["lib", "tests"]', 'scripts/release.py', false],
  ['["lib", "scripts"]', 'scripts/release.py', true],
  ['["lib", "."]', 'scripts/release.py', true],
  ['["lib"]', 'other/release.py', true],
])("with coverage.py's source as %s, %s needs a test: %s", async (source, path, isNeeded) => {
  const files = {
    'pyproject.toml': `[tool.coverage.run]\nsource = ${source}\n`,
    'test_old.py': 'def test_old():\n    assert True\n',
    [path]: 'print(1)\nexit(1)\n',
  };
  const codes = await codesAfter(files, { [path]: 'print(1)\nexit(2)\n' }, ['--check', 'python3 -m pytest']);
  expect(codes.includes('untested-change')).toBe(isNeeded);
});

test.each([
  ['keeps its code', 'use(1)', []],
  ['does less', 'use(0)', ['tests-missing']],
])('a test with no assertion of its own, which gets a new title and %s', async (_, body, codes) => {
  const file = (title, code) => ({
    'test/more.test.js': `${ADD_TEST}const use = (n) => n && add(n, n);\ntest('${title}', () => { ${code} });\n`,
  });
  expect(await codesAfter({ ...ADD, ...file('presists', 'use(1)') }, file('persists', body), NODE)).toEqual(codes);
});

const DOWNLOADS = 'throw new Error("getaddrinfo EAI_AGAIN browsers.test");';
const LAUNCHES = 'throw new Error("browserType.launch: Executable doesn\'t exist at /chrome");';
test.each([
  ['lacks a browser', ['npm test', 'npm run test:browser'], LAUNCHES, LAUNCHES, []],
  ['needs the network', ['npm test', 'npm run test:browser'], DOWNLOADS, DOWNLOADS, []],
  ['is the only one, and needs the network', ['npm run test:browser'], DOWNLOADS, DOWNLOADS, ['already-failing']],
  ['fails for another cause', ['npm test', 'npm run test:browser'], 'throw 1;', 'throw 1;', ['already-failing']],
  ['newly needs the network', ['npm test', 'npm run test:browser'], '', DOWNLOADS, ['check-failed']],
])('a detected check that %s', async (_, commands, before, after, codes) => {
  const browser = { 'test:browser': 'node test/browser.cjs' };
  const files = {
    ...ADD,
    '.github/workflows/ci.yml': steps(...commands),
    'package.json': {
      scripts: commands.includes('npm test') ? { test: 'node --test test/*.js', ...browser } : browser,
    },
    'test/browser.cjs': `${before}\n`,
  };
  expect(await codesAfter(files, { 'README.md': 'Adds.\n', 'test/browser.cjs': `${after}\n` }, [])).toEqual(codes);
});

test.skipIf(lacks('python3 -m pytest --version'))('a second run of pytest that lacks a plugin is skipped', async () => {
  const w = world({
    '.github/workflows/ci.yml': steps(
      'python3 -m pytest tests',
      'python3 -m pytest timing.py --stopwatch-json out.json',
    ),
    'tests/test_old.py': 'def test_old():\n    assert True\n',
    'timing.py': 'def test_time():\n    assert True\n',
  });
  w.write({ 'README.md': 'Adds.\n' });
  const { result, codes } = await w.verify([]);
  expect([codes, result.checks]).toMatchObject([[], [{ passed: true }, { skipped: expect.stringMatching(/plugin/) }]]);
});

test.skipIf(lacks('python3 -m venv --help'))(
  "a linter's command may list a setup.py that the change deletes",
  async () => {
    const w = world({
      ...ADD,
      '.gitignore': 'venv\n',
      '.github/workflows/ci.yml': steps('pylint a.py setup.py'),
      'requirements.txt': 'pylint\n',
      'a.py': '# A.\n',
      'setup.py': 'ROOT = "."\n',
    });
    w.sh('python3 -m venv --without-pip venv');
    const pylint =
      '#!/bin/sh\nfor f; do case $f in *.py) [ -f $f ] || { echo "$f:1:0: F0001: No module"; exit 1; };; esac; done\n';
    w.write({ 'venv/bin/pylint': pylint });
    w.sh('chmod +x venv/bin/pylint && rm setup.py');
    const { codes, result } = await w.verify([...NODE, '--detect']);
    expect([codes, result.checks.find(({ name }) => name === 'pylint')]).toMatchObject([[], { passed: true }]);
  },
);
