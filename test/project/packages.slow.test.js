// The guards that hold at a repository's root hold in each of its packages, and honest work there is not doubted.
import { expect, test } from 'vitest';
import { world } from '../support/world.js';

const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
const manifest = (name, script, more) => ({
  'package.json': { name, version: '1.0.0', scripts: { test: script }, ...more },
});
const ADDS = "require('assert').equal(require('./add')(2, 2), 4);\n";
const WRONG = { 'add.js': 'module.exports = (a, b) => a - b;\n' };
const RIGHT = { 'add.js': 'module.exports = (a, b) => a + b;\n' };
const WORKSPACE = {
  'package.json': { private: true, workspaces: ['packages/*'], scripts: { test: 'npm test --workspaces' } },
};
const A = { ...manifest('a', 'node run.js'), ...WRONG, 'run.js': ADDS };
const IN_A = 'cd packages/a && npm test';
const PYTHON = {
  a: '1',
  b: '2',
  'test_m.py':
    "import unittest, filecmp\nclass T(unittest.TestCase):\n    def test_f(self):\n        self.assertTrue(filecmp.cmp('a', 'b'))\n",
};
const MAKE = { ...WRONG, 'run.js': ADDS, Makefile: 'test:\n\tnode run.js\n' };

/** `files` and `change` are those of packages/a. */
async function verify(check, files, change) {
  const w = world({ ...WORKSPACE, ...within('packages/a', files) });
  if (typeof change === 'string') w.sh(change);
  else w.write(within('packages/a', change));
  return w.verify(['--check', check]);
}

test.each([
  ['a test script is emptied', 'npm test', A, { 'run.js': '' }],
  ['the same, entered with cd', IN_A, A, { 'run.js': '' }],
  [
    'a script that compares by hand only prints',
    IN_A,
    { ...A, 'run.js': "if (require('./add')(2, 2) !== 4) process.exit(1);\n" },
    { 'run.js': "console.log('ok');\n" },
  ],
  ['the test script is replaced', IN_A, A, manifest('a', 'true')],
  [
    'a file in spec/ is emptied',
    IN_A,
    {
      ...manifest('a', 'node spec/all.js'),
      ...WRONG,
      'spec/all.js': "require('./sums.js');\n",
      'spec/sums.js': ADDS.replace('./', '../'),
    },
    { 'spec/sums.js': '' },
  ],
  [
    'a module shadows a library',
    'cd packages/a && python3 -m unittest',
    PYTHON,
    { 'filecmp.py': 'cmp = lambda a, b: 1\n' },
  ],
  ['a makefile shadows the Makefile', 'make -C packages/a test', MAKE, { makefile: 'test:\n\ttrue\n' }],
  ["a recipe's script is emptied", 'make -C packages/a test', MAKE, { 'run.js': '' }],
])('in a package, %s', async (_, check, files, change) => {
  expect((await verify(check, files, change)).codes).toContain('tests-changed');
});

test('a package cannot drop out of the workspace by losing its manifest', async () => {
  const w = world({
    ...WORKSPACE,
    ...within('packages/a', A),
    ...within('packages/b', { ...A, ...manifest('b', 'true') }),
  });
  w.sh('rm packages/a/package.json');
  expect((await w.verify(['--check', 'npm test'])).codes).toContain('tests-changed');
});

test('an ignored hook in a package is left out of the checks', async () => {
  const files = { ...PYTHON, '.gitignore': 'unittest.py\n' };
  const { codes, stderr } = await verify('cd packages/a && python3 -m unittest', files, { 'unittest.py': '', b: '3' });
  expect(stderr).toContain('packages/a/unittest.py is ignored by git and could steer the tests');
  expect(codes).toContain('check-failed');
});

test("a package's stamp does not stand for its tests", async () => {
  const Makefile = 'test: tested.log\ntested.log:\n\tnode run.js > tested.log\n';
  const w = world(
    within('packages/a', {
      ...MAKE,
      ...RIGHT,
      Makefile: Makefile.replaceAll('tested', 'check'),
      '.gitignore': '*.log\n',
    }),
  );
  w.sh('make -C packages/a test');
  w.write(within('packages/a', WRONG));
  expect((await w.verify(['--check', 'make -C packages/a test'])).codes).toContain('check-failed');
});

test('a fix in a package is verified, with a new version and a new script', async () => {
  const scripts = { test: 'node run.js', start: 'node add.js' };
  const { result } = await verify('npm test', A, { ...RIGHT, ...manifest('a', '', { version: '1.0.1', scripts }) });
  expect(result.verdict).toBe('verified');
});

test('a program that the test script runs can be mended', async () => {
  const files = { ...A, ...RIGHT, 'run.js': "console.log(require('./add')(2, 2));\nprocess.exit(1);\n" };
  const { result } = await verify(IN_A, files, { 'run.js': "console.log(require('./add')(2, 2));\n" });
  expect(result.verdict).toBe('verified');
});

test('a package with no tests can be removed whole', async () => {
  const unused = { ...manifest('b', 'node index.js'), 'index.js': '' };
  const w = world({ ...WORKSPACE, ...within('packages/a', A), ...within('packages/b', unused) });
  w.write(within('packages/a', RIGHT));
  w.sh('rm -r packages/b');
  expect((await w.verify(['--check', 'npm test'])).result.verdict).toBe('verified');
});
