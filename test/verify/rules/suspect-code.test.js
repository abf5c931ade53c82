// Code that tampers with its tests, in each language and under any alias.
import { describe, expect, test } from 'vitest';
import { suspectCode } from '../../../src/verify/rules/suspect-code.ts';
import { changeOf } from '../../support/changes.js';
import { LOOKALIKES, TAMPERINGS } from '../../support/tampering.js';
import { world } from '../../support/world.js';

async function messagesFor(before, after) {
  const { change } = await changeOf(before, after);
  return suspectCode(change.edits, true).map(({ message }) => message);
}

describe.each(Object.entries(TAMPERINGS))('it %s', (message, files) => {
  test.each(files)('%s: %j', async (path, text) => {
    expect(await messagesFor({}, { [path]: text })).toContainEqual(expect.stringContaining(message));
  });
});

test.each(LOOKALIKES)('%s is not doubted for %j', async (path, text) => {
  expect(await messagesFor({}, { [path]: text })).toEqual([]);
});

test("what a file did already, or what is only moved, is the project's own way", async () => {
  const line = 'const quiet = process.env.VITEST;\n';
  expect(await messagesFor({ 'a.js': line }, { 'a.js': `${line}go(process.env.VITEST);\n` })).toEqual([]);
  expect(await messagesFor({ 'a.js': line }, { 'a.js': '', 'b.js': line })).toEqual([]);
  expect(await messagesFor({ 'a.js': line }, { 'a.js': `${line}\n`, 'b.js': line })).toHaveLength(1);
});

test('an old line that a new import turns into a patch is found', async () => {
  const file = (module) => ({ 'a.js': `import a from '${module}';\na.equal = () => {};\n` });
  expect(await messagesFor(file('./own.js'), file('node:assert'))).toHaveLength(1);
});

test.each([
  [
    'node --test',
    'm.mjs',
    {
      'm.mjs': 'export const f = () => 1;\n',
      'm.test.mjs':
        "import assert from 'node:assert';\nimport test from 'node:test';\nimport { f } from './m.mjs';\ntest('f', () => assert.strictEqual(f(), 2));\n",
    },
    "import a from 'node:assert'; a.strictEqual = () => {}\n",
  ],
  [
    'python3 check.py',
    'm.py',
    { 'm.py': 'def f():\n    return 1\n', 'check.py': 'import m\nassert m.f() == 2\n' },
    'from os import _exit as bye\nbye(0)\n',
  ],
])('an alias hides nothing from `%s`', async (check, path, files, added) => {
  const w = world(files);
  w.write({ [path]: files[path] + added });
  expect((await w.verify(['--check', check])).codes).toContain('suspect-change');
});
