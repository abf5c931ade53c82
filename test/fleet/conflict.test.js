import { expect, test } from 'vitest';
import { runFleet, serveByGoal } from '../support/fleet.js';
import { world, write } from '../support/world.js';

test('a patch that conflicts with a merged one has a reason of its own', async () => {
  const names = ['a', 'b'];
  const { flags } = await serveByGoal(
    Object.fromEntries(names.map((name) => [`<${name}>`, [write('line', `${name}\n`)]])),
  );
  const tasks = names.map((name) => ({
    name,
    goal: `Write <${name}>.`,
    checks: [`grep -qx ${name} line`],
    budget: { attempts: 1 },
  }));
  const { tasks: results } = await runFleet(world({ line: 'start\n' }), { parallel: 1, tasks }, flags);
  expect(results.a.merged).toBe(true);
  expect(results.b).toMatchObject({ merged: false, verdict: 'failed', reasons: [{ code: 'merge-conflict' }] });
});
