import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { makers, making, runFleet, serveByGoal, withTasks } from '../support/fleet.js';
import { terminal } from '../support/terminal.js';
import {
  bash,
  call,
  DONE,
  edit,
  fingerprint,
  lacks,
  processesWith,
  world,
  write,
  writeFiles,
} from '../support/world.js';

const REPAIR = 'merged since';
const verdictsOf = ({ tasks }) => Object.fromEntries(Object.values(tasks).map(({ name, verdict }) => [name, verdict]));

test('a task starts from those it comes after, and the result is one patch under one seal', async () => {
  const w = world();
  const before = fingerprint(w.repo);
  const both = [bash('cat *.txt > all; mv all d.txt')];
  const { flags, seen } = await serveByGoal({ ...makers(['a', 'b', 'c']), '<d>': both });
  const out = await runFleet(w, [making('d', { after: ['a', 'c'] }), making('a'), making('b'), making('c')], flags);
  expect([out.code, out.merged.verdict, out.merged.changed]).toEqual([
    0,
    'verified',
    ['a.txt', 'b.txt', 'c.txt', 'd.txt'],
  ]);
  expect(out.merged).toMatchObject({
    harness: { turns: 8 },
    usage: { input: 800 },
    proof: expect.arrayContaining(['test -s d.txt']),
  });
  expect(out.tasks.d).toMatchObject({ merged: true, changed: ['d.txt'], usage: { input: 200 } });
  for (const { text } of seen) expect(new Set(text.match(/<\w>/g)).size).toBe(1);
  expect(fingerprint(w.repo)).toEqual(before);

  expect(JSON.parse((await w.assay(['list', '--json'])).stdout)).toHaveLength(1);
  expect((await w.assay(['show', out.tasks.d.run, '--diff'])).stdout).toContain('+a\n+c\n');
  for (const args of [[out.tasks.a.run], [out.tasks.a.record], ['--rerun']])
    expect((await w.assay(['audit', ...args])).code).toBe(0);
  expect((await w.assay(['apply', out.tasks.a.run])).stderr).toContain('is a child of');
  expect((await w.assay(['apply'])).code).toBe(0);
  expect(w.read('d.txt')).toBe('a\nc\n');
  expect(readdirSync(join(w.state, 'scratch'), { recursive: true })).toHaveLength(1);
  appendFileSync(join(out.tasks.b.record, 'patch.diff'), ' ');
  expect(await w.assay(['audit'])).toMatchObject({ code: 1, stdout: expect.stringContaining(out.tasks.b.run) });
});

/** One renames a script, and the other begins to use it by its old name. */
const CLASH = [
  { name: 'rename', goal: 'Do <rename>.', checks: ['test -e add.sh'] },
  { name: 'use', goal: 'Do <use>.', checks: ['ls "$(cat uses.txt)"'] },
];
const CLASHING = { '<rename>': [bash('mv sum.sh add.sh')], '<use>': [write('uses.txt', 'sum.sh')] };

test.each([
  ['with no attempt left', ['--attempts', '1'], 0],
  ['when its repair fails', [], 1],
])('of two that pass apart and fail together, one is left out %s', async (_, more, repairs) => {
  const w = world();
  const { flags } = await serveByGoal({ ...CLASHING, ...makers(['x', 'y', 'z']), [REPAIR]: [] });
  const out = await runFleet(w, [making('x'), ...CLASH, making('y'), making('z')], [...flags, ...more, '--apply']);
  expect([out.code, verdictsOf(out)]).toEqual([
    1,
    { x: 'verified', rename: 'verified', use: 'failed', y: 'verified', z: 'verified' },
  ]);
  expect(out.tasks.use.reasons[0].message).toMatch(/passed alone.*uses.txt/);
  expect(out.merged).toMatchObject({ verdict: 'verified', changed: ['add.sh', 'sum.sh', 'x.txt', 'y.txt', 'z.txt'] });
  expect([out.merged.children.filter(({ kind }) => kind === 'repair').length, w.has('x.txt')]).toEqual([
    repairs,
    false,
  ]);
  for (const command of ['show', 'list', 'apply']) {
    const { stdout, stderr } = await w.assay([command]);
    expect(stdout + stderr).toMatch(/^verified, with 1 task left out|verified, 1 left out|left out: use/);
  }
  expect((await w.assay(['why', 'x.txt'])).stdout).toContain(`the task x, in run ${out.tasks.x.run}`);
});

test("a patch that breaks an earlier task's check is repaired, and so is one that conflicts", async () => {
  const w = world({ 'sum.sh': 'true\n', list: 'start\n' });
  const adding = (name) => ({ name, goal: `Add <${name}>.`, checks: [`grep ${name} list`] });
  const appends = Object.fromEntries(
    ['one', 'two', 'three'].map((name) => [`<${name}>`, [bash(`echo ${name} >> list`)]]),
  );
  const { flags, seen } = await serveByGoal({
    ...CLASHING,
    ...appends,
    [`<rename> + ${REPAIR}`]: [edit('uses.txt', 'sum', 'add')],
  });
  const out = await runFleet(
    w,
    [CLASH[1], CLASH[0], adding('one'), adding('two'), adding('three')],
    [...flags, '--apply'],
  );
  expect([out.code, w.read('list'), w.read('uses.txt')]).toEqual([0, 'start\none\ntwo\nthree\n', 'add.sh']);
  const repair = seen.find(({ key }) => key.includes(REPAIR)).text;
  expect([repair.includes('uses.txt'), repair.includes('<use>')]).toEqual([true, false]);
  expect(out.tasks.two.usage.input).toBe(400);
});

test('one failure blocks only its dependants', async () => {
  const w = world();
  const { flags, seen } = await serveByGoal({
    ...makers(['b', 'c', 'd', 'e']),
    '<a>': [call('blocked', { reason: 'No.' })],
  });
  const tasks = [
    making('a'),
    making('b', { after: 'a' }),
    making('c', { after: ['b', 'd'] }),
    making('d'),
    making('e', { setup: ['false'] }),
  ];
  const out = await runFleet(w, tasks, flags);
  expect([out.code, verdictsOf(out), out.merged.changed]).toEqual([
    1,
    { a: 'blocked', b: 'blocked', c: 'blocked', d: 'verified', e: 'stopped' },
    ['d.txt'],
  ]);
  expect([out.tasks.c.reasons[0].message, out.tasks.c.run]).toEqual(['It comes after b, which was left out.', null]);
  expect([out.tasks.e.reasons[0].message, seen.length]).toEqual([expect.stringContaining('setup'), 3]);
});

test('each check keeps its own surroundings, its held-out files and its reference', async () => {
  const w = world({ 'n.sh': 'echo 1\n' });
  writeFiles(w.root, { 'held/h.sh': 'test "$(sh n.sh)" = 2\n' });
  const { flags, seen } = await serveByGoal({
    '<a>': [edit('n.sh', '1', '2')],
    '<b>': [bash(`cat ${w.root}/held/h.sh; echo 'echo $((1 + 1))' > n.sh`)],
  });
  const a = {
    name: 'a',
    goal: '<a>',
    env: { X: 'a' },
    checks: [{ name: 'it', run: 'test $X = a && sh h.sh', hidden: 'held' }],
  };
  const b = {
    name: 'b',
    goal: '<b>',
    after: ['a'],
    env: { X: 'b' },
    prove: false,
    checks: [{ name: 'it', run: 'test $X = b && sh n.sh', expect: { command: 'sh n.sh' } }],
  };
  const out = await runFleet(w, [a, b], flags);
  expect([out.code, out.merged.checks.map(({ name, passed }) => [name, passed])]).toEqual([
    0,
    [
      ['it', true],
      ['it (of b)', true],
    ],
  ]);
  expect(seen.at(-1).text).toContain('No such file');
  expect((await w.assay(['audit', '--rerun'])).code).toBe(0);
});

test('the limit on parallel runs and the shared budget hold, and a resume goes on', async () => {
  const w = world();
  const names = [...'abcdef'];
  let [going, most] = [0, 0];
  const { flags, seen } = await serveByGoal(makers(names), async () => {
    most = Math.max(most, ++going);
    await sleep(300);
    going--;
  });
  const out = await runFleet(w, { parallel: 2, budget: { turns: 7 }, tasks: names.map((name) => making(name)) }, flags);
  expect([out.code, most, seen.length, out.tasks.f.verdict, out.tasks.f.reasons[0].code]).toEqual([
    1,
    2,
    7,
    'stopped',
    'budget',
  ]);
  const resumed = withTasks(await w.assay(['resume', '--json', '--max-turns', '12']));
  expect([resumed.code, seen.length, resumed.merged.changed.length, resumed.merged.usage.input]).toEqual([
    0, 12, 6, 1200,
  ]);
  expect((await w.assay(['audit'])).code).toBe(0);
  expect((await w.assay(['resume'])).stderr).toContain('is over');
});

test('`bestOf` does not multiply the turns of a task that is run once', async () => {
  const { flags, seen } = await serveByGoal(makers(['a']));
  const { tasks } = await runFleet(world(), [making('a', { bestOf: 3 })], flags);
  const [started] = readFileSync(join(tasks.a.record, 'ledger.jsonl'), 'utf8').split('\n');
  expect([seen.length, JSON.parse(started).contract.budget.turns]).toEqual([2, 200]);
});

test.each(['SIGKILL', 'SIGINT'])('after %s, it resumes without repeating finished work', async (signal) => {
  const w = world();
  let fleet;
  const stop = () => {
    if (!fleet) return DONE;
    fleet.kill(signal);
    fleet = undefined;
    return { events: [], end: 'hang' };
  };
  const { flags, seen } = await serveByGoal({
    ...makers(['a', 'b', 'd']),
    '<c>': [bash('echo once >> c.txt; sleep 984 &'), stop],
  });
  const tasks = [making('a'), making('b'), making('c', { after: ['a', 'b'] }), making('d', { after: ['c'] })];
  const first = await runFleet(w, tasks, flags, { onStart: (child) => (fleet = child) });
  expect(first.code).toBe(signal === 'SIGINT' ? 130 : signal);
  await expect.poll(() => processesWith('sleep 984')).toEqual([]);
  const out = signal === 'SIGKILL' ? await runFleet(w, tasks, flags) : withTasks(await w.assay(['resume', '--json']));
  expect([out.code, seen.length, out.merged.usage.input]).toEqual([0, 9, 800]);
  expect(readFileSync(join(out.merged.record, 'patch.diff'), 'utf8').match(/\+once/g)).toHaveLength(1);
  expect((await w.assay(['audit'])).code).toBe(0);
});

test.each([
  [
    [making('a', { after: ['c'] }), making('b', { after: ['a'] }), making('c', { after: ['b'] }), making('z')],
    /cycle.*a after c after b after a/,
  ],
  [[making('a', { after: ['a'] })], /a after a/],
  [[making('alpha'), making('b', { after: ['alpah'] })], /"b" comes after "alpah".*Did you mean "alpha"/],
  [[making('a'), making('a')], /Two tasks are named "a"/],
  [[making('a'), { name: 'b' }], /"b" has no goal/],
  [[making('a'), making('b', { chekcs: [] })], /tasks\[1\].chekcs.*`checks`/],
  [[making('a'), making('b', { scope: ['../x'] })], /In the task "b".*leaves the repository/],
  [[], /must have a task/],
  [{ checks: ['true'], tasks: [making('a')] }, /`checks` is not a known field/],
])('a bad fleet is refused by name, before anything starts: %#', async (tasks, message) => {
  const w = world();
  const { flags, seen } = await serveByGoal({});
  const { code, stderr } = await runFleet(w, tasks, flags);
  expect([code, stderr, seen, (await w.assay(['list'])).stdout]).toEqual([2, expect.stringMatching(message), [], '']);
});

test.skipIf(lacks('tmux -V'))('a terminal shows a live table', async () => {
  const w = world();
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const { flags } = await serveByGoal(makers(['a', 'b']), () => held);
  writeFiles(w.root, { 'fleet.yaml': { tasks: [making('a'), making('b', { after: 'a' })] } });
  const t = terminal(w, ['fleet', join(w.root, 'fleet.yaml'), ...flags]);
  await t.sees(/^a +going +\S.*\nb +waiting\n0 of 2 ended/m);
  release();
  expect(await t.sees('exit 0')).not.toContain('waiting');
});
