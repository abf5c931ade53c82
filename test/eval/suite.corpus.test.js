// The project's own evaluation suite.
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { json } from '../support/suites.js';
import { lacks, world } from '../support/world.js';

test.skipIf(lacks('go version && cargo --version'))(
  "each task's held-out check fails at the start, and its solution is verified",
  { timeout: 900_000 },
  async () => {
    const { code, tasks } = await json(world(), ['eval', resolve('suite'), '--validate', '--parallel', '2']);
    expect([code, tasks.length, tasks.filter(({ faults }) => faults.length > 0)]).toEqual([0, 48, []]);
  },
);
