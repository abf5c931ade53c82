import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { making, runFleet, serveByGoal } from '../support/fleet.js';
import { serve } from '../support/server.js';
import { session, terminal } from '../support/terminal.js';
import { bash, CHECK, call, DONE, FIX, lacks, SUM, world, writeFiles } from '../support/world.js';

const SHOW = bash('echo has:$CONFIGURED$FLAGGED$ASKED.');
const VARIABLES = { CONFIGURED: 'Config', FLAGGED: 'Flag', ASKED: 'Asked' };
const hookThatMakes = (file) => ({ PreToolUse: [{ hooks: [{ command: `touch ${file}` }] }] });
const lastTold = ({ body }) => body.messages.findLast(({ role }) => role === 'tool').content;

function withPowers() {
  const w = world();
  Object.assign(w.env, VARIABLES);
  const mark = join(w.root, 'hook-ran');
  return { w, mark, powers: { allow: { env: ['CONFIGURED'] }, hooks: hookThatMakes(mark) } };
}

const WAYS = {
  'taken out of the config': (w, powers) => {
    writeFiles(w.state, { 'config.yaml': powers });
    return () => rmSync(join(w.state, 'config.yaml'));
  },
  'of a project that is no longer trusted': async (w, powers) => {
    w.write({ '.assay/config.yaml': powers });
    await w.assay(['trust', '--yes']);
    return () => w.assay(['trust', '--revoke']);
  },
};

test.each(Object.keys(WAYS))("a grant, a hook and a server %s stay gone, and the run's own stay", async (way) => {
  const { w, mark, powers } = withPowers();
  const ownMark = join(w.root, 'own-hook-ran');
  const mcpServers = { notes: { command: 'sh', args: ['-c', 'exit 1'] } };
  const revoke = await WAYS[way](w, { ...powers, mcpServers });
  const own = [...w.contract({ hooks: hookThatMakes(ownMark) }), '--allow-env', 'FLAGGED'];
  const useServer = call('use', { name: 'notes' });
  const { told } = await w.run([SHOW, useServer, SHOW, useServer, FIX], [...CHECK, ...own, '--max-turns', '2']);
  expect([told[0], existsSync(mark)]).toEqual([expect.stringContaining('has:ConfigFlag.'), true]);

  for (const file of [mark, ownMark]) rmSync(file);
  await revoke();
  const after = await w.resume(['--max-turns', '9']);
  expect(after.told[2]).toContain('has:Flag.');
  expect([after.code, existsSync(mark), existsSync(ownMark)]).toEqual([0, false, true]);
  expect([told[1], after.told[3]].map((text) => text.includes('There is nothing named'))).toEqual([false, true]);
  expect(after.stderr).toMatch(/it will not read the variable CONFIGURED.*run the hook/);
});

test('a contract that is given again replaces the grants that it gave', async () => {
  const { w, powers } = withPowers();
  await w.run([SHOW, SHOW], [...CHECK, ...w.contract(powers), '--max-turns', '1']);
  expect((await w.resume([...w.contract({}), '--max-turns', '2'])).told[1]).toContain('has:.');
});

test('a record of 0.1.0, which names no sources, keeps only what the config or the flags give today', async () => {
  const { w, mark, powers } = withPowers();
  writeFiles(w.state, { 'config.yaml': { ...powers, allow: { env: ['CONFIGURED', 'ASKED'] } } });
  let child;
  const kill = () => child.kill('SIGKILL') && { reset: true };
  await w.run([kill, SHOW, SHOW, FIX], [...CHECK, '--allow-env', 'FLAGGED'], { onStart: (one) => (child = one) });
  const ledger = w.sh(`ls ${w.state}/repos/*/runs/*/ledger.jsonl`).trim();
  const { given: _, ...started } = JSON.parse(readFileSync(ledger, 'utf8').split('\n')[0]);
  writeFileSync(ledger, `${JSON.stringify(started)}\n`);

  writeFiles(w.state, { 'config.yaml': { allow: { env: ['ASKED'] } } });
  const { told, stderr } = await w.resume(['--max-turns', '1']);
  expect([told[0], existsSync(mark)]).toEqual([expect.stringContaining('has:Asked.'), false]);
  expect(stderr).toContain('resume with --allow-env CONFIGURED --allow-env FLAGGED --contract FILE.');
  const again = await w.resume(['--max-turns', '9', '--allow-env', 'FLAGGED']);
  expect([again.code, again.told[1]]).toEqual([0, expect.stringContaining('has:FlagAsked.')]);
  expect((await w.assay(['audit'])).code).toBe(0);
});

test('a resume does not send to the address of a project that is no longer trusted', async () => {
  const { url, requests } = await serve([SHOW]);
  const w = world({ ...SUM, '.assay/config.yaml': { baseUrl: url, models: { work: 'openai-compatible/test' } } });
  await w.assay(['trust', '--yes']);
  await w.assay(['run', 'Fix it.', ...CHECK, '--max-turns', '1']);
  await w.assay(['trust', '--revoke']);
  const { code, stderr } = await w.resume(['--max-turns', '9']);
  expect([code, requests.length, stderr]).toEqual([2, 1, expect.stringContaining('--base-url')]);
});

test("nor do they come back to a fleet's tasks", async () => {
  const { w, mark, powers } = withPowers();
  const revoke = WAYS['taken out of the config'](w, powers);
  const { flags, seen } = await serveByGoal({ '<a>': [SHOW, SHOW, SHOW, bash('echo a > a.txt')] });
  await runFleet(w, [making('a', { allow: { env: ['FLAGGED'] } })], [...flags, '--max-turns', '1']);
  rmSync(mark);
  revoke();
  const { code } = await w.assay(['resume', '--max-turns', '9']);
  expect([code, lastTold(seen[2]), existsSync(mark)]).toEqual([0, expect.stringContaining('has:Flag.'), false]);
});

test.skipIf(lacks('tmux -V'))(
  'a session loses a grant for the project that is revoked, and keeps its own',
  async () => {
    const { w } = withPowers();
    const ask = (name) => call('use', { name: 'request_access', arguments: { env: [name], reason: name } });
    const first = await session(w, [ask('CONFIGURED'), ask('ASKED'), SHOW, DONE, SHOW, { text: 'Looked.' }]);
    await first.say('Go', 'Allow it?');
    await sleep(500);
    await first.say('3', /own words: ASKED[\s\S]*Allow it\?/);
    await sleep(500);
    await first.say('2', 'Done.');
    await first.leave();
    expect(lastTold(first.requests[3])).toContain('has:ConfigAsked.');

    await w.assay(['trust', '--revoke']);
    const second = terminal(w, ['resume']);
    await second.sees('Resumed');
    await second.say('Again', 'Looked.');
    expect(lastTold(first.requests[5])).toContain('has:Asked.');
  },
);
