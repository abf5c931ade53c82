// `assay export` as ATIF, OTLP and SWE-bench predictions.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, CHECK, call, FIX, lacks, ONCE, SUM, which, world, writeFiles } from '../support/world.js';

const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
const HOSTILE = '\x1b[2J ##[error]x\n::error::y \ud800 \\ud800';
const together = (...steps) => ({ calls: steps.flatMap(({ calls }) => calls) });
const BUSY = { status: 429, headers: { 'retry-after': '0' }, body: { error: { message: 'Slow down.' } } };

const exported = async (w, format, ...args) =>
  JSON.parse((await w.assay(['export', '--format', format, ...args])).stdout);
const spansOf = async (w) =>
  (await exported(w, 'otlp')).resourceSpans[0].scopeSpans[0].spans.map((span) => ({
    ...span,
    ...Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
  }));
const latestFolder = async (w) => JSON.parse((await w.assay(['list', '--json'])).stdout)[0].record;

/** Each leaves a record of its kind as the latest. */
const RECORDS = {
  busy(w) {
    w.write({ 'logo.png': PNG });
    const first = together(call('read', { path: 'logo.png' }), call('read', { path: 'missing' }), FIX);
    const usage = { input: 100, cached: 40, output: 10 };
    return w.run([BUSY, { ...first, text: HOSTILE, usage }, bash(String.raw`printf '\0\377' > data.bin`)]);
  },
  async killed(w) {
    let child;
    const onStart = (started) => {
      child = started;
      child.stderr.on('data', (text) => text.includes('bash sleep') && child.kill('SIGKILL'));
    };
    await w.run([bash('sleep 60'), FIX], CHECK, { onStart });
  },
  resumed: (w) => w.resume(['--message', 'Carry on.']),
  ask(w) {
    writeFiles(w.root, { 'replies.yaml': '- text: See sum.sh:1.\n' });
    return w.assay(['ask', 'Where?', '-m', `scripted/${w.root}/replies.yaml`]);
  },
  verify(w) {
    w.write({ 'sum.sh': 'echo 5\n' });
    return w.verify();
  },
};

test('a run with a fault, parallel calls, an image, a binary file and no price', async () => {
  const w = world();
  const { result } = await RECORDS.busy(w);
  const { steps, final_metrics, agent, extra } = await exported(w, 'atif');
  expect(steps.map(({ source }) => source)).toEqual(['system', 'user', 'agent', 'agent', 'agent']);
  expect([agent.model_name, agent.tool_definitions[0].type, extra.result]).toEqual([
    'openai-compatible/test',
    'function',
    result,
  ]);
  const { tool_calls, observation, metrics } = steps[2];
  expect(observation.results.map((one) => [one.source_call_id, one.extra.is_error])).toEqual(
    tool_calls.map((one, at) => [one.tool_call_id, at === 1]),
  );
  expect(readFileSync(observation.results[0].content[1].source.path)).toEqual(PNG);
  expect(metrics).toMatchObject({ prompt_tokens: 140, cached_tokens: 40, completion_tokens: 10 });
  expect([metrics.cost_usd, final_metrics.total_cost_usd, final_metrics.total_prompt_tokens]).toEqual([
    undefined,
    undefined,
    340,
  ]);

  const { stdout } = await w.assay(['export', '--format', 'atif']);
  for (const command of ['\x1b', '##[', '\n::']) expect(stdout).not.toContain(command);
  expect(steps[2].message).toBe(HOSTILE.toWellFormed());

  const [root, ...spans] = await spansOf(w);
  expect(root).toMatchObject({
    name: 'invoke_agent assay',
    'assay.verdict': 'verified',
    'gen_ai.usage.input_tokens': '340',
  });
  expect(spans.filter(({ name }) => name !== 'check').map((span) => [span.name, span['error.type']])).toEqual([
    ['chat test', 'busy'],
    ['chat test', undefined],
    ['execute_tool read', undefined],
    ['execute_tool read', 'tool_error'],
    ['execute_tool edit', undefined],
    ['chat test', undefined],
    ['execute_tool bash', undefined],
    ['chat test', undefined],
  ]);
  expect(spans).toContainEqual(expect.objectContaining({ 'assay.check.tree': 'final', 'assay.check.passed': true }));
  expect(new Set(spans.map(({ parentSpanId }) => parentSpanId))).toEqual(new Set([root.spanId]));
  expect(JSON.stringify([root, spans])).not.toMatch(/cost|Fix it|logo/);

  const told = await w.assay(['export', '--format', 'swe-bench']);
  expect([told.stdout.split('\n').length, told.stderr]).toEqual([
    2,
    expect.stringMatching(/instance is project.*--instance/),
  ]);
  const { model_patch, ...named } = await exported(w, 'swe-bench', '--instance', 'sum__sum-1');
  expect(named).toEqual({ instance_id: 'sum__sum-1', model_name_or_path: 'assay/openai-compatible/test' });
  execFileSync('git', ['apply'], { cwd: w.repo, env: w.env, input: model_patch });
  expect([w.sh('sh test.sh'), w.read('data.bin', 'hex')]).toEqual(['', '00ff']);
});

test('a cost is given where it is known, and a total only where every request has one', async () => {
  const w = world();
  writeFiles(w.state, { 'config.yaml': { prices: { 'openai-compatible/test': { input: 1000, output: 0 } } } });
  await w.run([FIX]);
  expect((await exported(w, 'atif')).final_metrics.total_cost_usd).toBe(0.2);
  await w.run(
    [FIX, { text: 'Done.' }, { text: '{"doubts": []}' }],
    [...CHECK, '--review-model', 'openai-compatible/unpriced'],
  );
  const spans = (await spansOf(w)).filter((span) => span['gen_ai.request.model']);
  expect(spans.map((span) => [span['assay.role'], span['assay.usage.cost_usd']])).toEqual([
    [undefined, undefined],
    ['work', 0.1],
    ['work', 0.1],
    ['review', undefined],
  ]);
});

test('a killed run has a trace and no prediction; resumed, it has both', async () => {
  const w = world();
  await RECORDS.killed(w);
  const ledger = join(await latestFolder(w), 'ledger.jsonl');
  const last = JSON.parse(readFileSync(ledger, 'utf8').trim().split('\n').at(-1));
  const size = readFileSync(ledger).length;
  appendFileSync(ledger, `${JSON.stringify({ seq: last.seq + 1, time: last.time, type: 'from-a-later-release' })}\n`);
  const cut = await exported(w, 'atif');
  expect([cut.extra.result, cut.steps.at(-1).tool_calls.length, cut.steps.at(-1).observation]).toEqual([
    null,
    1,
    undefined,
  ]);
  const interrupted = { name: 'execute_tool bash', 'error.type': 'interrupted', status: { code: 2 } };
  const spans = await spansOf(w);
  expect([spans[0]['error.type'], spans.find(({ name }) => name === interrupted.name)]).toMatchObject([
    'unfinished',
    interrupted,
  ]);
  expect(await w.assay(['export', '--format', 'swe-bench'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('assay resume'),
  });

  w.sh(`truncate --size ${size} ${ledger}`);
  await RECORDS.resumed(w);
  const { steps } = await exported(w, 'atif');
  expect(steps[2].observation.results[0].content).toContain('effect is unknown');
  expect(steps.filter(({ source }) => source === 'user').at(-1).message).toContain('Carry on.');
  expect((await spansOf(w)).find(({ name }) => name === interrupted.name)).toMatchObject(interrupted);
});

test('`verify` has no agent, and `ask` has no patch', async () => {
  const w = world();
  await RECORDS.ask(w);
  expect((await exported(w, 'atif')).steps.at(-1).message).toBe('See sum.sh:1.');
  expect((await exported(w, 'swe-bench')).model_patch).toBe('');
  await RECORDS.verify(w);
  expect(await exported(w, 'atif')).toMatchObject({
    steps: [{ source: 'system' }],
    extra: { result: { verdict: 'failed' } },
  });
  const spans = await spansOf(w);
  expect(spans[0]).toMatchObject({ name: 'verify', 'error.type': 'failed' });
  expect(JSON.stringify(spans)).not.toContain('gen_ai');
});

test('what cannot be exported faithfully is refused, and a closed pipe is no fault', async () => {
  const w = world({ ...SUM, 'old.txt': Buffer.from('café\n', 'latin1') });
  const { result } = await w.run(
    [{ ...bash('echo more >> old.txt'), text: 'long '.repeat(50_000) }],
    [...CHECK, ...ONCE],
  );
  const refusal = async (...args) => {
    const { code, stdout, stderr } = await w.assay(['export', ...args]);
    return `${code} ${stdout}${stderr}`;
  };
  expect(await refusal('--format', 'swe-bench')).toMatch(/^1 assay: .*UTF-8.*old\.txt/);
  expect(await refusal('--format', 'otel')).toMatch(/^2 .*atif, otlp/);
  expect(await refusal('--format', 'atif', '--instance', 'x')).toMatch(/^2 .*swe-bench/);
  expect(await refusal('--format', 'atif', '-o', 'no/folder')).toMatch(/^2 .*Cannot write/);
  for (const format of ['atif', 'bundle'])
    expect(w.sh(`set -o pipefail; { node ${w.binary} export --format ${format} | true; } 2>&1`)).toBe('');
  rmSync(join(result.record, 'seal.json'));
  expect(await refusal('--format', 'otlp')).toMatch(/^1 .*seal/);
});

test.skipIf(lacks('command -v harbor'))("each kind of record passes each format's own reader", async () => {
  const w = world();
  const folder = join(w.root, 'exports');
  mkdirSync(folder);
  for (const [kind, make] of Object.entries(RECORDS)) {
    await make(w);
    for (const name of ['atif.json', 'otlp.json', 'swe-bench.jsonl'])
      await w.assay(['export', '--format', name.split('.')[0], '-o', join(folder, `${kind}.${name}`)]);
  }
  const read = w.sh(
    `${dirname(which('harbor'))}/python ${join(import.meta.dirname, '../support/readers.py')} ${folder}`,
  );
  expect(read.trim().split('\n')).toEqual(readdirSync(folder).sort());
  expect(readdirSync(folder)).toHaveLength(14);
});
