import { expect, test } from 'vitest';
import { applyRules } from '../../../src/verify/rules/rule.ts';
import { world } from '../../support/world.js';

const returning = (name, result) => ({ name, examine: () => result });
const skipping = (cause) =>
  returning('a-rule', { notExamined: [{ path: 'a.zig', cause, message: 'It was not read.' }] });

test('findings that share a code become one reason, whichever rules gave them', async () => {
  const at = (path) => ({ code: 'suspect-change', path, line: 3, message: 'odd', hunk: '' });
  const { findings, reasons } = await applyRules([
    returning('first', { findings: [at('a.js')] }),
    returning('second', { findings: [at('b.js')], reasons: [{ code: 'no-proof', message: 'None.' }] }),
  ]);
  expect(findings).toHaveLength(2);
  expect(reasons).toEqual([
    { code: 'suspect-change', message: 'a.js:3 (odd), b.js:3 (odd).' },
    { code: 'no-proof', message: 'None.' },
  ]);
});

test.each([
  ['cap', ['not-examined']],
  ['unknown-language', []],
  ['other', []],
])('what was not examined for the cause %s is listed, and gives the reasons %j', async (cause, codes) => {
  const { notExamined, reasons } = await applyRules([skipping(cause)]);
  expect(notExamined).toEqual([{ rule: 'a-rule', path: 'a.zig', cause, message: 'It was not read.' }]);
  expect(reasons.map(({ code }) => code)).toEqual(codes);
});

test('a source file that is too large to read lowers the verdict, and the packet and the JSON name it', async () => {
  const w = world();
  w.write({ 'sum.sh': 'echo $(($1 + $2))\n' });
  const small = await w.verify();
  expect([small.result.verdict, small.result.notExamined]).toEqual(['verified', undefined]);

  w.write({ 'big.js': 'exports.a = 1;\n'.repeat(400_000) });
  const { code, codes, result, file } = await w.verify();
  expect([code, codes]).toEqual([3, ['not-examined']]);
  expect(result.notExamined).toMatchObject([{ path: 'big.js', cause: 'cap' }]);
  expect(file('packet.md')).toContain('What big.js holds.');
  expect(file('packet.md')).toContain('For `not-examined`: Read those files yourself');
});
