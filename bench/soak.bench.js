// Seeded runs under mixed faults, with a scripted model.
import { afterAll, test } from 'vitest';
import { soakRound } from '../test/support/soak.js';

const RUNS = Number(process.env.RUNS ?? 500);
const rounds = [];
for (let seed = 0, runs = 0; runs < RUNS; seed++) {
  const width = seed % 8 === 7 && runs + 8 <= RUNS ? 8 : 1;
  rounds.push([seed, width, seed % 3 === 0]);
  runs += width;
}

const tally = {};
const note = (name, more = 1) => (tally[name] = (tally[name] ?? 0) + more);
afterAll(() => console.log(tally));

test.each(rounds)('round %i, of %i', async (...round) => {
  for (const { kind, verdict, faults, resumes } of await soakRound(...round)) {
    for (const name of ['runs', `${kind}: ${verdict}`, ...new Set(faults)]) note(name);
    note('starts after the first', resumes);
  }
});
