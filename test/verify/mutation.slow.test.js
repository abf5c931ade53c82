// Emptied functions, mutants as advice, and tests that prove nothing.
import { expect, test } from 'vitest';
import { ADD, ADD_TEST, DONE, lacks, NODE, world, write, writeFiles } from '../support/world.js';

const testOf = (body) => `${ADD_TEST}const lib = require('../add');\ntest('new', () => {\n  ${body}\n});\n`;
const withFee = `${ADD['add.js']}exports.fee = (weight, seen) => {\n  seen.push(weight);\n  return weight * 2;\n};\n`;
const FEE = { 'add.js': withFee, 'test/new.test.js': testOf('assert.equal(lib.fee(3, []), 6);') };
const WITH_TIME = { env: { ASSAY_MUTANT_SECONDS: '600' } };
const SURVIVOR = { path: 'add.js', line: 3, before: 'seen.push(weight);', after: '{}', fate: 'survived' };

function changed(change, files) {
  const w = world({ ...ADD, ...files });
  w.write(change);
  return w;
}

test('a function that its test only calls is weak-checks', async () => {
  const { result } = await changed({ ...FEE, 'test/new.test.js': testOf('lib.fee(3, []);') }).verify(NODE);
  expect(result.reasons).toEqual([
    { code: 'weak-checks', message: 'add.js:2 (the tests still pass if `fee` does nothing).' },
  ]);
});

const WRONG_VALUE = [expect.stringMatching(/the tests still pass if `f` returns a wrong value/)];
const messagesOf = ({ result }) => result.reasons.map(({ message }) => message);

test.each([
  ['(n) => n * 2', 'assert.ok(lib.f(3) > 0)', WRONG_VALUE],
  ['(n) => n * 2', 'assert.ok(lib.f(3) < 7)', []],
  ['(n) => { if (n) return [n]; return []; }', 'assert.ok(Array.isArray(lib.f(3)) && lib.f(0))', WRONG_VALUE],
  ["(n) => 'a' + n", 'assert.match(lib.f(3), /3/)', []],
  ['(n) => new Date(n)', 'assert.ok(lib.f(3))', []],
  ['(seen) => { seen.push(1); return 0; }', 'const seen = []; lib.f(seen); assert.equal(seen[0], 1)', []],
])('a new function %s, tested by %s', async (code, body, messages) => {
  const w = changed({ 'add.js': `${ADD['add.js']}exports.f = ${code};\n`, 'test/new.test.js': testOf(body) });
  expect(messagesOf(await w.verify(NODE))).toEqual(messages);
});

test.skipIf(lacks('python3 -m pytest --version')).each([
  ['"a" * n', 'isinstance(f(3), str)', WRONG_VALUE],
  ['"a" * n', 'len(f(3)) == 3', []],
  ['n, n', 'f(3)', []],
])('a new function in Python that returns %s, tested by %s', async (value, check, messages) => {
  const w = world({ 'lib.py': '', 'test_old.py': 'def test_old():\n    assert True\n' });
  w.write({
    'lib.py': `def f(n):\n    return ${value}\n`,
    'test_new.py': `from lib import f\n\n\ndef test_new():\n    assert ${check}\n`,
  });
  expect(messagesOf(await w.verify(['--check', 'python3 -m pytest']))).toEqual(messages);
});

test('a mutant that survives is advice, and one that the budget cuts off is listed', async () => {
  const w = changed(FEE);
  const { result, file } = await w.verify(NODE, WITH_TIME);
  expect(result).toMatchObject({ verdict: 'verified', mutants: [SURVIVOR, { line: 4, fate: 'caught' }] });
  expect(file('packet.md')).toContain('Mutation testing, as advice: 1 mutant caught, 1 survived.');
  const hurried = await w.verify(NODE, { env: { ASSAY_MUTANT_SECONDS: '0.001' } });
  expect(hurried.result).toMatchObject({ verdict: 'verified', mutants: [{ fate: 'untried' }, { fate: 'untried' }] });
});

const WRITES = Object.entries(FEE).map(([path, content]) => write(path, content));

test('the agent is told of a survivor once', async () => {
  const { result, events } = await world(ADD).run([...WRITES, DONE], NODE, WITH_TIME);
  expect(events.filter(({ type }) => type === 'rung')).toMatchObject([
    { text: expect.stringMatching(/The checks pass.\n- Advice.*add.js:3/) },
  ]);
  expect(result.verdict).toBe('verified');
});

test('a model that gives out on hearing advice keeps its verdict', async () => {
  const w = world(ADD);
  writeFiles(w.root, { 'replies.yaml': [...WRITES, DONE] });
  const { code, stdout } = await w.assay(
    ['run', 'Add a fee.', ...NODE, '--json', '-m', `scripted/${w.root}/replies.yaml`],
    WITH_TIME,
  );
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { basis: 'proof', mutants: expect.arrayContaining([SURVIVOR]) },
  ]);
});

test('--seed-bugs says so if it could seed nothing', async () => {
  const { result } = await changed({ 'add.js': `${ADD['add.js']}exports.name = 'add';\n` }).verify([
    ...NODE,
    '--seed-bugs',
    '2',
  ]);
  expect(result.reasons).toEqual([{ code: 'not-examined', message: expect.stringContaining('gave none') }]);
});

test('a test that searches the source for a string is no proof', async () => {
  const { result, codes } = await changed({
    'add.js': 'exports.add = (a, b) => a + b;\n',
    'test/new.test.js': testOf("assert.match(require('fs').readFileSync('add.js', 'utf8'), /a \\+ b/);"),
  }).verify([...NODE, '--prove']);
  expect([codes, result.proof, result.lines]).toMatchObject([
    ['behaviour-changed', 'no-proof'],
    [],
    [{ proved: [], run: [1] }],
  ]);
});

test.each([
  [
    'does not reach the change is noted',
    '',
    { reasons: [], checks: [{ unrelatedFlaky: ['test/flaky.test.js > flips'] }] },
  ],
  ['calls the changed file needs review', 'add(1, 0);', { reasons: [{ code: 'flaky' }] }],
])('a flaky test that %s', async (_, call, wanted) => {
  // Each repeat has another seed.
  const flaky = `${ADD_TEST}test('flips', () => {\n  ${call}\n  assert.ok(process.env.PYTHONHASHSEED !== '1' || !require('fs').existsSync('notes.md'));\n});\n`;
  const w = changed({ 'add.js': 'exports.add = (a, b) => -b + a;\n', 'notes.md': '' }, { 'test/flaky.test.js': flaky });
  expect((await w.verify(NODE)).result).toMatchObject(wanted);
});

test('no mutant is made unasked where the checks can write outside the sandbox', async () => {
  const w = changed(FEE);
  writeFiles(w.root, { 'out/.keep': '' });
  const { result, events } = await w.verify([...NODE, '--allow-write', `${w.root}/out`], WITH_TIME);
  expect(result).toMatchObject({ verdict: 'verified', notExamined: [{ rule: 'emptied-functions', path: 'add.js' }] });
  expect(events.map(({ role }) => role)).not.toContain('seeded');
});
