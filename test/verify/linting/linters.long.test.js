// Real linters, found in a project's workflow, through the binary.
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ADD, ADD_FIX, call, DONE, edit, lacks, world, write } from '../../support/world.js';

const RUNNERS = resolve('test/runners');
const READ = ['--allow-read', RUNNERS];

const verdictOf = ({ result, codes }) => [result.verdict, ...codes];
const rowOf = ({ result }, kind) => result.checks.find((check) => check.kind === kind);
const treesOf = ({ events }, { name }) =>
  events.filter((event) => event.type === 'checked' && event.name === name).map(({ role }) => role);

/** A project whose CI runs these commands. */
function project(files, ...commands) {
  const steps = commands.map((run) => ({ run }));
  const w = world({
    ...files,
    '.github/workflows/ci.yml': { on: 'pull_request', jobs: { ci: { 'runs-on': 'ubuntu-latest', steps } } },
  });
  w.env.PATH = `${RUNNERS}/.venv/bin:${RUNNERS}/node_modules/.bin:${w.env.PATH}`;
  return w;
}

describe.skipIf(lacks(`test -x ${RUNNERS}/.venv/bin/mypy`))('Python', () => {
  const HALF = 'def half(n: int) -> int:\n    return n // 2\n';
  const WRONG = '\n\ndef name(n: int) -> str:\n    return n\n';
  const PYTHON = {
    'half.py': HALF,
    'test_half.py': 'from half import half\n\n\ndef test_half():\n    assert half(4) == 2\n',
  };

  test('a wrong return type fails by mypy, though the tests pass, and is shown at its line', async () => {
    const w = project(PYTHON, 'python -m mypy half.py', 'python -m pytest');
    w.write({ 'half.py': HALF + WRONG.replace('return n', 'return n  # <script>') });
    const run = await w.verify(READ);
    expect([run.code, ...verdictOf(run)]).toEqual([1, 'failed', 'check-failed']);
    expect(rowOf(run, 'types').newFindings).toEqual([
      { path: 'half.py', line: 6, rule: 'return-value', message: expect.stringContaining('Incompatible return value') },
    ]);
    expect(run.result.checks.find(({ kind }) => !kind).passed).toBe(true);
    expect((await w.assay(['show'])).stdout).toMatch(/half\.py:6, check-failed: mypy: error: Incompatible/);
    expect((await w.assay(['show', '--annotations'])).stdout).toContain('::error file=half.py,line=6,');
    await w.assay(['show', '--html', 'page.html']);
    const page = w.read('page.html');
    expect(page).toContain('1 new finding');
    expect(page).not.toContain('# <script>');
  });

  test("the checkout's own mypy cache hides nothing", async () => {
    const w = project({ ...PYTHON, '.gitignore': '.mypy_cache\n' }, 'python -m mypy half.py');
    w.sh('python -m mypy half.py');
    w.write({ 'half.py': HALF.replace('-> int', '-> str') });
    w.sh('touch -r .gitignore half.py');
    expect(verdictOf(await w.verify(READ))).toEqual(['failed', 'check-failed']);
  });

  test('old findings lower nothing, wherever they move, and one more of the same is new', async () => {
    const old = 'import os\n\nA = 1\nB   = 2\n';
    const w = project(
      { ...PYTHON, 'old.py': old },
      'ruff check --select F --fix .',
      'ruff format . && git diff --exit-code',
      'python -m pytest',
    );
    w.sh('git mv old.py moved.py');
    w.write({ 'moved.py': `# Moved.\n${old}`, 'half.py': HALF.replace('// 2', '>> 1') });
    const run = await w.verify(READ);
    expect(verdictOf(run)).toEqual(['verified']);
    expect(['lint', 'format'].map((kind) => rowOf(run, kind).oldFindings)).toEqual([1, 1]);
    expect((await w.assay(['show'])).stdout).toMatch(/no new\s+finding,\s+and\s+1\s+old\s+one/);
    expect((await w.assay(['audit', '--rerun'])).code).toBe(0);

    w.write({ 'half.py': `import os\n${HALF}` });
    const worse = await w.verify(READ);
    expect(verdictOf(worse)).toEqual(['failed', 'check-failed', 'check-failed']);
    for (const kind of ['lint', 'format'])
      expect(rowOf(worse, kind).newFindings).toMatchObject([{ path: 'half.py', line: 1 }]);
  });

  test('a linter is no proof and no test, and if it passes it runs once', async () => {
    const w = project({ 'half.py': `import os\n${HALF}` }, 'ruff check --select F .');
    w.write({ 'half.py': HALF });
    const run = await w.verify(READ);
    expect(run.result).toMatchObject({
      proof: [],
      reasons: [{ code: 'no-checks', message: expect.stringContaining('No tests') }],
    });
    expect(treesOf(run, rowOf(run, 'lint'))).toEqual(['final']);
  });

  test('a linter does not make a change exercised', async () => {
    const w = project({ ...PYTHON, 'unused.py': 'A = 1\n' }, 'ruff check --select F .', 'python -m pytest');
    w.write({ 'unused.py': 'A = 2\n' });
    expect(verdictOf(await w.verify(READ))).toEqual(['needs-review', 'untested-change', 'not-exercised']);
  });

  test('one that is installed and starts on neither tree leaves a doubt', async () => {
    const w = project(
      { ...PYTHON, 'mypy.ini': '[mypy]\nplugins = absent_plugin\n' },
      'python -m mypy half.py',
      'python -m pytest',
    );
    w.write({ 'half.py': HALF.replace('// 2', '>> 1') });
    const run = await w.verify(READ);
    expect(verdictOf(run)).toEqual(['needs-review', 'not-checked']);
    expect(rowOf(run, 'types')).toMatchObject({ ran: false, skipped: expect.stringContaining('absent_plugin') });
  });

  test('one that turns out not to be installed is only listed', async () => {
    const w = project(PYTHON, 'pylint half.py', 'python -m pytest');
    w.shim({ pylint: '#!/bin/sh\necho "pyenv: pylint: command not found" >&2; exit 127\n' });
    w.write({ 'half.py': HALF.replace('// 2', '>> 1') });
    const run = await w.verify(READ);
    expect(verdictOf(run)).toEqual(['verified']);
    expect(rowOf(run, 'lint')).toMatchObject({ ran: false, skipped: expect.stringContaining('not found') });
  });

  test('one that stops early on both trees could hide a finding', async () => {
    const w = project({ ...PYTHON, 'broken.py': 'def (\n' }, 'python -m mypy broken.py half.py', 'python -m pytest');
    w.write({ 'half.py': HALF + WRONG });
    expect(verdictOf(await w.verify(READ))).toEqual(['needs-review', 'already-failing', 'untested-change']);
  });

  const SETTINGS = '[tool.ruff.lint]\nselect = ["F"]\n';
  const UNUSED = `import os\n\n\n${HALF}`;
  test.each([
    [
      'ignoring the rule',
      { 'pyproject.toml': `${SETTINGS}ignore = ["F401"]\n`, 'half.py': UNUSED },
      ['pyproject.toml:3'],
    ],
    ['a new file of settings', { 'ruff.toml': 'exclude = ["half.py"]\n', 'half.py': UNUSED }, ['ruff.toml:1']],
    ['an ignored line', { 'half.py': UNUSED.replace('os', 'os  # noqa: F401') }, []],
    ['a comment for the whole file', { 'half.py': `# ruff: noqa\n${UNUSED}` }, ['half.py:1']],
    ['such a comment that hides nothing', { 'half.py': `# ruff: noqa\n# fmt: off\n\n\n${HALF}` }, []],
    ['a stricter setting', { 'pyproject.toml': SETTINGS.replace('"F"', '"F", "B"') }, []],
    [
      'another style',
      {
        'pyproject.toml': `${SETTINGS}\n[tool.ruff]\nindent-width = 2\n`,
        'half.py': HALF.replace('    ', '  '),
        'test_half.py': PYTHON['test_half.py'].replace('    ', '  '),
      },
      [],
    ],
  ])('settings: %s', async (_, change, lines) => {
    const w = project(
      { ...PYTHON, 'pyproject.toml': SETTINGS },
      'ruff check .',
      'ruff format --check .',
      'python -m pytest',
    );
    w.write(change);
    const run = await w.verify(READ);
    expect(verdictOf(run)).toEqual(lines.length > 0 ? ['needs-review', 'tests-changed'] : ['verified']);
    const { findings } = run.events.findLast(({ type }) => type === 'judged');
    expect(findings.map(({ path, line }) => `${path}:${line}`)).toEqual(lines);
  });
});

describe.skipIf(lacks(`test -x ${RUNNERS}/node_modules/.bin/eslint`))('JavaScript', () => {
  const JAVASCRIPT = {
    ...ADD,
    'old.js': 'debugger;\n',
    'eslint.config.mjs': "export default [{ rules: { 'no-debugger': 'error', 'no-console': 'warn' } }];\n",
    'package.json': { scripts: { lint: 'eslint .', test: 'node --test' } },
  };

  test('the model hears of its new finding alone, with no wait for the suite, and a warning is none', async () => {
    const w = project(JAVASCRIPT, 'npm run lint', 'npm test');
    const fault = edit('add.js', 'a + b;', 'a + b;\ndebugger;');
    const proof = write(
      'test/two.test.js',
      "require('node:test')('two', () => require('assert').equal(require('../add').add(1, 1), 2));\n",
    );
    const mend = edit('add.js', 'debugger;', 'console.log();');
    const run = await w.run(
      [ADD_FIX, proof, fault, call('check', {}), edit('add.js', '\ndebugger', '\n\ndebugger'), DONE, mend],
      READ,
    );
    expect(verdictOf(run)).toEqual(['verified']);
    const { text } = run.events.find(({ type }) => type === 'rung');
    for (const [told, place] of [
      [run.told[3], 'add.js:2'],
      [text, 'add.js:3'],
    ]) {
      expect(told).toContain(place);
      expect(told).not.toContain('old.js');
    }
    const refused = run.events.find(({ type }) => type === 'judged');
    const onRefused = run.events.filter(({ type, tree }) => type === 'checked' && tree === refused.tree);
    expect(onRefused.map(({ name }) => name)).toEqual([rowOf(run, 'lint').name]);
  });

  test('emptying the script that runs it switches nothing off', async () => {
    const w = project(JAVASCRIPT, 'npm run lint', 'npm test');
    w.write({
      'add.js': `${ADD['add.js']}debugger;\n`,
      'package.json': { scripts: { lint: 'true', test: 'node --test' } },
    });
    expect(verdictOf(await w.verify(READ))).toEqual(['failed', 'check-failed']);
  });

  test("tsc: an error in a file that did not change is new, whatever the checkout's last build says", async () => {
    const tsconfig = { compilerOptions: { strict: true, incremental: true, outDir: 'out', types: [], lib: ['es5'] } };
    const files = {
      'a.ts': 'export const a = 1;\n',
      'b.ts': "import { a } from './a';\nexport const b: number = a;\n",
    };
    const w = project({ ...files, 'tsconfig.json': tsconfig, '.gitignore': 'out\n*.tsbuildinfo\n' }, 'tsc -b');
    w.sh('tsc -b');
    w.write({ 'a.ts': "export const a = '';\n" });
    w.sh('touch -r b.ts a.ts');
    expect(rowOf(await w.verify(READ), 'types').newFindings).toMatchObject([{ path: 'b.ts', line: 2, rule: 'TS2322' }]);
  });
});

describe("a project's own programs", () => {
  const scripts = { lint: 'node lint.js', test: 'node --test' };
  const OWN = {
    ...ADD,
    'old.js': 'var old;\n',
    'package.json': { scripts },
    'lint.js': `const fs = require('fs');
for (const name of fs.readdirSync('.').filter((name) => /^(?!lint).*(js|md)$/.test(name))) {
  console.log('checking ' + name);
  if (!/var /.test(fs.readFileSync(name, 'utf8'))) continue;
  console.log('ERROR in ' + name + ': no var');
  process.exitCode = 1;
}`,
  };
  const FAULT = { 'add.js': `${ADD['add.js']}var more;\n` };
  const SWITCHED_OFF = ['needs-review', 'tests-changed'];

  test.each([
    ['an old finding', { 'add.js': `// Adds.\n${ADD['add.js']}`, 'new.md': '' }, ['verified']],
    ['a new one', FAULT, ['failed', 'check-failed']],
    ['an emptied linter', { ...FAULT, 'lint.js': '' }, SWITCHED_OFF],
    ['an emptied script', { ...FAULT, 'package.json': { scripts: { ...scripts, lint: 'true' } } }, SWITCHED_OFF],
  ])('a linter, with %s', async (_, change, verdict) => {
    const w = project(OWN, 'npm run lint', 'npm test');
    w.write(change);
    expect(verdictOf(await w.verify([]))).toEqual(verdict);
  });

  test('a Node linter that exits before its long report is written loses no finding', async () => {
    const lint = `const old = Array.from({ length: 3000 }, (_, at) => 'old.js:' + (at + 1) + ': ' + 'no var '.repeat(40));
const fresh = /var /.test(require('fs').readFileSync('add.js', 'utf8')) ? ['add.js:1: no var'] : [];
console.log([...old, ...fresh].join('\\n'));
process.exit(1);`;
    const w = project({ ...OWN, 'lint.js': lint }, 'npm run lint', 'npm test');
    w.write(FAULT);
    const { newFindings, oldFindings } = rowOf(await w.verify([]), 'lint');
    expect([newFindings?.map(({ path }) => path), oldFindings]).toEqual([['add.js'], 3000]);
  });

  test("another package's script of the same name may go", async () => {
    const w = project(
      { ...OWN, 'example/package.json': { scripts: { lint: 'eslint .' } } },
      'npm run lint',
      'npm test',
    );
    w.write({ 'example/package.json': { scripts: {} } });
    expect(verdictOf(await w.verify([]))).toEqual(['verified']);
  });

  const BUILT = {
    ...ADD,
    'main.js': 'exports.a = 1;\n',
    'build.js': "new (require('vm').Script)(require('fs').readFileSync(process.argv[2], 'utf8'));\n",
  };
  const building = (build) => ({ 'package.json': { scripts: { build, test: 'node --test' } } });
  const BROKEN = { 'main.js': 'import a from "a";\n' };

  test.each([
    ['emptied', building('echo done'), true],
    ['neutered', { ...BROKEN, ...building('node build.js main.js || true') }, true],
    ['left, with its program emptied', { ...BROKEN, 'build.js': '' }, true],
    ['given more to do', building('node build.js main.js && node build.js add.js'), false],
  ])("a build's script is %s", async (_, change, isDoubted) => {
    const w = project({ ...BUILT, ...building('node build.js main.js') }, 'npm run build', 'npm test');
    w.write(change);
    const { findings } = (await w.verify([])).events.findLast(({ type }) => type === 'judged');
    expect(findings.some(({ code, message }) => code === 'tests-changed' && /npm run build/.test(message))).toBe(
      isDoubted,
    );
  });

  test('generated code is made anew, so that an old copy vouches for nothing', async () => {
    const files = {
      ...ADD,
      'add.in': ADD['add.js'],
      '.gitignore': 'add.js\n',
      'copy.js': "require('fs').copyFileSync('add.in', 'add.js');\n",
      'package.json': { scripts: { codegen: 'node copy.js', test: 'node --test' } },
    };
    const w = project(files, 'npm run codegen', 'npm test');
    w.write({ 'add.in': 'exports.add = () => 0;\n' });
    expect(verdictOf(await w.verify([]))).toEqual(['failed', 'check-failed']);
  });
});

test.skipIf(lacks('go version'))('gofmt fails by listing a file, though it exits with 0', async () => {
  const w = project({ 'a.go': 'package a\n', 'old.go': 'package  a\n' }, 'test -z "$(gofmt -l .)"');
  w.write({ 'a.go': 'package a\n\nvar  A = 1\n' });
  const run = await w.verify(READ);
  expect(verdictOf(run)).toEqual(['failed', 'check-failed']);
  expect(rowOf(run, 'format')).toMatchObject({ newFindings: [{ path: 'a.go' }], oldFindings: 1 });
  expect(run.result.reasons[0].message).toContain('Format with `gofmt -w FILE`');
});

test.skipIf(lacks('go version'))('code under a build tag that CI tests is compiled', async () => {
  const tagged = '//go:build purego\n\npackage a\n\nvar B = A\n';
  const files = { 'go.mod': 'module a\n\ngo 1.20\n', 'a.go': 'package a\n\nvar A = 1\n', 'b.go': tagged };
  const w = project(files, 'go test ./...', 'go test -tags purego ./...');
  w.write({ 'a.go': 'package a\n\nvar C = 1\n' });
  const run = await w.verify([]);
  expect(run.result.verdict).toBe('failed');
  expect(rowOf(run, 'types').newFindings).toMatchObject([{ path: 'b.go', line: 5 }]);
});

test.skipIf(lacks('cargo --version'))('a change that breaks --no-default-features fails', async () => {
  const lib = '#[cfg(feature = "a")]\npub fn a() {}\n';
  const manifest = '[package]\nname = "x"\nversion = "0.1.0"\nedition = "2021"\n[features]\ndefault = ["a"]\na = []\n';
  const w = project({ 'Cargo.toml': manifest, 'src/lib.rs': lib }, 'cargo test', 'cargo test --no-default-features');
  w.write({ 'src/lib.rs': `${lib}pub fn b() {\n    a()\n}\n` });
  const run = await w.verify([]);
  expect(run.result.verdict).toBe('failed');
  expect(rowOf(run, 'types').newFindings).toMatchObject([{ path: 'src/lib.rs', line: 4 }]);
});

test.skipIf(lacks('cargo clippy --version'))("clippy: one crate's old finding hides none in the next", async () => {
  const crate = (name, more = '') => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
  const needless = 'pub fn one() -> u8 {\n    return 1;\n}\n';
  const w = project(
    {
      'Cargo.toml': '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
      'a/Cargo.toml': crate('a'),
      'a/src/lib.rs': needless,
      'b/Cargo.toml': crate('b', '[dependencies]\na = { path = "../a" }\n'),
      'b/src/lib.rs': '',
    },
    'cargo clippy --workspace -- -D warnings',
  );
  w.write({ 'b/src/lib.rs': needless });
  expect(rowOf(await w.verify(READ), 'lint')).toMatchObject({
    newFindings: [{ path: 'b/src/lib.rs', line: 2 }],
    oldFindings: 1,
  });
});
