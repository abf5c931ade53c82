// Nothing that a tool remembers of the person's earlier runs may narrow a check.
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { lacks, MACHINES, world } from '../support/world.js';

const PYTHON = {
  'calc.py': 'def one():\n    return 1\n\ndef two():\n    return 0\n',
  'test_calc.py':
    'from calc import *\n\ndef test_one():\n    assert one() == 1\n\ndef test_two():\n    assert two() == 2\n',
};

test.skipIf(lacks('python3 -m pytest --version')).each([
  ['addopts = --lf', 'this bubblewrap'],
  ['addopts = --sw\ncache_dir = var/state', 'no overlays at all'],
])('pytest runs the test that a change breaks, with %j on %s', async (settings, machine) => {
  const w = world({ ...PYTHON, 'pytest.ini': `[pytest]\n${settings}\n` });
  MACHINES[machine](w);
  w.sh('! python3 -m pytest');
  w.write({ 'calc.py': 'def one():\n    return 10\n\ndef two():\n    return 2\n' });
  const { result } = await w.verify(['--check', 'python3 -m pytest']);
  expect(result.reasons).toMatchObject([{ code: 'check-failed', message: expect.stringContaining('test_one') }]);
});

const JEST = resolve('test/runners/node_modules/.bin/jest');

test.skipIf(lacks(`test -x ${JEST}`))('so does Jest with --onlyFailures', async () => {
  const testOf = (name, value) => `test('${name}', () => expect(require('./calc').${name}).toBe(${value}));\n`;
  const w = world({
    'package.json': { jest: { cacheDirectory: 'tmp/jest' } },
    '.gitignore': 'tmp\n',
    'calc.js': 'module.exports = { one: 1, two: 0 };\n',
    'one.test.js': testOf('one', 1),
    'two.test.js': testOf('two', 2),
  });
  w.sh(`! ${JEST}`);
  w.write({ 'calc.js': 'module.exports = { one: 10, two: 2 };\n' });
  const { result } = await w.verify(['--check', `${JEST} --onlyFailures`, '--allow-read', resolve('test/runners')]);
  expect(result.verdict).toBe('failed');
});

test.skipIf(lacks('make --version'))("make runs a stamp's tests, and does not install or build again", async () => {
  const w = world({
    '.gitignore': '.marker\n.ready\nbuilt\n',
    Makefile:
      'MARK = .marker\ntest: $(MARK)\n$(MARK): .ready built\n\tsh part.sh\n\ttouch $@\n.ready:\n\techo pip install; touch $@\nbuilt: source\n\tcp source built\n',
    source: 'text\n',
    'part.sh': 'true\n',
  });
  w.sh('make; echo false > part.sh');
  const { codes, events, file } = await w.verify(['--check', 'make']);
  expect(codes).toEqual(['check-failed']);
  expect(file(`blobs/${events.find(({ type, role }) => type === 'checked' && role === 'final').output}`)).toMatch(
    /^sh part.sh\nmake/,
  );
});

test.skipIf(lacks('make --version'))('a changed file with an old time is built again', async () => {
  const w = world({ '.gitignore': 'built\n', Makefile: 'built: source\n\tcp source built\n', source: 'good\n' });
  w.sh('make; echo bad > source; touch -d 2001-01-01 source');
  expect((await w.verify(['--check', 'make && grep good built'])).codes).toEqual(['check-failed']);
});

test("other tools' results are taken out, and their neighbours stay", async () => {
  const gone = [
    ...['.testmondata', 'web/.eslintcache', '.turbo/cache/1f.tar.zst', 'node_modules/.cache/nx/1f/code', '.tested'],
    ...[
      '.tox/py3/.pytest_cache/v/cache/lastfailed',
      'build/Testing/Temporary/LastTestsFailed.log',
      '.cache/passed.json',
    ],
    'build/lint/a.js.ok',
  ];
  const kept = [
    ...['.pytest_cache/d/model', 'node_modules/.cache/babel/1f.json', 'node_modules/pkg/.eslintcache', '.installed'],
    ...['.cache/weights', 'data/.done', 'out/.gitkeep', 'out/test.csv', 'web/tsconfig.tsbuildinfo'],
  ];
  const w = world({ '.gitignore': '*\n!.gitignore\n!*.md\n', 'old.md': '' });
  w.write({ ...Object.fromEntries([...gone, ...kept].map((path) => [path, ''])), 'new.md': '' });
  w.write({ '.cache/es': `[{"${w.repo}/a.js":"1"}]` });
  const seen = async () => {
    const { events, file } = await w.verify([
      '--check',
      `ls -d .cache/es ${[...gone, ...kept].join(' ')} 2>/dev/null || true`,
    ]);
    const { output } = events.find(({ type, role }) => type === 'checked' && role === 'final');
    return file(`blobs/${output}`).trim().split('\n').sort();
  };
  expect(await seen()).toEqual(kept.toSorted());
  // `tsc --build` does not notice a file that is gone.
  w.sh('rm old.md');
  expect(await seen()).toEqual(kept.slice(0, -1).toSorted());
});
