// The probes of each language, and the emptying of its functions, through its real compiler and runner.
import { expect, test } from 'vitest';
import { UNTESTED } from '../../support/coverage.js';
import { partialWorld } from '../../support/partial.js';
import { lacks, world } from '../../support/world.js';

for (const [name, { project, changes }] of Object.entries(UNTESTED))
  test.skipIf(lacks(project.needs ?? 'true'))(
    `${name}: the line that no test runs is named`,
    { timeout: 300_000 },
    async () => {
      const w = partialWorld(project);
      w.replace(project.source, [changes[0], () => changes[1]]);
      if (project.newTest) w.replace(project.test, project.newTest);
      const lineWith = (text) =>
        w
          .read(project.source)
          .split('\n')
          .findIndex((line) => line.includes(text)) + 1;
      const { result, codes, file } = await w.verify(w.args);
      expect([codes, result.notExamined]).toEqual([['untested-change'], undefined]);
      expect(result.lines).toMatchObject([{ path: project.source, notRun: [lineWith('missing')] }]);
      expect(result.lines[0].proved).toContain(lineWith(name === 'shell' ? '$1 + $2' : 'a + b'));
      expect(file('patch.diff')).not.toContain('assay');
    },
  );

for (const [name, { project }] of Object.entries(UNTESTED).filter(([name]) => !/Jest|Vitest|shell/.test(name)))
  test.skipIf(lacks(project.needs ?? 'true'))(
    `${name}: an emptied function compiles, and is noticed`,
    { timeout: 300_000 },
    async () => {
      const w = partialWorld(project);
      w.replace(project.source, ['a - b', 'a + b']);
      if (project.newTest) w.replace(project.test, project.newTest);
      const { codes, events } = await w.verify(w.args);
      const emptied = events.filter(({ type, role }) => type === 'checked' && role === 'seeded');
      expect([codes, emptied.map(({ ran, passed, unbuilt }) => [ran, passed, unbuilt])]).toEqual([
        [],
        [[true, false, undefined]],
      ]);
    },
  );

test.skipIf(lacks('cargo --version'))(
  'code under a condition needs a test only if it is compiled',
  { timeout: 300_000 },
  async () => {
    const w = partialWorld(UNTESTED['cargo test'].project);
    const under = (condition, name) => `#[cfg(${condition})]\npub fn ${name}() -> u8 {\n    1\n}\n`;
    const added =
      under('debug_assertions', 'built') +
      under('feature = "off"', 'unbuilt') +
      under('windows', 'other') +
      under('unix', 'ours');
    w.write({ 'src/lib.rs': added + w.read('src/lib.rs') });
    expect((await w.verify(w.args)).result.lines).toMatchObject([{ notRun: [3, 15], exempt: [7, 11] }]);
  },
);

test('a formatter in the test script does not stop the probes', async () => {
  const { project } = UNTESTED.Jest;
  const w = partialWorld(project, { 'package.json': { scripts: { test: 'prettier --check add.cjs && jest' } } });
  w.replace(project.source, ['a - b', '-b + a']);
  expect((await w.verify(w.args)).result.lines).toMatchObject([{ run: [1] }]);
});

test.for([
  ['node:test', 'a > 99\n  ? missing(a)\n  : a + b'],
  ['Vitest', 'a > 99\n  ? missing(a)\n  : a + b'],
  ['pytest', '(missing(a) if a > 99\n        else a + b)'],
  ['Minitest', 'a > 99 ? missing(a) :\n  a + b'],
  ['old C', 'a > 99 ? a * a /* missing */\n  : a + b'],
  ['a C++ header', 'a > 99 ? a * a /* missing */\n  : a + b'],
])(
  '%s: a side of a conditional expression that no test runs is named',
  { timeout: 300_000 },
  async ([name, sum], { skip }) => {
    const { project } = UNTESTED[name];
    skip(lacks(project.needs ?? 'true'));
    const w = partialWorld(project);
    w.replace(project.source, ['a - b', sum]);
    if (project.newTest) w.replace(project.test, project.newTest);
    const line =
      w
        .read(project.source)
        .split('\n')
        .findIndex((text) => text.includes('missing')) + 1;
    const { result, codes } = await w.verify(w.args);
    expect([codes, result.lines[0].notRun]).toEqual([['untested-change'], [line]]);
    expect(result.lines[0].proved).toContain(line + 1);
  },
);

test.skipIf(lacks('go version'))('in Go, a statement that is reached by its label is run', async () => {
  const code = (body) => ({ 'a.go': `package m\n\nfunc F(n int) int {\n${body}\n\treturn n\n}\n` });
  const w = world({
    'go.mod': 'module m\n\ngo 1.19\n',
    'a_test.go':
      'package m\n\nimport "testing"\n\nfunc TestF(t *testing.T) {\n\tif F(1) != 1 {\n\t\tt.Fail()\n\t}\n}\n',
    ...code(''),
  });
  w.write(code('\tgoto up\nup:\n\tn++\ndown:\n\tfor {\n\t\tn--\n\t\tbreak down\n\t}'));
  const { result, codes } = await w.verify(['--check', 'go test -vet=off']);
  expect([codes, result.lines]).toMatchObject([[], [{ run: [4, 5, 6, 7, 9, 10] }]]);
});
