import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { making, runFleet, serveByGoal } from '../support/fleet.js';
import { bash, CHECK, call, DONE, FIX, SUM, world, write } from '../support/world.js';

const [TOKEN, OTHER, PASSWORD] = ['k7Qm2vX9pL4sT8wZ1nB6', 'z3Hd8fR5cY2jW7uE4aN9', 'hunter2-and-more'];
const ENV = { API_TOKEN: TOKEN, DATABASE_URL: `postgres://app:${PASSWORD}@localhost/db`, SORT_KEY: 'created_at' };
/** It names no credential, and passes only with the real ones. */
const HAS_THEM = 'echo "$API_TOKEN $DATABASE_URL"; test $(printf %s "$API_TOKEN$DATABASE_URL" | wc -c) = 64';
const LENGTH = 'printf %s "$API_TOKEN" | wc -c';
const filesWith = (folder, ...values) =>
  spawnSync('grep', ['-rlF', ...values.flatMap((value) => ['-e', value]), folder], { encoding: 'utf8' }).stdout;

test("the checks get a contract's credentials, and no prompt, record or export has them", async () => {
  const w = world();
  const checks = [
    'sh test.sh',
    HAS_THEM,
    `DEPLOY_TOKEN=${OTHER} sh -c 'echo $DEPLOY_TOKEN; test \${#DEPLOY_TOKEN} = 20'`,
  ];
  const contract = w.contract({ env: ENV, checks });
  const out = await w.run([bash('env'), FIX], contract);
  expect(out.result.verdict).toBe('verified');
  expect(out.told[0]).toMatch(/API_TOKEN=\[secret API_TOKEN\]/);
  expect(out.told[0]).toContain('SORT_KEY=created_at');
  const commands = [
    ['run', 'g', '--dry-run', ...contract],
    ['show', '--html', '-'],
    ['export', '--format', 'atif'],
    ['resume'],
    ['audit', '--rerun'],
  ];
  const printed = [out.stdout, out.stderr, ...out.requests.map(({ raw }) => raw)];
  for (const command of commands) {
    const { code, stdout, stderr } = await w.assay(command);
    expect(code, stdout + stderr).toBe(0);
    printed.push(stdout, stderr);
  }
  expect(printed.join()).not.toMatch(new RegExp(`${TOKEN}|${OTHER}|${PASSWORD}`));
  expect(printed.join()).toContain('is over');
  expect(filesWith(w.state, TOKEN, OTHER, PASSWORD)).toBe('');
});

test('a resume and a rerun read them from the contract again, or say how to give them', async () => {
  const w = world();
  const contract = w.contract({ env: { API_TOKEN: TOKEN }, checks: ['sh test.sh', `test $(${LENGTH}) = 20`] });
  await w.run([bash('true'), bash(LENGTH), FIX], [...contract, '--max-turns', '1']);
  expect((await w.resume(['--max-turns', '2'])).told[1]).toContain('20');

  rmSync(contract[1]);
  expect(await w.resume(['--max-turns', '9'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/API_TOKEN.*--allow-env/),
  });
  const [granted, env] = [['--allow-env', 'API_TOKEN'], { API_TOKEN: TOKEN }];
  expect((await w.resume(['--max-turns', '9', ...granted], { env })).code).toBe(0);
  expect(await w.assay(['audit', '--rerun'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--allow-env API_TOKEN'),
  });
  expect((await w.assay(['audit', '--rerun', ...granted], { env })).code).toBe(0);
  expect(filesWith(w.state, TOKEN)).toBe('');
});

test("a child's checks get them too", async () => {
  const w = world(SUM);
  const delegate = call('use', { name: 'delegate', arguments: { goal: 'Fix it.', write: true } });
  const { result } = await w.run([delegate, FIX, DONE], w.contract({ env: ENV, checks: [`sh test.sh; ${HAS_THEM}`] }));
  expect([result.verdict, filesWith(w.state, TOKEN, PASSWORD)]).toEqual(['verified', '']);
});

test("each of a fleet's tasks gets its own, through a resume", async () => {
  const w = world();
  const task = (name, value) =>
    making(name, {
      env: { API_TOKEN: value },
      checks: [`test -s ${name}.txt && test "\${API_TOKEN:0:2}" = ${value.slice(0, 2)}`],
    });
  const { flags } = await serveByGoal({ '<a>': [write('a.txt', 'a')], '<b>': [write('b.txt', 'b')] });
  await runFleet(w, [task('a', TOKEN), task('b', OTHER)], [...flags, '--max-turns', '1']);
  const { code, stdout, stderr } = await w.assay(['resume', '--max-turns', '9']);
  expect(code, stdout + stderr).toBe(0);
  expect(filesWith(join(w.state, 'repos'), TOKEN, OTHER)).toBe('');
});

test("a password in a command's address is masked, and the command still gets it", async () => {
  const w = world();
  const check = `test "$(printf %s db://app:${PASSWORD}@host | wc -c)" -eq ${PASSWORD.length + 14}`;
  const { code, requests } = await w.run([FIX], [...CHECK, '--check', check]);
  expect([code, filesWith(w.state, PASSWORD), JSON.stringify(requests).includes(PASSWORD)]).toEqual([0, '', false]);
});
