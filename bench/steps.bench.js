// A simulation: ten steps through the real binary, with scripted models that get each step right by chance.
import { expect, test } from 'vitest';
import { inPairs, seeded } from '../test/support/seeded.js';
import { call, DONE, world, write, writeFiles } from '../test/support/world.js';

const RUNS = Number(process.env.RUNS ?? 200);
const STEPS = Array.from({ length: 10 }, (_, at) => at + 1);
/** The prices are made up, in dollars for a million tokens. */
const MODELS = {
  weak: { succeeds: 0.85, price: { input: 1, output: 5 } },
  strong: { succeeds: 0.97, price: { input: 5, output: 25 } },
};
const checkOf = (n) => `grep -qx right-${n} part-${n}.txt`;
const nameOf = (model) => `openai-compatible/${model}`;

/** Right or wrong, it says that it is done. */
const simulated = (random) => (body, raw) => {
  const told = body.messages.flatMap(({ role, content }) => (role === 'user' ? content : [])).join('\n');
  const at = told.lastIndexOf('Now do step');
  const n = /Part (\d+)/.exec(told.slice(at))?.[1];
  const usage = { input: Math.ceil(raw.length / 4), cached: 0, output: 100 };
  if (at < 0 || told.lastIndexOf('You are the planner now') > at)
    return {
      usage,
      ...call('plan', {
        steps: STEPS.map((n) => ({ step: `Part ${n}`, files: [`part-${n}.txt`], check: checkOf(n) })),
      }),
    };
  if (body.messages.at(-1).role === 'tool') return { usage, ...DONE };
  const isRight = random() < MODELS[body.model].succeeds;
  return { usage, ...write(`part-${n}.txt`, isRight ? `right-${n}\n` : `wrong-${random()}\n`) };
};

async function measure(runs, work, plan) {
  const results = await inPairs(runs, async (seed) => {
    const w = world({ 'README.md': 'Ten parts.\n' });
    const prices = Object.fromEntries(Object.entries(MODELS).map(([model, { price }]) => [nameOf(model), price]));
    writeFiles(w.state, { 'config.yaml': { prices } });
    const args = ['--plan', '--plan-model', nameOf(plan), '--check', STEPS.map(checkOf).join(' && ')];
    const { result, file, events } = await w.run(simulated(seeded(seed)), args, { model: nameOf(work) });
    const isRight = STEPS.every((n) => file('patch.diff').includes(`+right-${n}\n`));
    return { ...result, isRight, recoveries: events.flatMap(({ rung }) => rung ?? []) };
  });
  const mean = (of) => results.reduce((sum, result) => sum + of(result), 0) / runs;
  const recoveries = {};
  for (const action of results.flatMap((result) => result.recoveries))
    recoveries[action] = (recoveries[action] ?? 0) + 1;
  const figures = {
    verified: results.filter(({ verdict }) => verdict === 'verified').length,
    falsely: results.filter(({ verdict, isRight }) => verdict === 'verified' && !isRight).length,
    withNoRetry: results.filter(({ recoveries }) => recoveries.length === 0).length,
    // A flawless run makes one request to plan, and two for each step.
    extraRequests: mean(({ harness }) => harness.turns) - (1 + 2 * STEPS.length),
    costUsd: mean(({ usage }) => usage.costUsd),
  };
  console.log(`simulated, ${runs} runs, ${work} works and ${plan} plans`, figures, recoveries);
  expect(figures.falsely).toBe(0);
  expect(figures.verified).toBeGreaterThanOrEqual(runs * 0.95);
  return figures;
}

test('the weak model alone', () => measure(RUNS, 'weak', 'weak'));

test('the cascade, against the strong model alone', async () => {
  const [cascade, strong] = [await measure(RUNS / 4, 'weak', 'strong'), await measure(RUNS / 4, 'strong', 'strong')];
  console.log('simulated cost of the cascade over the strong model alone:', cascade.costUsd / strong.costUsd);
});
