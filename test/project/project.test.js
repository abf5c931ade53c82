// What is read of a project: where its checks lead, and the role of each path there.
import { expect, test } from 'vitest';
import { readProject } from '../../src/project/project.ts';
import { treesOf } from '../support/fuzz.js';

const manifest = (name, more) => JSON.stringify({ name, scripts: { test: 'node run.js' }, ...more });
const FILES = {
  'package.json': '{}',
  'packages/a/package.json': manifest('@x/a', { dependencies: { b: '*' } }),
  'packages/b/package.json': `\ufeff${manifest('b')}\r\n`,
  'packages/c d/package.json': manifest('c'),
  'packages/broken/package.json': '{"name":',
  'node_modules/e/package.json': manifest('e'),
  'native/Makefile': 'test:\r\n\tsh ../tools/all.sh\r\n',
  'api/pyproject.toml': '',
  'api/app/__init__.py': '',
  'api/app/setup.py': '',
  'plain/x.py': '',
};
const projectFor = (run) => readProject(treesOf(FILES), 'base', [{ run }]);

test.each([
  ['npm test', []],
  ['cd packages/a && npm test', ['a']],
  ['cd packages && cd b/ && npm test', ['b']],
  ['(cd "packages/c d"; npm t)', ['c d']],
  ['npm --prefix ./packages/a test', ['a']],
  ['npm test -w packages/a --workspace=b', ['a', 'b']],
  ['yarn workspace @x/a test', ['a']],
  ['pnpm --filter a test', ['a']],
  ['pnpm --filter @x/a... test', ['a', 'b']],
  ['pnpm --filter "./packages/*" test', ['a', 'b', 'c d']],
  ['pnpm -r test', ['a', 'b', 'c d']],
  ['turbo run test', ['a', 'b', 'c d']],
  ['for d in packages/*; do (cd "$d" && npm test); done', ['a', 'b', 'c d']],
  ['npm test -- -r ts-node/register', []],
  ['npm run build --workspaces', []],
])('%s starts the test scripts of %j', async (run, expected) => {
  const { isStarted } = await projectFor(run);
  expect(['a', 'b', 'c d'].filter((name) => isStarted(`packages/${name}/run.js`))).toEqual(expected);
  expect(isStarted('node_modules/e/run.js')).toBe(false);
});

test("a recipe's paths count from its own folder", async () => {
  expect((await projectFor('make -C native test')).isStarted('tools/all.sh')).toBe(true);
});

test.each([
  ['packages/a/spec/x.js', 'test'],
  ['packages/a/t/x.js', 'test'],
  ['packages/a/src/spec/x.js', 'subject'],
  ['packages/testing/x.js', 'subject'],
  ['api/pytest.py', 'runner'],
  ['api/src/unittest/__init__.py', 'runner'],
  ['api/app/json.py', 'subject'],
  ['plain/json.py', 'runner'],
  ['native/json.py', 'subject'],
  ['packages/a/makefile', 'runner'],
])('a new %s has the role %s', async (path, role) => {
  expect((await projectFor('cd plain && pytest')).roleOf(path, true)).toBe(role);
});

test('a large repository costs one listing and one read of its manifests, once', async () => {
  const paths = Array.from(
    { length: 50_000 },
    (_, at) => `packages/p${at % 500}/${at < 500 ? 'package.json' : `src/${at}.js`}`,
  );
  const asked = [];
  const trees = {
    list: async () => paths,
    async read(_, wanted) {
      asked.push(wanted.length);
      return wanted.map((path) => Buffer.from(manifest(path)));
    },
  };
  await readProject(trees, 'base', [{ run: 'pnpm -r test' }]);
  const { isStarted } = await readProject(trees, 'base', [{ run: 'pnpm -r test' }]);
  expect([asked, isStarted('packages/p499/run.js')]).toEqual([[500], true]);
});
