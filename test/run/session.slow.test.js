// What holds of a session whatever its surface. These drive it as an editor does.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { editor } from '../support/editor.js';
import { seeded } from '../support/seeded.js';
import { chunk, serve } from '../support/server.js';
import {
  ADD,
  ADD_FIX,
  bash,
  CHECK,
  call,
  DONE,
  edit,
  FIX,
  NODE,
  ONCE,
  SUM,
  world,
  write,
  writeFiles,
} from '../support/world.js';

const HANG = { events: [chunk({ content: 'Hm' })], end: 'hang' };
const within = (ms, promise) => Promise.race([promise, sleep(ms, 'UNANSWERED')]);
const until = (test) => expect.poll(test, { timeout: 15_000 }).toBe(true);

const sealed = async (w) => {
  const { stdout, stderr } = await w.assay(['show', '--json']);
  return stdout ? JSON.parse(stdout) : { stderr };
};
const eventsOf = ({ record }) =>
  readFileSync(join(record, 'ledger.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const BREAK = 'echo "echo 0" > sum.sh';

test('a kill during a command: not sealed verified', async () => {
  const w = world();
  const { url } = await serve([FIX, DONE, bash(`${BREAK}; sleep 20`)]);
  const e = await editor(w, url);
  expect(await e.verdict('Fix')).toBe('verified');
  e.prompt('More').catch(() => {});
  await until(() => w.read('sum.sh') === 'echo 0\n');
  await e.kill();
  const again = await editor(w, url, CHECK, { id: e.id });
  await sleep(500);
  await again.close();
  expect((await sealed(w)).verdict).not.toBe('verified');
});

test('Esc during a PostToolUse hook: not sealed verified, and undo covers it', async () => {
  const w = world();
  const hooks = { PostToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'sleep 5' }] }] };
  const args = [...CHECK, ...w.contract({ hooks })];
  const { url } = await serve([FIX, DONE, bash(BREAK)]);
  const e = await editor(w, url, args);
  expect(await e.verdict('Fix')).toBe('verified');
  const going = e.prompt('More');
  await until(() => w.read('sum.sh') === 'echo 0\n');
  await sleep(700);
  await e.cancel();
  await going;
  await e.shut();
  expect.soft((await sealed(w)).verdict).not.toBe('verified');
  await e.prompt('/undo');
  expect(w.read('sum.sh')).toContain('$1 + $2');
});

test("the agent's background process breaks a file: not sealed verified", async () => {
  const w = world();
  const slow = () => until(() => w.read('sum.sh') === 'echo 0\n').then(() => DONE);
  const { url } = await serve([FIX, DONE, bash(`sleep 1; ${BREAK}`, { background: true }), slow]);
  const e = await editor(w, url);
  expect(await e.verdict('Fix')).toBe('verified');
  await e.prompt('More');
  await e.close();
  expect((await sealed(w)).verdict).not.toBe('verified');
});

test.each([
  ['a new check', [...CHECK, '--check', 'false']],
  ['a reviewer', [...CHECK, '--review-model', 'openai-compatible/reviewer']],
])('undo does not bring back a verdict from before %s was asked for', async (_, args) => {
  const w = world();
  const { url } = await serve([FIX, DONE, { text: 'An answer.' }]);
  const e = await editor(w, url);
  expect(await e.verdict('Fix')).toBe('verified');
  await e.prompt('Why?');
  await e.close();
  const again = await editor(w, url, args, { id: e.id });
  await again.prompt('/undo');
  await again.close();
  const { verdict, checks, harness } = await sealed(w);
  expect(
    verdict,
    JSON.stringify([
      eventsOf(await sealed(w)).findLast(({ type }) => type === 'resumed').settings.contract.checks,
      checks,
      harness.models,
      (await w.assay(['audit'])).stdout,
    ]),
  ).not.toBe('verified');
});

test('a review that failed in a headless resume is not skipped by opening and leaving', async () => {
  const w = world();
  const args = [...CHECK, '--review-model', 'openai-compatible/reviewer'];
  const steps = [{ text: 'Hello.' }, FIX, DONE];
  const { url } = await serve((body) =>
    body.model === 'reviewer' ? { status: 401, body: { error: { message: 'no' } } } : steps.shift(),
  );
  const e = await editor(w, url, args);
  await e.prompt('Hi');
  await e.close();
  expect((await w.resume(['--message', 'Fix it'])).result.verdict).toBe('stopped');
  await (await editor(w, url, args, { id: e.id })).close();
  expect((await sealed(w)).verdict).not.toBe('verified');
});

test("undo keeps the person's ignored file when the agent rewrote .gitignore", async () => {
  const w = world({ ...SUM, '.gitignore': '*.local\n' });
  const { url } = await serve([{ text: 'Hello.' }, write('.gitignore', 'dist\n'), FIX, DONE]);
  const e = await editor(w, url, [...CHECK, ...ONCE]);
  await e.prompt('Hi');
  w.write({ 'notes.local': 'mine' });
  await e.prompt('Tidy');
  await e.prompt('/undo');
  expect(w.has('notes.local'), e.said).toBe(true);
});

test('undo works when the agent ignored a file that the person then edited', async () => {
  const w = world();
  const { url } = await serve([{ text: 'Hello.' }, write('.gitignore', '*.txt\n'), FIX, DONE]);
  const e = await editor(w, url, [...CHECK, ...ONCE]);
  await e.prompt('Hi');
  w.write({ 'notes.txt': 'mine' });
  await e.prompt('Tidy');
  w.write({ 'notes.txt': 'mine, edited' });
  await e.prompt('/undo');
  expect([w.read('sum.sh'), w.read('notes.txt')], e.said).toEqual([SUM['sum.sh'], 'mine, edited']);
});

test('undo works after the agent wrote a secret to a file', async () => {
  const w = world();
  const { url } = await serve([FIX, bash('echo "$TOKEN" > conf'), DONE]);
  const e = await editor(w, url, [...CHECK, ...ONCE, '--allow-env', 'TOKEN'], {
    env: { TOKEN: 'made-up-s3cret-value' },
  });
  await e.prompt('Fix');
  await e.prompt('/undo');
  expect([w.read('sum.sh'), w.has('conf')], e.said).toEqual([SUM['sum.sh'], false]);
});

test("undo does not put a mask in the person's file", async () => {
  const w = world();
  const { url } = await serve([{ text: 'Hello.' }, bash('rm conf'), DONE]);
  const e = await editor(w, url, [...CHECK, ...ONCE, '--allow-env', 'TOKEN'], {
    env: { TOKEN: 'made-up-s3cret-value' },
  });
  await e.prompt('Hi');
  w.write({ conf: 'key=made-up-s3cret-value\n' });
  await e.prompt('Tidy');
  await e.prompt('/undo');
  expect(w.read('conf')).toBe('key=made-up-s3cret-value\n');
});

const PLAN = call('plan', { steps: [{ step: 'Do it', check: 'false' }] });
test('a rollback keeps what the person edited while the model thought', async () => {
  const lines = Array.from({ length: 20 }, (_, at) => `line ${at}\n`).join('');
  const w = world({ ...SUM, 'a.txt': lines });
  const mine = () => w.write({ 'a.txt': `${w.read('a.txt')}MINE\n` }) ?? DONE;
  const { url } = await serve([PLAN, edit('a.txt', 'line 0', 'agent'), mine]);
  const e = await editor(w, url, [...CHECK, ...ONCE]);
  await e.prompt('/plan Do it');
  expect(w.read('a.txt'), e.said).toBe(`${lines}MINE\n`);
});

test("a rollback does not put a mask in the person's untouched file", async () => {
  const w = world();
  const mine = () => w.write({ conf: 'key=made-up-s3cret-value\n' }) ?? DONE;
  const { url } = await serve([PLAN, write('a.txt', 'agent'), mine]);
  const e = await editor(w, url, [...CHECK, ...ONCE, '--allow-env', 'TOKEN'], {
    env: { TOKEN: 'made-up-s3cret-value' },
  });
  await e.prompt('/plan Do it');
  expect([w.has('a.txt'), w.read('conf')]).toEqual([false, 'key=made-up-s3cret-value\n']);
});

test('a session can be sealed again after gc', async () => {
  const w = world(ADD);
  const more = write('test/add.test.js', `${ADD['test/add.test.js']}test('two', () => assert.equal(add(1, 1), 2));\n`);
  const { url } = await serve([{ calls: [...ADD_FIX.calls, ...more.calls] }, DONE]);
  const e = await editor(w, url, NODE);
  expect(await e.verdict('Fix')).toBe('verified');
  await e.close();
  w.sh(`find ${w.state} -path '*/objects/*' -type f -exec touch -d '3 days ago' {} +`);
  expect((await w.assay(['gc'])).code).toBe(0);
  const again = await editor(w, url, NODE, { id: e.id });
  const code = await again.close();
  const audit = await w.assay(['audit']);
  expect(audit.code, JSON.stringify([code, again.stderr, audit])).toBe(0);
  const rerun = await w.assay(['audit', '--rerun']);
  expect(
    [rerun.code, existsSync(join((await sealed(w)).record, 'trees/rest.pack'))],
    JSON.stringify([again.stderr, rerun]),
  ).toEqual([0, true]);
});

test('a cancel answers the prompts, when a second is queued', async () => {
  const w = world();
  const { url, requests } = await serve([HANG, HANG]);
  const e = await editor(w, url);
  const first = e.prompt('One');
  await until(() => requests.length === 1);
  e.prompt('Two').catch(() => {});
  await sleep(200);
  await e.cancel();
  first.catch(() => {});
  expect([await within(4000, first), requests.length]).toMatchObject([{ stopReason: 'cancelled' }, 1]);
});

test('a prompt just after close is not both called cancelled and carried out', async () => {
  const w = world();
  const { url } = await serve([{ text: 'Hello.' }, FIX, DONE]);
  const e = await editor(w, url);
  await e.prompt('Hi');
  const [, response] = await Promise.all([e.shut(), e.prompt('Fix').catch(() => ({ stopReason: 'error' }))]);
  await sleep(2500);
  expect([response.stopReason, w.read('sum.sh')]).not.toEqual(['cancelled', 'echo $(($1 + $2))\n']);
});

test('loading a session does not set the agent to work', async () => {
  const w = world();
  const { url, requests } = await serve([HANG, FIX, DONE]);
  const e = await editor(w, url);
  e.prompt('One').catch(() => {});
  await until(() => requests.length === 1);
  e.prompt('Two').catch(() => {});
  await sleep(200);
  await e.close();
  await editor(w, url, CHECK, { id: e.id });
  await sleep(2500);
  expect(w.read('sum.sh')).toBe(SUM['sum.sh']);
});

test("/check does not hide the person's edits from the model", async () => {
  const w = world();
  const { url, requests } = await serve([]);
  const e = await editor(w, url);
  await e.prompt('Hi');
  w.write({ 'notes.txt': 'mine' });
  await e.prompt('/check');
  await e.prompt('Again');
  expect(JSON.stringify(requests.at(-1).body.messages)).toContain('notes.txt');
});

test("/undo 1 keeps a SessionStart hook's words", async () => {
  const w = world();
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'echo HOUSE-RULE' }] }] };
  const { url, requests } = await serve([]);
  const e = await editor(w, url, [...CHECK, ...w.contract({ hooks })]);
  await e.prompt('Hi');
  expect(requests[0].raw).toContain('HOUSE-RULE');
  await e.prompt('/undo');
  await e.prompt('Again');
  expect(requests[1].raw.includes('HOUSE-RULE')).toBe(true);
});

test('a headless resume after an undo sends a valid request', async () => {
  const w = world();
  const { url, requests } = await serve([HANG]);
  const e = await editor(w, url);
  const going = e.prompt('One');
  await until(() => requests.length === 1);
  await e.cancel();
  await going;
  await e.prompt('/undo');
  await e.close();
  await w.resume(ONCE);
  expect(requests.slice(1).map(({ body }) => body.messages.at(-1).role)).not.toContain('system');
});

test('the sealed summary is not that of a turn that was undone', async () => {
  const w = world();
  const { url } = await serve([FIX, { text: 'Fixed the sum.' }, write('b.txt', 'b'), { text: 'I added b.txt.' }]);
  const e = await editor(w, url);
  await e.prompt('Fix');
  await e.prompt('More');
  await e.prompt('/undo');
  await e.close();
  expect(await sealed(w)).toMatchObject({ verdict: 'verified', summary: 'Fixed the sum.' });
});

test('a failure that was seen is not replaced by an older pass', async () => {
  const w = world();
  const { url } = await serve([FIX, DONE, { text: 'An answer.' }]);
  writeFiles(w.root, { 'data/x': 'good' });
  const e = await editor(w, url, [
    '--check',
    `sh test.sh && grep good ${w.root}/data/x`,
    '--allow-read',
    `${w.root}/data`,
  ]);
  expect(await e.verdict('Fix')).toBe('verified');
  await e.prompt('Why?');
  writeFiles(w.root, { 'data/x': 'bad' });
  expect(await e.verdict('/check')).toBe('failed');
  await e.prompt('/undo');
  await e.close();
  expect((await sealed(w)).verdict).toBe('failed');
});

test.each([1, 2])('random orderings, seed %i', async (seed) => {
  const draw = seeded(seed);
  const random = (n) => Math.floor(draw() * n);
  const w = world();
  const faults = [];
  let n = 0;
  const { url } = await serve(async ({ messages }) => {
    const roles = messages.map(({ role }) => role[0]).join('');
    if (!/^su/.test(roles) || /uu|tu|aa|a$/.test(roles)) faults.push(roles);
    await sleep(random(60));
    return [
      DONE,
      DONE,
      bash(`echo ${++n} >> 'odd näme'; ln -sfn x${n} link`),
      write(`d/f${n % 3}`, 'y'.repeat(3000) + n),
      bash('seq 3000'),
    ][random(5)];
  });
  const e = await editor(w, url, [...CHECK, ...ONCE, '--context-window', '6000']);
  const [open, trail] = [[], []];
  await e.prompt('start');
  for (let at = 0; at < 70; at++) {
    const what = ['m', 'm', 'm', '/check', '/undo', 'cancel', 'cancel', 'settle', 'shut', 'pause'][random(10)];
    trail.push(what);
    if (what === 'cancel') await e.cancel();
    else if (what === 'shut') random(2) || open.push(e.shut());
    else if (what === 'pause')
      random(3) || (await w.assay(['steer', '--pause']).then(() => w.assay(['steer', '--continue'])));
    else if (what === 'settle') expect(await within(15_000, Promise.all(open)), trail.join()).not.toBe('UNANSWERED');
    else
      open.push(
        e
          .prompt(what === 'm' ? `message ${at}` : what)
          .catch(
            (error) =>
              /working|nothing to undo|no turn|session ended/.test(error.message) || faults.push(error.message),
          ),
      );
    await sleep([0, 0, 5, 40, 150][random(5)]);
  }
  expect(await within(15_000, Promise.all(open)), trail.join()).not.toBe('UNANSWERED');
  await e.prompt('last');
  await e.prompt('/undo 1');
  expect(await within(10_000, e.close())).toBe(0);
  expect([faults, w.sh('git status --porcelain'), (await w.assay(['audit'])).code]).toEqual([[], '', 0]);
});

test('a plan-first note does not outlive a fresh context', async () => {
  const w = world();
  const { url, requests } = await serve([call('plan', { steps: [{ step: 'Do it' }] }), FIX, DONE, DONE]);
  const e = await editor(w, url);
  await e.prompt('/plan Fix it');
  await e.prompt('Next');
  expect(JSON.stringify(requests.at(-1).body.messages[1])).not.toContain('no file can be changed');
});

test('a rewind past a summary gives the earlier conversation', async () => {
  const w = world();
  let last;
  let n = 0;
  let isBusy = false;
  const { url } = await serve((body) => {
    last = body;
    return isBusy && body.tools?.length && n++ < 40 ? { text: `t${n} `.repeat(60), ...bash(`seq ${n} 900`) } : DONE;
  });
  const e = await editor(w, url, [...CHECK, '--context-window', '6000']);
  await e.prompt('FIRST');
  isBusy = true;
  await e.prompt('SECOND');
  await e.prompt('THIRD');
  await e.prompt('/undo 3');
  await e.prompt('FOURTH');
  expect(last.messages.map(({ role }) => role[0]).join('')).not.toMatch(/uu|tu|aa|a$/);
  expect(JSON.stringify(last.messages)).not.toContain('THIRD');
  await e.prompt('/undo 2');
  await e.prompt('FIFTH');
  expect(last.messages.map(({ role }) => role[0]).join('')).toBe('suau');
  await e.close();
  expect(eventsOf(await sealed(w)).some(({ type }) => type === 'recapped')).toBe(true);
});

test('undo deletes no ignored file that the agent moved, and takes back a tracked one that it moved and changed', async () => {
  const w = world({ ...SUM, '.gitignore': 'data\n', 'data/results.csv': 'precious' });
  const e = await editor(
    w,
    (await serve([bash('mv data results; mv sum.sh new.sh; echo more >> new.sh; cp -p test.sh copy')])).url,
    [...CHECK, ...ONCE],
  );
  await e.prompt('Tidy');
  await e.prompt('/undo');
  expect([w.read('results/results.csv'), w.sh('git status --porcelain')]).toEqual(['precious', '?? results/\n']);
});
