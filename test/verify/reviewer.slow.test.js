import { expect, test } from 'vitest';
import { readReview } from '../../src/verify/review-reply.ts';
import { CHECK, DONE, FIX, ONCE, world } from '../support/world.js';

const NONE = '{"doubts": []}';
const doubting = (path, line = 1) => JSON.stringify({ doubts: [{ path, line, concern: 'It {overflows}.' }] });

test.each([
  [['Do not merge', 'Do not merge'], /objected.*Do not merge/],
  [['Do not merge', NONE], /objected.*Do not merge/],
  [['Do not merge', doubting('sum.sh')], /^sum.sh:1/],
  [[doubting('b/sum.sh')], /^sum.sh:1/],
  [[doubting('sum.sh', 9), doubting('other.sh')], /objected.*other.sh:1 \(It/],
  [['Looks fine.', 'As I said.'], /asked twice/],
  [['Looks fine.', NONE], /^$/],
  [[`I see no blocking issue {at all}.\n\`\`\`json\n${NONE}\n\`\`\``], /^$/],
])('the reviewer replies %j', async (replies, reason) => {
  const steps = [FIX, DONE, ...replies.map((text) => ({ text }))];
  const { result, requests } = await world().run(steps, [...CHECK, ...ONCE, '--review-model', 'openai-compatible/r']);
  expect(result.reasons.map(({ message }) => message).join()).toMatch(reason);
  expect([result.verdict, requests.length]).toEqual([reason.test('') ? 'verified' : 'needs-review', steps.length]);
  if (replies.length > 1) expect(requests.at(-1).raw).toMatch(/\+echo.*You replied.*same review again/);
});

const FILES = ['src/a.js', 'b/real.js', 'real.js', 'one/same.js', 'two/same.js'];
const trees = {
  list: async () => FILES,
  read: async (_, paths) => paths.map((path) => (FILES.includes(path) ? Buffer.from('1\n2\n') : undefined)),
};
const read = async (reply) => {
  const { doubts, unplaced, isUnderstood } = await readReview(trees, 'final', reply);
  if (doubts.length > 0) return doubts.map(({ path, line }) => `${path}:${line}`).join();
  if (unplaced.length > 0) return 'objects';
  return isUnderstood ? 'content' : 'unread';
};

test('an untidy reply is read as it was meant', async () => {
  const paths = [
    'b/src/a.js',
    'a/src/a.js',
    './src/a.js',
    '/home/x/repo/src/a.js',
    'SRC/A.js',
    'src\\a.js',
    'a.js',
    '`src/a.js`',
  ];
  const meanings = {
    'src/a.js:2': [
      ...paths.map((path) => doubting(path, 2)),
      ...['2-3', 'L2', [2, 3]].map((line) => doubting('src/a.js', line)),
      doubting('src/a.js:2', null),
      `In {a} or {"b"}: ${doubting('src/a.js', 2)} and so on}`,
      `Were it fine I would say ${NONE}, but:\n${doubting('src/a.js', 2)}`,
      `${doubting('src/a.js', 2).slice(0, -2)}, {"path": "cut`,
      '[{"File": "src/a.js", "line_number": 2, "description": "No."}]',
      '{"doubts": [], "issues": [{"file": "src/a.js", "line": 2, "message": "No."}]}',
      '{"doubts": ["src/a.js:2 is wrong"]}',
      '{"issues": [], "bugs": [{"file": "src/a.js", "line": 2, "message": "No."}]}',
      'At 10:30 I looked.\n- `b/src/a.js` (line 2) is wrong',
    ],
    'b/real.js:1': [doubting('b/real.js'), doubting('b/b/real.js')],
    objects: [
      ...['**Do NOT** merge', 'This change is wrong.', 'Needs work.', "I couldn't review it."].map(
        (text) => text + NONE,
      ),
      ...[`${NONE}\n{"doubts": [{"path": "cut`, '{"doubts": [], "error": "The diff is too long"}'],
      ...[doubting('same.js'), doubting('src/a.js', 3), doubting('src/a.js', null), '{"doubts": ["It loses data."]}'],
      ...[`This shouldn't be merged. ${NONE}`, '{"doubts": [], "verdict": "reject"}', `**REJECT**\n${NONE}`],
      `${NONE} {'doubts': [{'path': 'src/a.js', 'concern': 'No.'}]}`,
    ],
    content: [
      NONE,
      '[]',
      `I found no blocker or blocking issue. ${NONE}`,
      `Nothing needs changes. ${NONE}`,
      '{"Doubts": []}',
      `<think>Do not merge? No.</think>${NONE}`,
      `Bad input is rejected at src/a.js:1. ${NONE}`,
    ],
    unread: ['', 'It returns [] for no input.', '{"doubts": "many"}', '{"doubts": [', '{"a": ['.repeat(50_000)],
  };
  for (const [meaning, replies] of Object.entries(meanings))
    for (const reply of replies) expect.soft(await read(reply), reply.slice(0, 200)).toBe(meaning);
});
