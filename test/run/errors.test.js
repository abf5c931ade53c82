// An internal error keeps its stack: in the record always, and on stderr with ASSAY_DEBUG=1.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { makers, making, runFleet, serveByGoal } from '../support/fleet.js';
import { BINARY, CHECK, FIX, which, world, writeFiles } from '../support/world.js';

const TOKEN = 'made-up-Zq81xT4kLw09';
const DEBUG = { ASSAY_DEBUG: '1' };
const FRAME = /\n\s+at /;

const errorsIn = (record) =>
  readFileSync(join(record, 'ledger.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === 'errored');

/** A git that fails, with a secret in its complaint, whenever the shell's `condition` holds. */
const breakGit = (w, condition) =>
  w.shim({
    git: `#!/bin/sh\nif ${condition}; then echo "broken by ${TOKEN}" >&2; exit 99; fi\nexec ${which('git')} "$@"\n`,
  });
const LISTS_CHANGES = 'case "$*" in *--numstat*) true;; *) false;; esac';
const MAKES_PATCH = 'case "$*" in *--binary*) true;; *) false;; esac';

test.each([
  ['with', DEBUG, true],
  ['without', {}, false],
])('a step that throws, %s ASSAY_DEBUG', async (_, debug, isPrinted) => {
  const w = world();
  breakGit(w, `${LISTS_CHANGES} && mkdir ${w.root}/once 2>/dev/null`);
  const run = await w.run([FIX], [...CHECK, '--allow-env', 'API_TOKEN'], { env: { API_TOKEN: TOKEN, ...debug } });
  expect([run.code, run.codes]).toEqual([5, ['interrupted']]);
  const [error] = errorsIn(run.result.record);
  expect(error).toMatchObject({ where: 'step', stack: expect.stringMatching(FRAME) });
  expect(error.stack).toContain('broken by [secret API_TOKEN]');
  expect(run.stderr.includes(error.stack)).toBe(isPrinted);
  expect(run.stderr + run.file('ledger.jsonl')).not.toContain(TOKEN);
});

test('an error that reaches the top has its cause, with secrets masked', async () => {
  const w = world();
  breakGit(w, MAKES_PATCH);
  const { flags } = await serveByGoal({ Fix: [FIX] });
  const args = ['run', 'Fix it.', ...flags, ...CHECK, '--allow-env', 'API_TOKEN'];
  const { code, stderr } = await w.assay(args, { env: { API_TOKEN: TOKEN, ...DEBUG } });
  expect(code).toBe(5);
  expect(stderr).toMatch(/could not be finished[\s\S]*\nCaused by: .*broken by \[secret API_TOKEN\]\n\s+at /);
  expect(stderr).not.toContain(TOKEN);
});

test('a mistake in the flags has a stack only with ASSAY_DEBUG', async () => {
  const w = world();
  const stderrWith = async (env) => (await w.assay(['run', '--no-such-flag'], { env })).stderr;
  expect(await stderrWith(DEBUG)).toMatch(FRAME);
  expect(await stderrWith({ ASSAY_DEBUG: '0' })).not.toMatch(FRAME);
});

test("a tool's bug is kept, and a failure that it means is not", () => {
  const w = world();
  writeFiles(w.root, {
    'main.mjs': `import { run } from '${pathToFileURL(join(BINARY, '../index.js'))}';
      const tool = (name, run) => ({ name, description: '', parameters: { type: 'object' }, run });
      const tools = [tool('buggy', (args) => args.no.such), tool('refusing', () => { throw new Error('no'); })];
      const replies = [{ calls: tools.map(({ name }) => ({ name, arguments: {} })) }, ${JSON.stringify(FIX)}, {}];
      const work = await run({ goal: 'g', checks: ['sh test.sh'], tools, model: { name: 'm', request: () => replies.shift() } });
      console.log(JSON.stringify(await work.done));`,
  });
  const { verdict, record } = JSON.parse(w.sh(`node ${w.root}/main.mjs`));
  expect(verdict).toBe('verified');
  expect(errorsIn(record)).toMatchObject([
    { where: 'tool', stack: expect.stringMatching(/^TypeError[\s\S]*main\.mjs/) },
  ]);
});

test("a child that cannot start, and a fleet's coordinator that throws", async () => {
  const w = world();
  const isMerging = `grep -rqs --include=ledger.jsonl '"kind":"merge"' ${w.state}`;
  breakGit(w, `${LISTS_CHANGES} && ${isMerging} && mkdir ${w.root}/once 2>/dev/null`);
  const { flags } = await serveByGoal(makers(['a', 'b']));
  const tasks = [making('a', { setup: ['exit 1'] }), making('b')];
  const { merged } = await runFleet(w, { parallel: 1, tasks }, flags);
  expect(errorsIn(merged.record)).toMatchObject([
    { where: 'child', stack: expect.stringMatching(FRAME) },
    { where: 'coordinator', stack: expect.stringMatching(FRAME) },
  ]);
});
