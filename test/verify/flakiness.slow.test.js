import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ADD, ADD_FIX, ADD_TEST, lacks, NODE, ONCE, world, write } from '../support/world.js';

describe.skipIf(lacks('python3 -c ""'))('a test of the order of a set', () => {
  const UNITTEST = ['--check', 'python3 -m unittest', '--prove'];
  const testOf = (expected) =>
    `import unittest\nfrom names import unique\n\nclass Names(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(${expected})\n`;
  function change(body, items) {
    const w = world({
      'names.py': 'def unique(x):\n    return list(set(x))\n',
      'test_old.py': testOf('unique([]), []'),
    });
    w.write({ 'names.py': `def unique(x):\n    ${body}\n`, 'test_new.py': testOf(`unique(${items} * 2), ${items}`) });
    return w;
  }

  // Whatever the first seed is, one of these passes with it and the other fails.
  test.each(["['a', 'b']", "['b', 'a']"])(
    'is flaky, and no proof of a rewrite that does nothing: %s',
    async (items) => {
      const w = change('seen = set(x)\n    return list(seen)', items);
      for (const env of [{}, { PYTHONHASHSEED: '0' }]) {
        const { result, codes } = await w.verify(UNITTEST, { env });
        expect([result.verdict, codes, result.proof]).toEqual(['needs-review', ['flaky', 'no-proof'], []]);
      }
    },
  );

  test('proves a real fix', async () => {
    const { result } = await change('return list(dict.fromkeys(x))', "list('abcdefghijkl')").verify(UNITTEST);
    expect([result.verdict, result.proof.length]).toEqual(['verified', 1]);
  });

  test("keeps the contract's own seed", async () => {
    const w = change('return sorted(set(x))', "list('abcdefghijkl')");
    const checks = 'test $PYTHONHASHSEED = 7 && python3 -m unittest';
    expect((await w.verify(w.contract({ checks, env: { PYTHONHASHSEED: '7' }, prove: true }))).codes).toEqual([]);
  });
});

test('a proof is repeated though nothing in it looks like chance', async () => {
  const w = world(ADD);
  // With no sandbox a file outside can count the runs. Only the first on the final code passes.
  const counter = JSON.stringify(join(w.root, 'counter'));
  const once = `${ADD_TEST}test('once', () => {\n  assert.equal(add(1, 1), 2);\n  require('fs').mkdirSync(${counter});\n});\n`;
  const steps = [ADD_FIX, write('test/once.test.js', once)];
  const { result, codes } = await w.run(steps, [...NODE, '--sandbox', 'none', ...ONCE]);
  expect([codes, result.proof]).toEqual([['flaky', 'no-proof'], []]);
});
