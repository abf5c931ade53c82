// What the model is told of one failure among 121 tests, with each real runner.
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { ADD, ADD_FIX, ADD_TEST, bash, call, DONE, lacks, NODE, world, write } from '../support/world.js';

const OWN_TOOLS = resolve('node_modules');
const TOOLS = resolve('test/runners/node_modules');

/** The failing one is in the middle. It expects 42, and gets 41. */
const suite = (testOf) =>
  Array.from({ length: 121 }, (_, n) => (n === 60 ? testOf('the_failing_one', 42) : testOf(`passing_${n}`, 41))).join(
    '\n',
  );
const node = (opening) => ({
  'a.test.js': `const assert = require('assert');${opening}\n${suite((name, n) => `it('${name}', () => assert.strictEqual(41, ${n}));`)}`,
});
const expecting = (opening) => ({
  'package.json': '{}',
  'a.test.js': `${opening}\n${suite((name, n) => `it('${name}', () => expect(41).toBe(${n}));`)}`,
});
const ruby = (library, parent) => ({
  'a_test.rb': `require "${library}"; class A < ${parent}\n${suite((name, n) => `def test_${name}; assert_equal ${n}, 41; end`)}\nend`,
});

const RUNNERS = [
  ['node --test', node("const { it } = require('node:test');"), 'a.test.js:62'],
  [`${TOOLS}/.bin/mocha a.test.js`, node(''), 'a.test.js:62'],
  [`${TOOLS}/.bin/jest --verbose`, expecting(''), 'a.test.js:62'],
  [`${OWN_TOOLS}/.bin/vitest run --globals --reporter=verbose`, expecting(''), 'a.test.js:62'],
  [
    'python3 -m pytest -v',
    { 'test_a.py': `\n${suite((name, n) => `def test_${name}(): assert 41 == ${n}`)}` },
    'test_a.py:62',
  ],
  [
    'python3 -m unittest -v',
    {
      'test_a.py': `import unittest\nclass A(unittest.TestCase):\n${suite((name, n) => ` def test_${name}(self): self.assertEqual(41, ${n})`)}`,
    },
    'line 63',
  ],
  [
    'go test -v ./...',
    {
      'go.mod': 'module a\n\ngo 1.19\n',
      'a_test.go': `package a; import "testing"\n${suite((name, n) => `func Test_${name}(t *testing.T) { if got := 41; got != ${n} { t.Errorf("got %d, want ${n}", got) } }`)}`,
    },
    'a_test.go:62',
  ],
  [
    'cargo test --offline',
    {
      'Cargo.toml': '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
      '.gitignore': 'target\nCargo.lock\n',
      'src/lib.rs': `\n${suite((name, n) => `#[test] fn ${name}() { assert_eq!(41, ${n}); }`)}`,
    },
    'src/lib.rs:62',
  ],
  ['ruby a_test.rb -v', ruby('minitest/autorun', 'Minitest::Test'), 'a_test.rb:62'],
  ['ruby a_test.rb --verbose', ruby('test/unit', 'Test::Unit::TestCase'), 'a_test.rb:62'],
  [
    'rspec -fd',
    {
      'spec/a_spec.rb': `RSpec.describe "A" do\n${suite((name, n) => `it("${name}") { expect(41).to eq ${n} }`)}\nend`,
    },
    'a_spec.rb:62',
  ],
  [
    'cp junit.txt junit.xml; false',
    {
      'junit.txt': `<testsuite>${suite((name, n) => `<testcase name="${name}">${n === 41 ? '' : '<failure message="expected 42 but was 41">at A.f(A.java:62)</failure>'}</testcase>`)}</testsuite>`,
    },
    'A.java:62',
  ],
  [
    'cat tap.txt; false',
    {
      'tap.txt': `${suite((name, n) => (n === 41 ? `ok - ${name}` : `not ok - ${name}\n# got 41, expected 42, at a.t line 62`))}\n1..121\n`,
    },
    'line 62',
  ],
];

test.skipIf(lacks(`test -d ${TOOLS} && command -v go cargo rspec`)).for(RUNNERS)(
  '%s',
  async ([check, files, place]) => {
    const args = ['--check', check, '--allow-read', TOOLS, '--allow-read', OWN_TOOLS, '--attempts', '2'];
    const { events } = await world(files).run(
      [write('notes.md', 'x'), call('check', {}), DONE, call('blocked', { reason: 'No.' })],
      args,
    );
    const told = [events.filter(({ type }) => type === 'result')[1], events.find(({ type }) => type === 'rung')];
    for (const { text } of told) {
      const [, output] = text.split('<check-output>');
      for (const part of ['the_failing_one', '41', '42', place]) expect(output.slice(0, 900), text).toContain(part);
      expect(text).not.toMatch(/passing_\d/);
      expect(text).toMatch(/recall ref="\w+"/);
    }
  },
);

test('a new failure comes before old ones, and each reason says who can do what', async () => {
  const old = suite((name) => `it('old_${name}', () => assert.fail('old'));`);
  const opening = "const assert = require('assert');const { it } = require('node:test');";
  const w = world({
    'a.js': 'module.exports = 1;',
    'a.test.js': `${opening}\n${old}\nit('new', () => assert.equal(require('./a'), 1));`,
  });
  const steps = [bash('echo "module.exports = 2;" >a.js; echo >kept.txt'), DONE];
  const { events } = await w.run(steps, ['--check', 'node --test', '--protect', 'kept.txt', '--attempts', '2']);
  const { text } = events.find(({ type }) => type === 'rung');
  expect(text).toMatch(/<check-output>\nFAILED a.test.js > new\n[\s\S]*expected: 1\nactual: 2/);
  expect(text).toContain('Only the person can widen the scope');
});

test('a doubt that `check` has told, and the model has answered, is not told again', async () => {
  const change = [ADD_FIX, write('test/add.test.js', `${ADD_TEST}test('zero', () => assert.equal(add(1, 1), 2));\n`)];
  const w = world({ ...ADD, 'test/add.test.js': `${ADD_TEST}test('zero', () => assert.equal(add(1, 1), 0));\n` });
  const { requests, codes } = await w.run([...change, call('check', {}), { text: 'The old value was the bug.' }], NODE);
  expect([requests.length, codes[0]]).toEqual([4, 'tests-changed']);
  expect(requests[3].raw).toContain('Only the person can accept a new expectation');
});
