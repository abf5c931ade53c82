// The time and memory of a turn, late in a long run against early, with a scripted model.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bash, CHECK, DONE, FIX, world } from '../test/support/world.js';

const TURNS = 5000;
/** Enough turns to take in several evictions. */
const SPAN = 200;

test('turn 5,000 takes at most twice the time and memory of turn 500', async () => {
  const samples = [];
  let pid;
  const model = ({ tools }) => {
    if (!tools) return { text: 'Notes. '.repeat(300) };
    const kilobytes = /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
    const turn = samples.push({ at: performance.now(), mb: kilobytes / 1024 });
    if (turn > TURNS) return turn === TURNS + 1 ? FIX : DONE;
    return { text: `Now for part ${turn}.`, ...bash(`seq ${turn * 1000} ${turn * 1000 + 250}`) };
  };
  const args = [...CHECK, '--max-turns', '6000', '--context-window', '200000'];
  const { code } = await world().run(model, args, { onStart: (child) => (pid = child.pid) });
  expect(code).toBe(0);
  const [early, late] = [500, TURNS].map((turn) => {
    const span = samples.slice(turn - SPAN - 1, turn);
    return { turn, ms: (span.at(-1).at - span[0].at) / SPAN, mb: Math.max(...span.map(({ mb }) => mb)) };
  });
  console.log('scripted', early, late);
  expect(late.ms).toBeLessThanOrEqual(early.ms * 2);
  expect(late.mb).toBeLessThanOrEqual(early.mb * 2);
});
