// What policy and the proxy add to a call that uses neither, with a scripted model.
import { expect, test } from 'vitest';
import { decider } from '../src/agent/policy/decide.ts';
import { mergeAllow } from '../src/schema/access.ts';
import { bash, DONE, ONCE, world } from '../test/support/world.js';

const [CALLS, ROUNDS] = [190, 9];
const GRANTS = ['--allow-host', 'unused.invalid', '--allow-host', 'localhost:59999', '--allow-env', 'TOKEN'];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function gap(args) {
  const times = [];
  const model = () => (times.push(performance.now()) <= CALLS ? bash(`echo ${times.length}`) : DONE);
  await world().run(model, [...ONCE, ...args], { env: { TOKEN: 'made-up-token' } });
  return median(times.slice(1).map((time, at) => time - times[at]));
}

test('a shell call takes under 1 ms more with a proxy, a forward and a masked secret', async () => {
  const [plain, granted] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    plain.push(await gap([]));
    granted.push(await gap(GRANTS));
  }
  const decide = decider({ scope: ['src/**'], protect: ['test/**'] }, 'task');
  const [allow, began] = [mergeAllow({ hosts: ['unused.invalid'] }), performance.now()];
  for (let n = 0; n < 10_000; n++) decide({ writes: `src/${n}.js` }, '/repository', false, allow);
  const policyMs = (performance.now() - began) / 10_000;
  console.log('scripted', { plainMs: median(plain), grantedMs: median(granted), policyMs });
  expect(median(granted) - median(plain) + policyMs).toBeLessThan(1);
});
