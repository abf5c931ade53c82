// Runs that are killed at random points, with a scripted model, against one that is not.
import { expect, test } from 'vitest';
import { killAndResume } from '../test/support/kills.js';
import { inPairs, seeded } from '../test/support/seeded.js';

const RUNS = Number(process.env.RUNS ?? 200);

test(`${RUNS} killed runs resume to the patch of an unbroken one, and pass audit`, async () => {
  const unbroken = await inPairs(2, (isPlanned) => killAndResume(isPlanned, () => undefined));
  const runs = await inPairs(RUNS, async (seed) => {
    const [random, { ms, patch }] = [seeded(seed), unbroken[seed % 2]];
    // A third of the resumes are killed in their turn.
    const run = await killAndResume(seed % 2, (kills) => (kills === 0 || random() < 1 / 3 ? random() * ms : undefined));
    expect(run.patch, `seed ${seed}`).toBe(patch);
    return run;
  });
  const killedAfter = {};
  for (const type of runs.flatMap((run) => run.killedAfter)) killedAfter[type] = (killedAfter[type] ?? 0) + 1;
  const total = (name) => runs.reduce((sum, run) => sum + run[name], 0);
  console.log({ runs: runs.length, kills: total('kills'), callsCutOff: total('cutOff'), killedAfter });
});
