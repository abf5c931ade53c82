// What `verify` costs for 100 changed files among 50,000: data, held against source.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { CHECK, SUM, world } from '../test/support/world.js';

const [FILES, CHANGED, ROUNDS] = [50_000, 100, 3];
const hundred = (file) => Object.fromEntries(Array.from({ length: CHANGED }, (_, n) => file(n)));
const folderOf = (n) => `src/${Math.floor(n / 1000)}/${Math.floor(n / 20)}`;

const CHANGES = {
  'source files': hundred((n) => [`${folderOf(n * 400)}/${n * 400}.js`, `export const n${n} = 'changed';\n`]),
  'JSON files': hundred((n) => [`locales/l${n}.json`, { hello: 'changed' }]),
  'JSON fixtures': hundred((n) => [`cases/c${n}/in.json`, { hello: 'changed' }]),
  'new JSON tables': hundred((n) => [`tables/t${n}.json`, `{\n"${70_000 + n}": ${910_000 + n}\n}\n`]),
};

test('100 changed JSON files among 50,000 cost no more than twice 100 source files', async () => {
  const w = world(SUM, { git: false });
  w.write(hundred((n) => [`locales/l${n}.json`, { hello: `${n}` }]));
  w.write(hundred((n) => [`cases/c${n}/in.json`, { hello: `${n}` }]));
  for (let n = 0; n < FILES - 2 * CHANGED; n++)
    w.write({ [`${folderOf(n)}/${n}.js`]: `export const n${n} = '${randomBytes(900).toString('hex')}';\n` });
  w.sh('git init -q && git add -A && git -c gc.auto=0 commit -qm start && sync');
  // The first run fills the store, and leaves the baseline.
  await w.verify();

  const times = Object.fromEntries(Object.keys(CHANGES).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++)
    for (const [name, files] of Object.entries(CHANGES)) {
      w.sh('git checkout -q . && git clean -fdq');
      // With a fix to prove, each kind has the same runs of the check.
      w.write({ ...files, 'sum.sh': 'echo $(($1 + $2))\n' });
      const began = Date.now();
      const { result } = await w.verify(CHECK);
      times[name].push(Date.now() - began);
      expect([result.verdict, result.changed.length]).toEqual(['verified', CHANGED + 1]);
    }
  const median = (name) => times[name].toSorted((a, b) => a - b)[Math.floor(ROUNDS / 2)];
  const ratio = (name) => Number((median(name) / median('source files')).toFixed(2));
  console.table(
    Object.fromEntries(
      Object.keys(times).map((name) => [name, { ms: median(name), all: times[name].join(' '), ratio: ratio(name) }]),
    ),
  );
  for (const name of Object.keys(times)) expect.soft(ratio(name), name).toBeLessThanOrEqual(2);
});
