// What watching the ignored files adds to a call in place, with a scripted model.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { editor } from '../test/support/editor.js';
import { serve } from '../test/support/server.js';
import { bash, CHECK, DONE, ONCE, SUM, world } from '../test/support/world.js';

const [CALLS, ROUNDS] = [60, 3];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const SURFACES = {
  '--in-place': (w, model) => w.run(model, [...CHECK, ...ONCE, '--in-place']),
  async session(w, model) {
    const session = await editor(w, (await serve(model)).url);
    await session.prompt('Look.');
    await session.close();
  },
};

async function gap(w, surface) {
  const times = [];
  await SURFACES[surface](w, () => (times.push(performance.now()) <= CALLS ? bash(`echo ${times.length}`) : DONE));
  expect(times.length).toBeGreaterThan(CALLS);
  const gaps = times.slice(1).map((time, at) => time - times[at]);
  return { first: gaps[0], later: median(gaps) };
}

test('5,000 data files and a node_modules of 100,000 add at most 50 ms to a call', async () => {
  const files = { ...SUM, '.gitignore': 'data\nnode_modules\n' };
  const [bare, full] = [world(files), world(files)];
  for (let n = 0; n < 5000; n++) full.write({ [`data/${n % 50}/${n}.csv`]: `${n},0.5\n`.repeat(200) });
  for (let n = 0; n < 100_000; n++) full.write({ [`node_modules/p${n % 2000}/${n}.js`]: `exports.n = ${n};\n` });
  await sleep(3000);

  for (const surface of Object.keys(SURFACES)) {
    const [without, beside] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      without.push(await gap(bare, surface));
      beside.push(await gap(full, surface));
    }
    const of = (gaps, which) => median(gaps.map((one) => one[which]));
    const figures = {
      withoutMs: of(without, 'later'),
      besideMs: of(beside, 'later'),
      firstCallMs: of(beside, 'first'),
    };
    console.log('scripted', surface, figures);
    expect.soft(figures.besideMs - figures.withoutMs).toBeLessThanOrEqual(50);
  }
});
