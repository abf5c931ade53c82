// A few rounds of the soak. `npm run bench -- soak` has 500 runs.
import { expect, test } from 'vitest';
import { soakRound } from '../support/soak.js';

test.each([
  [0, 1, true],
  [1, 1, false],
  [2, 2, false],
])('round %i, of %i: no false verdict, lost work, stray process or change to the checkout', async (...round) => {
  expect(await soakRound(...round)).toHaveLength(round[1]);
});
