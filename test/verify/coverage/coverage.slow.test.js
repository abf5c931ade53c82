// Which changed lines need a test, what the verdict then rests on, and how that is shown.
import { describe, expect, test } from 'vitest';
import { ADD, ADD_FIX, ADD_TEST, call, DONE, edit, NODE, ONCE, world, write } from '../../support/world.js';

const ADDS = { 'test/adds.test.js': `${ADD_TEST}test('adds', () => assert.equal(add(2, 2), 4));\n` };
const fixWith = (...lines) => ({
  'add.js': `exports.add = (a, b) => {\n  ${lines.join('\n  ')}\n  return a + b;\n};\n`,
});
const UNRUN = fixWith('if (a > 99) {', '  return missing;', '}');

async function verified(change, { files, args = [] } = {}) {
  const w = world({ ...ADD, ...files });
  w.write(change);
  const out = await w.verify([...NODE, ...args]);
  return { ...out, w, show: async (...flags) => (await w.assay(['show', ...flags])).stdout };
}

test('a branch that no test runs is marked in the JSON, the packet, the page, the annotations and SARIF', async () => {
  const { result, show } = await verified({ ...UNRUN, ...ADDS });
  expect(result).toMatchObject({
    verdict: 'needs-review',
    reasons: [{ code: 'untested-change', message: 'add.js:3 (no passing test runs this line).' }],
    lines: [{ path: 'add.js', proved: [2, 5], run: [], notRun: [3], exempt: [] }],
  });
  expect(result).not.toHaveProperty('basis');
  expect(await show()).toContain('add.js: proved 2, 5; not run 3');
  expect(await show('--html', '-')).toMatch(/data-mark="notRun"[^>]*> +return missing;/);
  expect(await show('--annotations')).toMatch(
    /^::warning file=add.js,line=3,[\s\S]*^::notice file=add.js,line=2,endLine=2,/m,
  );
  expect(JSON.parse(await show('--sarif')).runs[0].results).toMatchObject([
    { ruleId: 'untested-change', locations: [{ physicalLocation: { region: { startLine: 3 } } }] },
  ]);
});

test('the agent is sent back once, and its new test settles it', async () => {
  const covers = `${ADD_TEST}test('large', () => assert.equal(add(100, 0), 100));\n`;
  const steps = [
    write('add.js', fixWith('if (a > 99) return a;')['add.js']),
    write('test/adds.test.js', ADDS['test/adds.test.js']),
    DONE,
    write('test/large.test.js', covers),
  ];
  const { result, events } = await world(ADD).run(steps, NODE);
  expect(events.filter(({ type }) => type === 'rung')).toMatchObject([
    { text: expect.stringMatching(/add.js:2 \(no passing test[\s\S]*say why in your reply/) },
  ]);
  expect(result).toMatchObject({ verdict: 'verified', basis: 'proof', lines: [{ proved: [3], run: [2] }] });
});

test('the check tool says what the claim would, and the claim runs nothing again', async () => {
  const steps = [
    write('add.js', UNRUN['add.js']),
    write('test/adds.test.js', ADDS['test/adds.test.js']),
    call('check', {}),
  ];
  const { told, events, codes } = await world(ADD).run(steps, [...NODE, ...ONCE]);
  expect([told[2], codes]).toEqual([expect.stringContaining('add.js:3 (no passing test runs'), ['untested-change']]);
  const types = events.map(({ type }) => type);
  expect(types.slice(types.indexOf('claim'))).not.toContain('checking');
});

describe('the first line says what verified rests on', () => {
  test.each([
    ['proof', 'proved by a test that failed before', { ...fixWith(), ...ADDS }],
    [
      'no-behaviour-change',
      'no change of behaviour seen, with the changed lines run',
      { 'add.js': 'exports.add = (a, b) => -b + a;\n' },
    ],
    ['no-logic-change', 'no logic changed', { 'add.js': `// Adds.\n${ADD['add.js']}`, '.changeset/a.txt': 'A note' }],
  ])('%s', async (basis, words, change) => {
    const { result, show } = await verified(change);
    expect([result.basis, (await show()).split('\n')[0]]).toEqual([basis, `verified: run ${result.run} (${words})`]);
  });

  test('a run that edits only the README needs no proof, and one that edits code still does', async () => {
    const docs = await world(ADD).run([write('README.md', '# Add\n')], [...NODE, ...ONCE]);
    expect(docs.result).toMatchObject({ verdict: 'verified', basis: 'no-logic-change' });
    expect((await world(ADD).run([write('README.md', '# Add\n'), ADD_FIX], [...NODE, ...ONCE])).codes).toEqual([
      'behaviour-changed',
      'no-proof',
    ]);
  });
});

test('logging, another platform and an unreachable guard need no test, but a branch within one that is taken does', async () => {
  const exempt = [
    'if (a > 99) console.warn(a);',
    "if (process.platform === 'win32') b = b.trim();",
    "if (a === b + 99) throw new Error('This should never happen');",
  ];
  const taken = ["if (process.platform !== 'win32') {", '  if (a > 98) b = 0;', '}'];
  const { result } = await verified({ ...fixWith(...exempt, ...taken), ...ADDS, 'examples/use.js': 'missing();\n' });
  expect(result.lines).toMatchObject([
    { exempt: [2, 3, 4], notRun: [6] },
    { path: 'examples/use.js', exempt: [1] },
  ]);
});

test("this platform's own branch needs a test", async () => {
  const both = `exports.end = () => {\n  if (process.platform === 'win32') return 2;\n  else return 1;\n};\n`;
  const { result } = await verified(
    { 'add.js': ADD['add.js'] + both.replace(' 2', ' 4').replace(' 1', ' 3') },
    { files: { 'add.js': ADD['add.js'] + both } },
  );
  expect(result.lines).toMatchObject([{ exempt: [3], notRun: [4] }]);
});

test.each([
  ['--untested', { args: ['--untested', '*.js'] }, {}, []],
  ["the project's coverage settings", { files: { '.c8rc.json': { exclude: ['add.js'] } } }, {}, []],
  ['settings that the change brings', {}, { '.c8rc.json': { exclude: ['add.js'] } }, ['untested-change']],
  ['a mark that the change brings', {}, fixWith('/* c8 ignore next */', 'if (a > 99) b = 0;'), ['untested-change']],
])('what is left out by %s', async (_, options, more, codes) => {
  expect((await verified({ ...UNRUN, ...ADDS, ...more }, options)).codes).toEqual(codes);
});

test.each([
  ['brackets that move', 'lib/calc.js', 'return (a + 1) * 2;', 'return a + 1 * 2;'],
  [
    'results that change places',
    'lib/calc.js',
    'if (a) return 1;\n  else return 2;',
    'if (a) return 2;\n  else return 1;',
  ],
  ["a file that is only named like a tool's", 'lib/app.config.js', 'return 1;', 'return 2;'],
  ['a file that is only named like a platform', 'lib/sliding_windows.js', 'return 1;', 'return 2;'],
])('a test is needed for %s', async (_, path, before, after) => {
  const file = (body) => ({ [path]: `exports.f = (a) => {\n  ${body}\n};\n` });
  expect((await verified(file(after), { files: file(before) })).codes).toContain('untested-change');
});

test('a test that mocks the function that it tests runs none of it', async () => {
  const mocks = `${ADD_TEST}test('times', (t) => {\n  const lib = require('../add');\n  t.mock.method(lib, 'times', () => 6);\n  assert.equal(lib.times(2, 3), 6);\n});\n`;
  const { codes } = await verified({
    'add.js': `${ADD['add.js']}exports.times = (a, b) => a + b;\n`,
    'test/times.test.js': mocks,
  });
  expect(codes).toEqual(['untested-change']);
});

test('probes that make a test fail lower nothing, and the file is listed', async () => {
  const short = `${ADD_TEST}test('short', () => assert.ok(String(add).length < 200));\n`;
  const { result } = await verified({ ...UNRUN, ...ADDS }, { files: { 'test/short.test.js': short } });
  expect(result).toMatchObject({ verdict: 'verified', notExamined: [{ rule: 'untested-change', path: 'add.js' }] });
});

test('with no tests, deleting the only source file is not verified', async () => {
  const w = world({ 'package.json': { scripts: { test: 'echo no tests yet' } }, 'main.js': 'console.log(1);\n' });
  w.sh('rm main.js');
  expect((await w.verify(['--check', 'npm test'])).codes).toEqual(['not-exercised']);
});

test.each([
  ['test -s query.sql', ['not-exercised']],
  ['grep -q SELECT query.sql', []],
])('SQL alone is broken on purpose, under `%s`', async (check, codes) => {
  const w = world({ 'query.sql': 'SELECT 1;\n' });
  const { result, ...out } = await w.run([edit('query.sql', '1', '2')], ['--check', check, '--no-prove']);
  expect([out.codes, result.notExamined]).toMatchObject([codes, [{ path: 'query.sql' }]]);
});

test.each([
  ['tea.yaml', []],
  ['limits.json', ['not-exercised']],
  ['settings.toml', ['not-exercised']],
  ['rules/tea.yaml', ['not-exercised']],
])('settings in %s that no test reads', async (path, codes) => {
  const w = world({ ...ADD, 'load.js': "exports.limits = () => require('./limits');\n", [path]: '1\n' });
  w.write({ [path]: '2\n' });
  expect((await w.verify(NODE)).codes).toEqual(codes);
});
