// The input cost of two real conversations' shapes, against keeping everything.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { contextReport } from '../src/report/context.ts';
import { replay } from '../test/support/replay.js';

const DATA = process.env.ASSAY_TEST_DATA;

test.skipIf(!DATA).each([
  ['long-a', 0.55],
  ['long-b', 0.3],
])('%s costs at most %f of keeping everything', async (name, most) => {
  const lines = readFileSync(`${DATA}/traces/${name}.jsonl`, 'utf8').trim().split('\n');
  const steps = lines.map((line) => JSON.parse(line));
  const [evicting, keeping] = [await replay(steps), await replay(steps, { keepAll: true })];
  const { requests, extending, evictions, summaries, filesEvicted, filesReadAgain, largest } = contextReport(
    evicting.events,
  );
  const [ratio, coldRatio] = [evicting.cost / keeping.cost, evicting.coldCost / keeping.cost];
  const { leastWhole } = evicting;
  console.log(name, {
    ratio,
    coldRatio,
    leastWhole,
    requests,
    extending,
    evictions,
    summaries,
    filesEvicted,
    filesReadAgain,
    largest: largest.tokens,
  });
  expect(coldRatio).toBeLessThanOrEqual(most);
  expect(leastWhole).toBeGreaterThanOrEqual(16_000);
});
