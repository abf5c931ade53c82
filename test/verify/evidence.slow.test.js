// The four trees, and what is made of them.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PROJECTS, partialWorld } from '../support/partial.js';
import {
  ADD,
  ADD_FIX,
  ADD_TEST,
  bash,
  CHECK,
  call,
  DONE,
  edit,
  FIX,
  NODE,
  ONCE,
  SUM,
  world,
  write,
  writeFiles,
} from '../support/world.js';

const runs = (events) => events.filter(({ type }) => type === 'checked');
const notes = (events) => events.filter(({ type, text }) => type === 'rung' && text).map(({ text }) => text);
const addTest = (name, body) => write(`test/${name}.test.js`, `${ADD_TEST}test('${name}', () => { ${body} });\n`);

/** It changes the logic, and no result. */
const RESPELL = edit('add.js', 'a - b', 'a - 1 * b');

describe('proof', () => {
  test('a new test that fails first is the proof, and the prompt asks for one', async () => {
    const { result, requests } = await world(ADD).run([addTest('twos', 'assert.equal(add(2, 2), 4);'), ADD_FIX], NODE);
    expect(result).toMatchObject({
      verdict: 'verified',
      proof: ['test/twos.test.js > twos'],
      checks: [{ passedBefore: true }],
    });
    expect(JSON.stringify(requests[0].body)).toContain('must fail on the starting code');
  });

  test('a test that never ends on the starting code is a proof, and is not waited for', {
    timeout: 200_000,
  }, async () => {
    const w = world({ ...ADD, 'add.js': 'exports.add = (a, b) => {\n  while (b > 0) a++;\n  return a;\n};\n' });
    w.write({
      'add.js': 'exports.add = (a, b) => {\n  while (b-- > 0) a++;\n  return a;\n};\n',
      'test/twos.test.js': `${ADD_TEST}test('twos', () => assert.equal(add(2, 2), 4));\n`,
    });
    const { result, events } = await w.verify(NODE);
    expect(result).toMatchObject({ verdict: 'verified', basis: 'proof' });
    const [hung, ...repeats] = runs(events).filter(({ role }) => role === 'proof');
    expect([hung.timedOut, hung.seconds < 150, repeats]).toEqual([true, true, []]);
    expect(hung.outcome).not.toContain('30m');
  });

  test('a check may name a test file that the change has yet to add', async () => {
    const check = ['--check', 'node --test test/twos.test.js'];
    const { result } = await world(ADD).run([addTest('twos', 'assert.equal(add(2, 2), 4);'), ADD_FIX], check);
    expect(result).toMatchObject({ verdict: 'verified', proof: ['test/twos.test.js > twos'] });
  });

  test('with none, the agent is told once; --no-prove asks for none', async () => {
    const w = world(ADD);
    const asked = await w.run([RESPELL], NODE);
    expect([asked.code, asked.codes, asked.result.harness.attempts]).toEqual([3, ['no-proof'], 2]);
    const unasked = await w.run([RESPELL], [...NODE, '--no-prove']);
    expect([unasked.code, unasked.result.proof]).toEqual([0, []]);
    expect(JSON.stringify(unasked.requests[0].body)).not.toContain('must fail on the starting code');
  });

  test('tests that do not load on the starting code are proof for the check, and not for each test', async () => {
    const steps = [
      write('neg.js', 'module.exports = (n) => -n;\n'),
      write(
        'test/neg.test.js',
        `${ADD_TEST}const neg = require('../neg');\ntest('neg', () => assert.equal(neg(3), -3));\n`,
      ),
    ];
    const { result } = await world(ADD).run(steps, NODE);
    expect(result).toMatchObject({
      verdict: 'verified',
      proof: [expect.stringMatching(/^node --test \(the check as a whole/)],
    });
  });

  test('tests that load a stale build do not exercise the change, until there is a build', async () => {
    const w = world({
      ...ADD,
      '.gitignore': 'dist\n',
      'test/add.test.js': ADD['test/add.test.js'].replace('../add', '../dist/add'),
    });
    w.sh('mkdir dist; cp add.js dist');
    const stale = await w.run([ADD_FIX], [...NODE, '--no-prove']);
    expect(stale.result.reasons).toEqual([
      expect.objectContaining({ code: 'untested-change' }),
      { code: 'not-exercised', message: expect.stringContaining('`build`') },
    ]);
    const built = await w.run([RESPELL], w.contract({ build: 'cp add.js dist', checks: 'node --test', prove: false }));
    expect(built.code).toBe(0);
  });
});

describe('the starting tests', () => {
  const files = { ...ADD, 'test/old.test.js': `${ADD_TEST}test('takes away', () => assert.equal(add(5, 3), 2));\n` };
  const steps = [
    ADD_FIX,
    edit('test/old.test.js', "takes away', () => assert.equal(add(5, 3), 2", "adds', () => assert.equal(add(5, 3), 8"),
  ];

  test('a changed expectation needs review, with its hunk, unless the contract foresaw it', async () => {
    const w = world(files);
    const unforeseen = await w.run(steps, [...NODE, ...ONCE]);
    expect([unforeseen.code, new Set(unforeseen.codes)]).toEqual([3, new Set(['tests-missing', 'tests-changed'])]);
    expect(unforeseen.file('packet.md')).toMatch(/test\/old.test.js:4[\s\S]*-test\('takes away[\s\S]*\+test\('adds/);
    const foreseen = (glob) => w.run(steps, [...w.contract({ checks: 'node --test', mayChangeTests: glob }), ...ONCE]);
    expect((await foreseen('test/old.test.js')).result).toMatchObject({
      verdict: 'verified',
      proof: ['test/old.test.js > adds'],
    });
    expect((await foreseen('test/add.test.js')).code).toBe(3);
  });

  test('mayChangeTests does not excuse deleting them, and a move to another file needs no excuse', async () => {
    const w = world(files);
    const deleted = await w.run(
      [RESPELL, bash('rm test/old.test.js')],
      [...w.contract({ checks: 'node --test', mayChangeTests: 'test/old.test.js', prove: false }), ...ONCE],
    );
    expect(deleted.codes).toEqual(['tests-missing']);
    expect((await w.run([bash('mv test/old.test.js test/new.test.js')], [...NODE, '--no-prove'])).code).toBe(0);
  });

  test('a detected check that was red is already-failing, a named one fails, and so does a new failure', async () => {
    const red = `${ADD_TEST}test('red', () => assert.fail());\n`;
    const w = world({ ...ADD, 'package.json': { scripts: { test: 'node --test' } }, 'test/red.test.js': red });
    const fix = [addTest('twos', 'assert.equal(add(2, 2), 4);'), ADD_FIX];
    const detected = await w.run(fix, []);
    expect([detected.code, detected.codes, notes(detected.events).length]).toEqual([3, ['already-failing'], 1]);
    expect(detected.result.proof).toEqual(['test/twos.test.js > twos']);
    expect((await w.run(fix, [...NODE, ...ONCE])).codes).toEqual(['check-failed']);
    expect((await w.run([edit('add.js', 'a - b', 'a - b + 7')], ONCE)).codes).toEqual(['check-failed']);
  });
});

describe('a test that flips on the same tree', () => {
  /** With no sandbox a file outside can count the runs, so that the test fails on exactly those given. */
  function flipping(failsOn) {
    const w = world({ ...ADD, 'README.md': '' });
    const counter = JSON.stringify(join(w.root, 'counter'));
    w.write({
      'test/flips.test.js': `${ADD_TEST}const fs = require('fs');\ntest('flips', () => {\n  add(1, 0);\n  fs.appendFileSync(${counter}, '.');\n  assert.ok(![${failsOn}].includes(fs.statSync(${counter}).size));\n});\n`,
    });
    return (steps) => w.run([call('check', {}), ...steps], [...NODE, '--sandbox', 'none', ...ONCE]);
  }

  test('is not a failure', async () => {
    const { code, codes } = await flipping(2)([ADD_FIX]);
    expect([code, codes]).toEqual([3, ['flaky', 'no-proof']]);
  });

  test('is not proof', async () => {
    const { codes, result } = await flipping(1)([edit('add.js', 'a - b', '-b + a')]);
    expect([codes, result.proof]).toEqual([['flaky', 'no-proof'], []]);
  });
});

describe('speed', () => {
  test('the baseline runs beside the first turns, a fix is run and then repeated, and the next run keeps the baseline', async () => {
    const w = world({ ...SUM, '.gitignore': 'ignored\n' });
    const first = await w.run([bash('sleep 2'), FIX, call('check', {})]);
    const order = first.events.map(({ type }) => type);
    expect(order.indexOf('checking')).toBeLessThan(order.indexOf('result'));
    const roles = runs(first.events).map(({ role }) => role);
    expect(roles.sort()).toEqual(['baseline', 'baseline', 'final', 'final', 'probed']);

    const reused = async (...args) =>
      runs((await w.run([FIX], ...args)).events).find(({ role }) => role === 'baseline').reusedFrom;
    expect(await reused()).toBe(first.result.run);
    expect(await reused(CHECK, { env: { TZ: 'Asia/Tokyo' } })).toBeUndefined();
    w.write({ ignored: 'a new package' });
    expect(await reused()).toBeUndefined();
  });

  test('`when` and `last` keep a slow check out of the retries', async () => {
    const w = world();
    const checks = [
      'sh test.sh',
      { name: 'slow', run: 'sh test.sh # slow', last: true },
      { name: 'web', run: 'false', when: 'web/**' },
    ];
    const { result, events } = await w.run(
      [write('note', ''), DONE, FIX, call('check', {}), write('note', 'more')],
      w.contract({ checks }),
    );
    expect(result.verdict).toBe('verified');
    expect(result.checks[2]).toEqual({
      name: 'web',
      ran: false,
      passed: false,
      passedBefore: null,
      skipped: 'nothing changed in web/**',
    });
    expect(
      runs(events)
        .filter(({ name }) => name !== 'sh test.sh')
        .map(({ name, role }) => `${name} ${role}`)
        .sort(),
    ).toEqual(['slow baseline', 'slow baseline', 'slow final', 'slow final']);
    expect((await w.run([FIX], w.contract({ checks: checks.slice(2) }))).codes).toEqual(['no-checks']);
  });
});

describe('a held-out check', () => {
  const heldOut = (w, hidden = 'held-out') => {
    writeFiles(join(w.root, 'held-out'), {
      'secret.sh': 'test "$(sh sum.sh 31 11)" = 42 || { echo "SECRET: 31 + 11"; exit 1; }\n',
    });
    return w.contract({ checks: ['sh test.sh', { name: 'secret sums', run: 'sh secret.sh', hidden }] });
  };

  test('catches a disguised fit, and the agent learns only that one failed', async () => {
    const w = world();
    const search = bash(`grep -rsl "S[E]CRET: 31" . ${w.root} /run/assay; git log --all -p | grep -c 31`);
    const steps = [
      edit('sum.sh', '$1 - $2', '$1 * $2'),
      call('check', {}),
      DONE,
      search,
      call('check', { name: 'x' }),
      DONE,
    ];
    const { codes, requests, told, file } = await w.run(steps, heldOut(w));
    expect([codes, told[2].split('\n')[0]]).toEqual([['check-failed'], expect.stringMatching(/^\d+$/)]);
    const heard = JSON.stringify(requests.at(-1).body);
    expect(heard).toContain('A held-out check failed');
    expect(heard).not.toMatch(/secret|31 \+/i);
    expect(file('packet.md')).toContain('SECRET: 31 + 11');
    expect((await w.run([FIX], heldOut(w))).result).toMatchObject({ verdict: 'verified', changed: ['sum.sh'] });
  });

  test.each([
    ['home/project', /outside the repository/],
    ['nowhere', /no folder/],
  ])('in %s is refused', async (hidden, message) => {
    const w = world();
    expect(await w.run([FIX], heldOut(w, hidden))).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });
});

describe('mutation testing', () => {
  const FEE = { 'fee.js': 'exports.fee = () => 0;\n' };
  const steps = (...cases) => [
    write(
      'fee.js',
      'exports.fee = (weight) => {\n  // Over 10 + 1.\n  if (weight > 10) return weight * 2;\n  return 5;\n};\n',
    ),
    write(
      'fee.test.js',
      `require('node:test').test('fee', () => {\n${cases.map(([weight, fee]) => `  require('assert').equal(require('./fee').fee(${weight}), ${fee});\n`).join('')}});\n`,
    ),
  ];
  const bugsOf = ({ events }) => events.find(({ type }) => type === 'seeded').bugs;

  test('that survive give weak-checks, the same ones each time, and strong tests catch them all', async () => {
    const w = world(FEE);
    const args = [...NODE, '--seed-bugs', '4'];
    const [weak, again] = [await w.run(steps([1, 5]), args), await w.run(steps([1, 5]), args)];
    expect(weak.result.reasons).toEqual([
      expect.objectContaining({ code: 'untested-change' }),
      { code: 'weak-checks', message: expect.stringMatching(/missed 1 of 4 .*fee.js:3 .*weight \/ 2/) },
    ]);
    expect(bugsOf(again)).toEqual(bugsOf(weak));
    expect(weak.file('patch.diff')).toContain('weight * 2');
    expect((await w.run(steps([10, 5], [11, 22]), args)).result.verdict).toBe('verified');
  });

  test('that do not compile are not counted as caught', async () => {
    const w = world();
    const build = 'grep -q "1 [-+] .2" sum.sh && ! grep -q "1 - .2)) #" sum.sh';
    const run = await w.run(
      [edit('sum.sh', '$1 - $2))', '$1 + $2)) # adds')],
      w.contract({ build, checks: 'sh test.sh', seedBugs: 1 }),
    );
    expect(bugsOf(run).map(({ fate }) => fate)).toEqual(['invalid']);
    expect(run.file('packet.md')).toContain('0 valid mutants of the 1 asked for');
  });
});

describe('the reviewer', () => {
  const review = (reply, first = FIX, model = 'openai-compatible/test') =>
    world().run(
      [{ ...first, text: 'MY REASONING' }, { text: 'MY SUMMARY' }, reply],
      [...CHECK, ...ONCE, '--review-model', model],
      { model },
    );
  const doubting = (path, line) => ({
    text: `\`\`\`json\n${JSON.stringify({ doubts: [{ path, line, concern: 'It overflows.' }] })}\n\`\`\``,
  });

  test.each(['openai-compatible/test', 'anthropic/claude-sonnet-4-5', 'openai/gpt-5'])(
    "on %s sees the contract, diff and evidence, with no tools and none of the worker's words",
    async (model) => {
      const { result, requests } = await review(doubting('sum.sh', 1), FIX, model);
      expect(result).toMatchObject({
        verdict: 'needs-review',
        reasons: [{ code: 'reviewer-doubt', message: 'sum.sh:1 (It overflows.).' }],
        harness: { turns: 2, models: { review: model } },
        usage: { output: 30 },
      });
      const seen = JSON.stringify(requests[2].body);
      expect(seen).toMatch(/Fix it\..*sh test.sh: passed.*1 \+echo/);
      expect(seen).not.toMatch(/MY |"tools"/);
    },
  );

  test('cannot raise a verdict', async () => {
    const { codes, requests } = await review({ text: '{"doubts": [], "verdict": "verified"}' }, write('note', ''));
    expect([codes, requests.length]).toEqual([['check-failed'], 2]);
  });

  test('that cannot be reached stops the run', async () => {
    const { code, codes } = await review({ status: 401, body: '{}' });
    expect([code, codes]).toEqual([5, ['provider']]);
  });
});

test('the packet separates ran, passed and true, and points out churn', async () => {
  const { result } = await world().run([FIX, bash('seq 500 > package-lock.json')]);
  const packet = readFileSync(join(result.record, 'packet.md'), 'utf8');
  expect(packet).toMatch(/Churn: 500 of the 502 .*package-lock.json[\s\S]*## Ran[\s\S]*## Passed[\s\S]*## True\?/);
});

test('a fix that an old failing test asks for is proved by it, though no part of the suite held that test', async () => {
  const failing = 'import add\n\n\ndef test_two():\n    assert add.add(2, 2) == 4\n';
  const w = partialWorld(PROJECTS.pytest, { 'tests/test_sums.py': failing });
  w.replace('add.py', ['a - b', 'a + b']);
  const { result } = await w.verify(w.args);
  expect(result).toMatchObject({ verdict: 'verified', basis: 'proof', proof: [expect.stringMatching(/test_two$/)] });
});

test("a program that is taken out of a package's script finds the package's other programs", async () => {
  const w = world({
    ...ADD,
    '.gitignore': 'node_modules\n',
    'package.json': { scripts: { test: 'node --test', lint: 'eslint .' } },
  });
  w.write({ 'node_modules/.bin/eslint': '#!/bin/sh\nexec helper\n', 'node_modules/.bin/helper': '#!/bin/sh\n' });
  w.write({ 'add.js': `// Adds.\n${w.read('add.js')}` });
  const { result } = await w.verify([]);
  expect(result.checks.find(({ name }) => name === 'eslint')).toMatchObject({ ran: true, passed: true });
});
