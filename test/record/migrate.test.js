import { expect, test } from 'vitest';
import { readEvents } from '../../src/record/ledger.ts';
import { migrate } from '../../src/record/migrate.ts';
import { SetupError } from '../../src/util/errors.ts';
import { scratch } from '../support/fuzz.js';
import { writeFiles } from '../support/world.js';

const OLD = { type: 'started' };
const NEW = { type: 'started', revision: 1 };
const migrated = (...events) => migrate([OLD, ...events]).at(-1);
const refused = (reason) => ({ type: 'call', name: 'edit', arguments: {}, decision: { allow: false, reason } });
const TIMED_OUT = { type: 'checked', outcome: 'timed out after 2s' };

test('a check that timed out is marked, and no other', () => {
  expect(migrated(TIMED_OUT).timedOut).toBe(true);
  expect(migrated({ type: 'checked', outcome: 'exit code 1; failing: timed out' }).timedOut).toBeUndefined();
});

test.each([
  ['A hook blocked this call: no', 'hook'],
  ['a.js is protected, so it was not changed. Leave it as it is.', 'policy'],
  ['Nothing was done: the planner is read-only. Call plan with the steps.', 'policy'],
  ['Nothing was done: `path` is missing. Call again as edit(path).', undefined],
])('the refusal "%s" is by %s', (reason, refusedBy) => {
  expect(migrated(refused(reason)).decision).toEqual({ allow: false, reason, refusedBy });
});

test("a failed call's closing remark is its gist", () => {
  expect(migrated({ type: 'result', isError: true, text: 'oops\n[exit code 2]' }).gist).toBe('[exit code 2]');
  expect(migrated({ type: 'result', isError: false, text: '[1, 2]' }).gist).toBeUndefined();
});

test('a reason about a held-out check names it', () => {
  const reasons = [{ message: '`secret` failed: exit code 1.' }, { message: '`open` failed: exit code 1.' }];
  const { result } = migrated(
    { type: 'checked', name: 'secret', outcome: '', heldOut: true },
    { type: 'checked', name: 'open', outcome: '' },
    { type: 'finished', result: { reasons } },
  );
  expect(result.reasons.map(({ heldOutCheck }) => heldOutCheck)).toEqual(['secret', undefined]);
});

test('a file that was too large is listed as not examined, and the verdict stays', () => {
  expect(migrated({ type: 'judged', verdict: 'verified', reasons: [], unread: ['big.js'] })).toMatchObject({
    verdict: 'verified',
    reasons: [],
    notExamined: [{ path: 'big.js', cause: 'cap' }],
  });
});

test('only what an earlier release wrote is read for its wording, whoever began the run', () => {
  const marks = (...events) => migrate(events).flatMap(({ type, timedOut }) => (type === 'checked' ? timedOut : []));
  expect(marks(OLD, TIMED_OUT, { type: 'resumed', revision: 1 }, TIMED_OUT)).toEqual([true, undefined]);
  expect(marks(NEW, TIMED_OUT, { type: 'resumed' }, TIMED_OUT)).toEqual([undefined, true]);
});

test.each(['checked', 'call', 'judged', 'finished'])(
  'an old `%s` event that lacks its fields is refused as damaged',
  (type) => {
    const folder = scratch();
    writeFiles(folder, { 'ledger.jsonl': `${JSON.stringify(OLD)}\n${JSON.stringify({ type })}\n` });
    expect(() => readEvents(folder)).toThrow(SetupError);
    expect(() => readEvents(folder)).toThrow('has a damaged event');
  },
);
