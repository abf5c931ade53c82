import { expect, test } from 'vitest';
import { ONCE, SUM, world, write } from '../support/world.js';

const GUARDS = {
  'sleep 30': 'ran out of time',
  'kill -9 $$': 'was killed',
  "sh -c 'kill -TERM $$'; exit $?": 'was killed',
  'no-such-guard': 'could not start',
  './sum.sh': 'could not start',
  'node missing.js': 'could not start',
  'no-such-jq .command | grep -q rm && exit 2; exit 0': 'could not start',
  'cd missing && ./guard': 'could not start',
  'echo \'{"decision": "Deny", "reason": "Not there"}\'': 'Not there',
  'echo banner; echo \'{"decision": "block"}\'': 'has a denial',
  'echo only a warning >&2; exit 1': undefined,
  cat: undefined,
};

test.each([false, true])('a guard that gives no answer blocks the call (sandbox: %s)', async (sandbox) => {
  // Each guard lets through all calls but the one that is numbered for it.
  const guards = Object.keys(GUARDS).map((guard, n) => ({
    command: `grep -q '"content":"${n}"' || exit 0; ${guard}`,
    timeout: guard.startsWith('sleep') ? 2 : 60,
    sandbox,
  }));
  const w = world(SUM);
  const { told, result, file } = await w.run(
    guards.map((_, n) => write(`made-${n}`, String(n))),
    [...w.contract({ hooks: { PreToolUse: [{ hooks: guards }] } }), ...ONCE],
  );
  expect(told).toEqual(
    Object.values(GUARDS).map((fault) =>
      expect.stringMatching(fault ? `^A hook blocked this call: .*${fault}` : '^Wrote'),
    ),
  );
  expect(result.changed).toEqual(['made-10', 'made-11']);
  expect(file('packet.md')).toMatch(/failed, and so blocked the call.*failed, and so blocked nothing/s);
});
