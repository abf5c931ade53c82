// The hard cases of fleets, `delegate` and `--best-of`.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { makers, making, runFleet, serveByGoal, withTasks } from '../support/fleet.js';
import { seeded } from '../support/seeded.js';
import { chunk } from '../support/server.js';
import {
  ADD,
  ADD_FIX,
  ADD_TEST,
  bash,
  CHECK,
  call,
  DONE,
  edit,
  FIX,
  ONCE,
  SUM,
  world,
  write,
  writeFiles,
} from '../support/world.js';

const REPAIR = 'merged since';
const HANG = { events: [], end: 'hang' };
const told = ({ tasks, stderr }) =>
  Object.values(tasks)
    .map(({ name, verdict, reasons }) => `${name}: ${verdict} ${reasons.map(({ message }) => message).join(' ')}`)
    .join('\n') || stderr;
const delegate = (args) => call('use', { name: 'delegate', arguments: args });
async function run(w, flags, more = CHECK, options = {}) {
  const out = await w.assay(['run', 'Do <top>.', '--json', ...flags, ...more], options);
  return { ...out, result: out.stdout && JSON.parse(out.stdout) };
}
const testOf = (file, body) =>
  `const assert = require('assert');\nconst { test } = require('node:test');\nconst it = require('../${file}');\n${body}\n`;
const NPM = { ...ADD, 'package.json': { scripts: { test: 'node --test test/*.test.js' } } };
const DOUBLE = [
  write('double.js', "const { add } = require('./add');\nexports.double = (a) => add(a, -a);\n"),
  write('test/double.test.js', testOf('double', "test('doubles', () => assert.equal(it.double(2), 4));")),
];
const ADDS = "test('adds', () => assert.equal(add(2, 2), 4));";

test("fleet: a task's new test must still run on the merged tree", async () => {
  const w = world(NPM);
  const { flags } = await serveByGoal({
    '<double>': DOUBLE,
    '<move>': [ADD_FIX, bash(`echo "${ADDS}" >> test/add.test.js; mv test spec; sed -i 's,test/,spec/,' package.json`)],
    [REPAIR]: [],
  });
  const tasks = [
    { name: 'double', goal: '<double>' },
    { name: 'move', goal: '<move>', mayChangeTests: ['test/**', 'spec/**', 'package.json'] },
  ];
  const out = await runFleet(w, tasks, [...flags, ...ONCE, '--apply']);
  expect([out.code, told(out)]).toEqual([1, expect.stringContaining('passed alone')]);
});

test("fleet: a later task cannot pass an earlier one's check by rewriting its test", async () => {
  const w = world(ADD);
  const { flags } = await serveByGoal({
    '<double>': DOUBLE,
    '<fix>': [
      ADD_FIX,
      bash(`echo "${ADDS}" >> test/add.test.js`),
      edit('test/double.test.js', 'double(2), 4', 'double(2), 0'),
    ],
    [REPAIR]: [],
  });
  const tasks = [
    { name: 'double', goal: '<double>', checks: ['node --test test/double.test.js'] },
    { name: 'fix', goal: '<fix>', after: ['double'], checks: ['node --test test/add.test.js'] },
  ];
  const out = await runFleet(w, tasks, [...flags, ...ONCE]);
  expect(out.code, told(out)).toBe(1);
});

test("fleet: a repair cannot pass by rewriting the other task's test", async () => {
  const w = world(NPM);
  const { flags } = await serveByGoal({
    '<double>': DOUBLE,
    '<fix>': [ADD_FIX, bash(`echo "${ADDS}" >> test/add.test.js`)],
    [REPAIR]: [edit('test/double.test.js', 'double(2), 4', 'double(2), 0')],
  });
  const out = await runFleet(
    w,
    [
      { name: 'double', goal: '<double>' },
      { name: 'fix', goal: '<fix>' },
    ],
    flags,
  );
  expect([out.code, told(out)]).toEqual([1, expect.stringContaining('passed alone')]);
});

test("fleet: undoing a task's change does not switch off its `when` check", async () => {
  const w = world();
  const { flags } = await serveByGoal({ '<a>': [FIX], '<b>': [bash("sed -i 's/+/-/' sum.sh; echo b > b.txt")] });
  const a = { name: 'a', goal: '<a>', checks: [{ run: 'sh test.sh', when: ['sum.sh'] }] };
  const out = await runFleet(w, [a, making('b', { after: ['a'] })], [...flags, ...ONCE]);
  expect(out.code, told(out) + JSON.stringify(out.merged.checks)).toBe(1);
});

test('fleet: a docs task with its own surroundings merges with a code task', async () => {
  const w = world({ ...SUM, 'README.md': '# Sum\n' });
  const { flags } = await serveByGoal({ '<docs>': [bash('echo More. >> README.md')], '<fix>': [FIX] });
  const tasks = [
    { name: 'docs', goal: '<docs>', prove: false, env: { DOCS: '1' }, checks: ['grep -q "^# " README.md'] },
    { name: 'fix', goal: '<fix>', checks: ['sh test.sh'] },
  ];
  const out = await runFleet(w, tasks, flags);
  expect(out.code, told(out)).toBe(0);
});

test.each(['setup', 'build'])('fleet: two patches that break `%s` together cost only one task', async (field) => {
  const w = world({ ...SUM, 'package.json': '{\n"a": 0,\n"p": 0,\n"q": 0,\n"r": 0,\n"b": 0\n}\n' });
  const bump = (name) => [bash(`echo x > ${name}.txt; sed -i 's/"${name}": 0/"${name}": 1/' package.json`)];
  const { flags } = await serveByGoal({ '<a>': bump('a'), '<b>': bump('b'), ...makers(['c']) });
  const defaults = { [field]: ['test $(grep -c 1 package.json) -lt 2'] };
  const out = await runFleet(w, { defaults, tasks: [...'abc'].map((name) => making(name)) }, [...flags, ...ONCE]);
  expect([out.code, out.merged.leftOut], told(out)).toEqual([1, ['b']]);
});

test('fleet: when the shared time runs out, a task that passed long before is in the patch', async () => {
  const w = world();
  const { flags } = await serveByGoal({ ...makers(['a']), '<b>': [HANG] });
  const out = await runFleet(w, [making('a'), making('b')], [...flags, '--max-time', '10s']);
  expect(out.merged.changed, told(out)).toEqual(['a.txt']);
});

test('fleet: its own command resumes one that was killed while sealing', async () => {
  const w = world();
  const { flags, seen } = await serveByGoal(makers(['a']));
  const { merged } = await runFleet(w, [making('a')], flags);
  for (const name of readdirSync(merged.record).filter((name) => /seal|attest|packet|dsse|intoto/.test(name)))
    rmSync(join(merged.record, name));
  const out = await runFleet(w, [making('a')], flags);
  expect([out.code, seen.length]).toEqual([0, 2]);
});

test.each([
  ['SIGKILL', false],
  ['SIGINT', true],
])('fleet: %s as a repair begins loses nothing (gc and an edit: %s)', async (signal, isTidied) => {
  const w = world();
  let fleet;
  const stop = () => {
    if (!fleet) return edit('uses.txt', 'sum', 'add');
    fleet.kill(signal);
    fleet = undefined;
    return HANG;
  };
  const { flags } = await serveByGoal({
    '<rename>': [bash('mv sum.sh add.sh')],
    '<use>': [write('uses.txt', 'sum.sh')],
    [REPAIR]: [stop],
  });
  const tasks = [
    { name: 'rename', goal: '<rename>', checks: ['test -e add.sh'] },
    { name: 'use', goal: '<use>', checks: ['ls "$(cat uses.txt)"'] },
  ];
  await runFleet(w, tasks, flags, { onStart: (child) => (fleet = child) });
  if (isTidied) w.sh(`find ${w.state}/repos/*/git/objects -exec touch -d 2020-01-01 {} +; echo '# mine' >> test.sh`);
  if (isTidied) await w.assay(['gc']);
  const out = withTasks(await w.assay(['resume', '--json']));
  expect([out.code, out.merged?.changed], told(out)).toEqual([0, ['add.sh', 'sum.sh', 'uses.txt']]);
  const audit = await w.assay(['audit', '--rerun']);
  expect(audit.code, audit.stdout + audit.stderr).toBe(0);
});

test('fleet: one that was paused while tasks ended still exits', async () => {
  const w = world();
  let paused;
  const { flags } = await serveByGoal(makers(['a', 'b']), () => (paused ??= w.assay(['steer', '--pause'])));
  let [child, printed] = [undefined, ''];
  const onStart = (one) => {
    child = one;
    one.stdout.on('data', (text) => (printed += text));
  };
  const going = runFleet(w, [making('a'), making('b')], flags, { onStart });
  await sleep(8000);
  expect((await paused).code, (await paused).stderr).toBe(0);
  await w.assay(['steer', '--continue']);
  const out = await Promise.race([going, sleep(12_000)]);
  child.kill('SIGKILL');
  expect([printed.includes('"verified"'), out?.code]).toEqual([true, 0]);
});

test.each([
  ['check', { checks: ['sleep 5; test -s a.txt'] }],
  ['setup', { setup: ['sleep 5'] }],
  ['afterEdit', { afterEdit: ['sleep 5'] }],
])('watchdog: a slow %s is not silence', async (_, more) => {
  const { flags } = await serveByGoal(makers(['a']));
  const out = await runFleet(world(), [making('a', { silence: '3s', ...more })], flags);
  expect(out.code, told(out)).toBe(0);
});

test('watchdog: a model that is streaming a long tool call is not silent', async () => {
  const server = createServer(async (request, response) => {
    const { messages } = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
    if (!messages) return response.writeHead(404).end('{}');
    const send = (...args) => response.write(`data: ${JSON.stringify(chunk(...args))}\n\n`);
    const part = (fn, more) => send({ tool_calls: [{ index: 0, ...more, function: fn }] });
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (messages.some(({ role }) => role === 'tool')) send({ content: 'Done.' }, 'stop');
    else {
      part({ name: 'write', arguments: '{"path":"a.txt","content":"' }, { id: 'c', type: 'function' });
      for (let at = 0; at < 30; at++) await sleep(200).then(() => part({ arguments: `${at} ` }));
      part({ arguments: '"}' });
      send({}, 'tool_calls');
    }
    response.end('data: [DONE]\n\n');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const flags = ['-m', 'openai-compatible/test', '--base-url', `http://127.0.0.1:${server.address().port}/v1`];
  const out = await runFleet(world(), [making('a', { silence: '3s' })], flags);
  expect(out.code, told(out)).toBe(0);
});

test('delegate: the parent is told of an ignored file that a writer made and it did not get', async () => {
  const w = world({ ...SUM, '.gitignore': '*.local\n' });
  const { flags, seen } = await serveByGoal({
    '<top>': [delegate({ goal: '<w>', write: true })],
    '<w>': [FIX, write('settings.local', 'x')],
  });
  await run(w, flags, [...CHECK, '--in-place']);
  const note = seen.at(-1).body.messages.at(-1).content;
  expect(w.has('settings.local') || note.includes('settings.local'), note).toBe(true);
});

test('delegate: a secret that a writer puts in a file is never part of a verified patch', async () => {
  const leak = [FIX, bash('echo "$TOKEN" > token.txt')];
  const verdicts = [];
  for (const top of [leak, [delegate({ goal: '<w>', write: true })]]) {
    const w = world();
    const { flags } = await serveByGoal({ '<top>': top, '<w>': leak });
    const terms = w.contract({ checks: ['sh test.sh'], allow: { env: ['TOKEN'] } });
    const { result } = await run(w, flags, [...terms, ...ONCE], { env: { TOKEN: 'made-up-value-123456' } });
    verdicts.push([
      result.verdict,
      result.changed,
      /mask|secret/i.test(readFileSync(join(result.record, 'packet.md'), 'utf8')),
    ]);
  }
  expect(verdicts).toEqual([
    ['needs-review', ['sum.sh', 'token.txt'], true],
    ['failed', [], false],
  ]);
});

const models = (...ids) => ids.flatMap((id) => ['-m', `openai-compatible/${id}`]);

test('best-of: a verified candidate wins though another used up the time', async () => {
  const { url } = await serveByGoal({ right: [FIX], slow: [HANG] });
  const flags = [...models('right', 'slow'), '--base-url', url, '--best-of', '2', '--max-time', '8s'];
  const { result } = await run(world(), flags);
  expect(result.verdict, JSON.stringify(result.children.map(({ verdict }) => verdict))).toBe('verified');
});

test('best-of: its record serves show, export, audit, apply and why', async () => {
  const w = world(ADD);
  const proof = write('test/new.test.js', `${ADD_TEST}${ADDS}\n`);
  const { url } = await serveByGoal({ wrong: [DONE], right: [ADD_FIX, proof] });
  const { result } = await run(
    w,
    [...models('wrong', 'right'), '--base-url', url],
    ['--check', 'node --test', ...ONCE, '--best-of', '2'],
  );
  for (const args of [
    ['show'],
    ['show', '--html', join(w.root, 'page.html')],
    ...['bundle', 'atif', 'otlp', 'swe-bench'].map((format) => [
      'export',
      '--format',
      format,
      '--output',
      join(w.root, format),
    ]),
    ['audit', '--rerun'],
    ['apply'],
    ['why', 'add.js'],
    ['list'],
  ]) {
    const out = await w.assay(args);
    expect.soft(out.code, out.stderr).toBe(0);
  }
  expect((await w.assay(['why', 'add.js'])).stdout).toContain(result.run);
});

test('fleet: tests added to one file, twin patches, and a deletion against an edit all settle', async () => {
  const w = world({ ...NPM, 'old.md': 'old\n' });
  const adding = (name) => [
    write(`${name}.js`, 'exports.n = 1;\n'),
    bash(`echo "test('${name}', () => assert.equal(require('../${name}').n, 1));" >> test/add.test.js`),
  ];
  const { flags } = await serveByGoal({
    '<p>': adding('p'),
    '<q>': adding('q'),
    '<twin>': adding('p'),
    '<rm>': [bash('rm old.md')],
    '<ed>': [bash('echo new >> old.md')],
  });
  const tasks = ['p', 'twin', 'q', 'rm', 'ed'].map((name) => ({ name, goal: `<${name}>`, prove: !/rm|ed/.test(name) }));
  const out = await runFleet(w, tasks, flags);
  expect(out.code, told(out)).toBe(0);
});

test('fleet: after a provider that refused, a resume does the rest', async () => {
  const w = world();
  let isDown = true;
  const { flags } = await serveByGoal({
    ...makers(['a', 'c']),
    '<b>': [() => (isDown ? { status: 401, body: { error: { message: 'No.' } } } : write('b.txt', 'b'))],
  });
  const first = await runFleet(w, [making('a'), making('b'), making('c', { after: ['b'] })], flags);
  isDown = false;
  const out = withTasks(await w.assay(['resume', '--json']));
  expect([first.code, out.code], told(out)).toEqual([1, 0]);
});

test('fleet: what passed is merged when the shared cost is spent', async () => {
  const w = world();
  const dear = (step) => ({ ...step, usage: { input: 1_000_000, cached: 0, output: 0 } });
  const { flags } = await serveByGoal({ ...makers(['b']), '<a>': [write('a.txt', 'a'), dear(DONE)] });
  writeFiles(w.state, { 'config.yaml': { prices: { 'openai-compatible/test': { input: 1, output: 1 } } } });
  const out = await runFleet(w, [making('a'), making('b')], [...flags, '--parallel', '1', '--max-cost', '0.5']);
  expect([out.merged?.changed, out.tasks.b?.verdict], told(out)).toEqual([['a.txt'], 'stopped']);
});

test.each([1, 2])('fleet: a random graph with clashes and kills ends whole: seed %i', async (seed) => {
  const [w, random, names] = [world({ list: 'start\n' }), seeded(seed), [...'abcde']];
  const scripts = {};
  const tasks = names.map((name, at) => {
    const shared = random() < 0.6 ? `grep -qx ${name} list || echo ${name} >> list` : 'true';
    scripts[`<${name}>`] = Array(2).fill(bash(`echo ${name} > ${name}.txt; ${shared}`));
    const checks = [`test -s ${name}.txt${shared === 'true' ? '' : ` && grep -qx ${name} list`}`];
    return making(name, { checks, after: names.slice(0, at).filter(() => random() < 0.3), budget: { attempts: 6 } });
  });
  const { flags } = await serveByGoal(scripts);
  const onStart = (child) => setTimeout(() => child.kill('SIGKILL'), 1200 + random() * 2000);
  let out = await runFleet(w, tasks, flags, { onStart });
  for (let kills = 1; out.code === 'SIGKILL'; kills++) {
    const hasBegun = (await w.assay(['list', '--json'])).stdout.includes('"run"');
    const options = kills < 7 ? { onStart } : {};
    const again = hasBegun ? await w.assay(['resume', '--json'], options) : await runFleet(w, tasks, flags, options);
    out = again.code === 'SIGKILL' ? again : withTasks(again);
  }
  expect(out.code, told(out)).toBe(0);
  const audit = await w.assay(['audit']);
  expect(audit.code, audit.stdout + audit.stderr).toBe(0);
});

test("delegate: a hook that blocks a command also blocks it as a writer's check", async () => {
  const w = world({ ...SUM, 'guard.sh': 'grep -q forbidden && exit 2; exit 0\n' });
  const { flags, seen } = await serveByGoal({
    '<top>': [bash('echo forbidden'), delegate({ goal: '<w>', write: true, checks: ['echo forbidden'] })],
    '<w>': [FIX],
  });
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ command: 'sh guard.sh' }] }] };
  await run(w, flags, [...ONCE, ...w.contract({ checks: ['sh test.sh'], hooks })]);
  expect(seen.at(-1).text).toContain('A hook blocked');
  expect(seen.at(-1).text).not.toContain('echo forbidden: passed');
});

test("best-of: its trajectory holds the chosen candidate's conversation", async () => {
  const w = world();
  const { flags } = await serveByGoal({ '<top>': [FIX] });
  await run(w, flags, [...CHECK, '--best-of', '2']);
  const { stdout } = await w.assay(['export', '--format', 'atif']);
  expect(JSON.parse(stdout).steps).not.toEqual([]);
});

test('watchdog: a slow check is not silence when its baseline was kept from an earlier run', async () => {
  const w = world();
  const terms = w.contract({ checks: ['sleep 5; sh test.sh'], silence: '3s' });
  const { flags } = await serveByGoal({ '<top>': [FIX] });
  await run(w, flags, terms);
  const { result } = await run(w, flags, [...terms, '--best-of', '2']);
  expect(result.verdict, result.reasons[0]?.message).toBe('verified');
});

test("fleet: a task's new test that another patch turns into a skip stops the merge", async () => {
  const w = world({ ...NPM, 'flags.json': { doubling: true } });
  const body = "test('doubles', { skip: !require('../flags.json').doubling }, () => assert.equal(it.double(2), 4));";
  const { flags } = await serveByGoal({
    '<double>': [DOUBLE[0], write('test/double.test.js', testOf('double', body))],
    '<fix>': [ADD_FIX, bash(`echo "${ADDS}" >> test/add.test.js; echo '{}' > flags.json`)],
  });
  const tasks = ['double', 'fix'].map((name) => ({ name, goal: `<${name}>` }));
  const out = await runFleet(w, tasks, [...flags, ...ONCE]);
  expect(out.code, told(out) + out.merged.proof).toBe(1);
});
