// The Harbor adapter and SWE-bench instances, against those projects' own packages. No container engine is used.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { trial } from '../support/harbor.js';
import { serve } from '../support/server.js';
import { ODD_TESTS, project, scriptFor } from '../support/swe-bench.js';
import { bash, call, DONE, FIX, fingerprint, lacks, SUM, which, world, write, writeFiles } from '../support/world.js';

const python = (w, ...args) =>
  execFileSync(join(dirname(which('harbor')), 'python'), args, {
    env: { ...w.env, PYTHONDONTWRITEBYTECODE: '1', LITELLM_LOCAL_MODEL_COST_MAP: 'True' },
    cwd: w.root,
    encoding: 'utf8',
    stdio: 'pipe',
  });

describe.skipIf(lacks('command -v harbor'))('Harbor', { timeout: 240_000 }, () => {
  test('a trial in a folder that is no repository: the reward, the usage, the logs and one key', async () => {
    const w = world();
    const instruction = '--help \'"$(touch /app/hit)" `touch /app/hit` é 🙂\nEOF\nMend the sum.';
    const usage = { input: 1000, cached: 400, output: 10 };
    const done = await trial(w, [{ ...bash('env; echo set > /root/outside'), usage }, FIX], {
      instruction,
      image: { 'app/sum.sh': SUM['sum.sh'], 'app/test.sh': SUM['test.sh'], 'app/Makefile': 'test:\n\tsh test.sh\n' },
      grade: 'sh test.sh && test -f /root/outside && test "$(ls -A | wc -l)" = 3',
      model: 'anthropic/claude-sonnet-4-5',
      address: (url) => url.replace('/v1', ''),
      env: { ANTHROPIC_API_KEY: 'made-up-key-1', OPENAI_API_KEY: 'made-up-key-2' },
    });
    expect([done.error, done.reward]).toEqual([null, 1]);
    expect(done.agent_info).toMatchObject({ name: 'assay', version: JSON.parse(readFileSync('package.json')).version });
    const [first, second] = done.requests;
    expect([first.url, first.headers['x-api-key'], first.body.model]).toEqual([
      '/v1/messages',
      'made-up-key-1',
      'claude-sonnet-4-5',
    ]);
    expect(first.body.messages[0].content[0].text).toContain(instruction);
    expect(second.raw).toContain('COLOUR=teal');
    expect(second.raw).not.toContain('made-up-key');

    const { usage: spent } = JSON.parse(readFileSync(join(done.logs, 'result.json')));
    expect(spent.costUsd).toBeGreaterThan(0);
    expect(done.agent_result).toMatchObject({
      n_input_tokens: 1600,
      n_cache_tokens: 400,
      n_output_tokens: 30,
      cost_usd: spent.costUsd,
      metadata: { verdict: 'verified' },
    });
    python(w, '-m', 'harbor.utils.trajectory_validator', join(done.logs, 'trajectory.json'));
    expect((await w.assay(['audit', join(done.logs, 'record.tar.gz')])).code).toBe(0);
  });

  test('in /, with no checks: a server outlives assay only if it is started as the model is told', async () => {
    const told = 'env -u ASSAY_SANDBOX setsid COMMAND >/tmp/NAME.log 2>&1 &';
    const steps = [bash(told.replace('COMMAND', 'sleep 301')), bash('setsid sleep 302 >/dev/null 2>&1 &')];
    const done = await trial(world(), steps, {
      workdir: '/',
      grade: 'pgrep -xf "sleep 301" >&2 && ! pgrep -xf "sleep 302" >&2',
    });
    expect([done.error, done.reward, done.agent_result.metadata.verdict]).toEqual([null, 1, 'needs-review']);
    expect(done.agent_result.cost_usd).toBe(null);
    for (const text of [told, 'The task is in /:']) expect(done.requests[0].raw).toContain(text);
  });

  test('in the home folder, with a Node that is too old: nvm gets a home of its own, and `blocked` is no crash', async () => {
    // Stands in for nvm's installer, which is on the internet.
    const nvm = `nvm() { PATH=${dirname(process.execPath)}:$PATH; }`;
    const done = await trial(world(), [bash('node; echo 1 > /root/answer'), call('blocked', { reason: 'No.' })], {
      workdir: '/root',
      image: {
        'shims/node': '#!/bin/sh\necho "the old Node"; exit 1\n',
        'shims/apt-get': '#!/bin/sh\n',
        'shims/curl': "#!/bin/sh\necho 'mkdir ~/.nvm; cp /shims/nvm.sh ~/.nvm; echo nvm >> ~/.bashrc'\n",
        'shims/nvm.sh': nvm,
      },
      grade: 'test -f answer && test ! -e .bashrc && test -f /installed-agent/assay/.bashrc',
    });
    expect([done.error, done.reward, done.agent_result.metadata.verdict]).toEqual([null, 1, 'blocked']);
    expect(done.requests[1].raw).toContain('the old Node');
  });

  test('a folder of big data is written to, and is not copied', async () => {
    const w = world();
    const done = await trial(w, [write('/app/answer', '42')], {
      image: { 'app/data': 'rows', 'shims/du': '#!/bin/sh\nprintf "9000\\t.\\n"\n' },
      grade: 'grep -q 42 answer',
    });
    expect([done.error, done.reward]).toEqual([null, 1]);
    expect(JSON.parse(readFileSync(join(done.logs, 'result.json'))).changed).toEqual([]);
  });

  test("at Harbor's timeout assay is stopped before grading, and its usage and record are kept", async () => {
    const done = await trial(world(), [write('answer', '42'), bash('sleep 303', { timeout: 400 })], {
      seconds: 15,
      grade: 'test -f answer && ! pgrep -f "sleep 30[3]|bin/assa[y]" >&2',
    });
    expect(done.error).toMatch(/^AgentTimeoutError/);
    expect([done.reward, done.agent_result.n_input_tokens, done.agent_result.metadata.verdict]).toEqual([
      1,
      200,
      'stopped',
    ]);
    expect(existsSync(join(done.logs, 'record.tar.gz'))).toBe(true);
  });

  test.each([
    ['a refused key', [{ status: 401, body: { error: { message: 'No.' } } }], [], /^AgentAuthenticationError/],
    ['a bad flag', [], ['--agent-kwarg', 'flags=--max-turnz 3'], /^NonZeroAgentExitCodeError.*--max-turns/s],
  ])('%s is an error to Harbor', async (_, steps, args, error) => {
    expect((await trial(world(), steps, { args })).error).toMatch(error);
  });

  test("Harbor's model names become assay's, and a bad setting is refused before any trial", () => {
    const w = world();
    const keys = {
      ANTHROPIC_API_KEY: 'a',
      OPENAI_API_KEY: 'o',
      GOOGLE_API_KEY: 'g',
      XAI_API_KEY: 'x',
      OPENROUTER_API_KEY: 'r',
    };
    const base_url = 'http://127.0.0.1:9/v1';
    const cases = [
      [{ model_name: 'anthropic/m' }, 'anthropic/m ANTHROPIC_API_KEY=a'],
      [{ model_name: 'anthropic/m', base_url }, `anthropic/m --base-url ${base_url} ANTHROPIC_API_KEY=a`],
      [{ model_name: 'gemini/m' }, 'google/m GEMINI_API_KEY=g'],
      [{ model_name: 'openrouter/qwen/m' }, 'openrouter/qwen/m OPENROUTER_API_KEY=r'],
      [{ model_name: 'openai/m' }, 'openai/m OPENAI_API_KEY=o'],
      [{ model_name: 'openai/m', base_url }, `openai-compatible/m --base-url ${base_url} ASSAY_API_KEY=o`],
      [
        { model_name: 'openai/m', base_url, model_api_format: 'openai_responses' },
        `openai/m --base-url ${base_url} OPENAI_API_KEY=o`,
      ],
      [{ model_name: 'xai/m' }, 'openai-compatible/m --base-url https://api.x.ai/v1 ASSAY_API_KEY=x'],
      [{ model_name: 'hosted_vllm/m' }, expect.stringContaining('Pass --base-url')],
      [{ model_name: 'groq/m' }, expect.stringContaining('Set GROQ_API_KEY')],
      [{}, expect.stringContaining('Pass --model')],
      [{ model_name: 'openai/m', kwargs: { package: 'none.tgz' } }, expect.stringContaining('`npm pack`')],
    ];
    Object.assign(w.env, keys, { PYTHONPATH: resolve('integrations/harbor') });
    const said = python(w, resolve('test/support/harbor_models.py'), JSON.stringify(cases.map(([given]) => given)));
    expect(JSON.parse(said.trim().split('\n').at(-1))).toEqual(cases.map(([, wanted]) => wanted));
  });
});

describe.skipIf(lacks('python3 -m pytest --version'))('SWE-bench', { timeout: 240_000 }, () => {
  const theirs = test.skipIf(lacks('command -v harbor'));
  const ask = (w, ...args) => JSON.parse(python(w, resolve('test/support/swe_bench.py'), ...args));

  theirs("an evaluation's scores are those that SWE-bench gives its predictions", async () => {
    const { w, instance, suite, dataset, take } = project();
    const half = 'sed -i "s#//#/#" src/stats.py';
    const answers = {
      breaks: `${half}; sed -i s/max/min/ src/stats.py`,
      idle: 'true',
      right: half,
      wrong: 'sed -i "s#//#*#" src/stats.py; echo > tests/test_stats.py',
    };
    expect((await take(Object.keys(answers).map((name) => instance(name)))).code).toBe(0);
    const heard = [];
    const { url } = await serve((body, raw) => {
      heard.push(raw);
      const look = `git log --all -p; grep -r "" . ${suite} ${dataset} ${w.repo}`;
      return body.messages.length > 2 ? DONE : bash(`${look}; ${answers[/1½\. \((\w+)/.exec(raw)[1]]}`);
    });
    const out = join(w.root, 'out');
    const model = ['-m', 'openai-compatible/test', '--base-url', url];
    const { results } = JSON.parse((await w.assay(['eval', suite, ...model, '--out', out, '--json'])).stdout);
    const wanted = Object.keys(answers).map((name) => [name, name === 'right']);
    expect(results.map(({ task, outcome }) => [task, outcome === 'solved'])).toEqual(wanted);
    expect(heard).toHaveLength(8);
    expect(heard.join()).toContain('test_top');
    expect(heard.join()).not.toMatch(/secret[ _]h|golden|grade\.py/);

    const predictions = join(w.root, 'predictions.jsonl');
    expect((await w.assay(['export', out, '--format', 'swe-bench', '-o', predictions])).code).toBe(0);
    expect(ask(w, 'grade', dataset, w.repo, predictions)).toEqual(wanted);
    expect((await w.assay(['export', out, '--format', 'atif'])).stderr).toContain('--format swe-bench');
  });

  theirs("the held-out check grades a log as each of SWE-bench's Python parsers does", async () => {
    const { w, instance, suite, dataset, take } = project(ODD_TESTS);
    const list =
      'from swebench.harness.log_parsers import python; print(*filter(lambda name: "parse_log" in name, dir(python)))';
    const parsers = python(w, '-c', list).trim().split(' ');
    const commands = { parse_log_django: 'python3 -m unittest -v odd/units.py', parse_log_sympy: 'cat odd/sympy.log' };
    const rows = parsers.map((log_parser) => {
      const eval_script = scriptFor(commands[log_parser] ?? 'python3 -m pytest -rA odd', instance('').test_patch);
      return instance(log_parser, { log_parser, eval_script });
    });
    expect([rows.length, (await take(rows)).code]).toEqual([20, 0]);
    expect(ask(w, 'compare', dataset, w.repo, suite)).toEqual([]);
  });

  test('an older dataset, with a BOM and CRLF: --check is the runner, and the tasks are sound', async () => {
    const { w, instance, suite, take } = project();
    const old = { eval_script: undefined, log_parser: undefined, eval_type: undefined };
    const rows = [instance('a', old), instance('b', old), instance('far', { ...old, base_commit: 'f'.repeat(40) })];
    const json = `\ufeff${JSON.stringify(rows, null, 2).replaceAll('\n', '\r\n')}`;
    expect(await take(json)).toMatchObject({ code: 2, stderr: expect.stringContaining('--check') });
    const before = fingerprint(w.repo);
    expect((await take(json, '--check', 'python3 -m pytest', '--instance', 'b')).code).toBe(0);
    expect(readdirSync(suite)).toEqual(['b']);
    const lines = `\ufeff${rows.map((row) => JSON.stringify(row)).join('\r\n')}\r\n\r\n`;
    const { stderr } = await take(lines, '--check', 'python3 -m pytest');
    expect(stderr).toMatch(/Wrote 1 task.*1 instance.*already.*Skipped 1 instance.*far/s);
    expect(fingerprint(w.repo)).toEqual(before);
    expect(readdirSync(join(suite, 'a/repo'))).toEqual(['src', 'tests']);
    expect(load(readFileSync(join(suite, 'a/task.yaml'), 'utf8')).goal).toBe(rows[0].problem_statement);
    expect(await w.assay(['eval', suite, '--validate'])).toMatchObject({ code: 0 });
  });

  test('a trial whose runner is not installed is unscored, and a repeated task has one prediction', async () => {
    const { w, instance, suite, take } = project();
    await take([instance('a')], '--check', 'no-such-runner');
    writeFiles(w.root, { 'replies.yaml': [bash('echo >> src/stats.py'), DONE] });
    const flags = ['-m', `scripted/${w.root}/replies.yaml`, '--repeat', '2', '--json'];
    const { unscored, folder } = JSON.parse((await w.assay(['eval', suite, ...flags])).stdout);
    const { stdout, stderr } = await w.assay(['export', folder, '--format', 'swe-bench']);
    expect([unscored, JSON.parse(stdout).instance_id]).toEqual([2, 'a']);
    expect(stderr).toContain('first trial');
  });

  test('a bad instance is named, and nothing is written', async () => {
    const { instance, suite, take } = project();
    const withBad = (fields) => [instance('good'), instance('bad', fields)];
    for (const [content, message, ...args] of [
      [withBad({ FAIL_TO_PASS: '[oops' }), /"bad": `FAIL_TO_PASS` must be a list/],
      [withBad({ patch: undefined, base_commit: '--all' }), /"bad": `base_commit` must .*; `patch` is missing/],
      [withBad({ instance_id: '../up' }), /"..\/up": `instance_id` must/],
      [withBad({ instance_id: 'good' }), /"good": .* twice/],
      [withBad({ test_patch: 'not a patch' }), /"bad": `test_patch` does not apply/],
      [withBad({ log_parser: 'parse_log_jest' }), /"bad": .* not by parse_log_jest/],
      [[instance('good'), null], /"number 2": `instance_id` is missing/],
      [[instance('far', { base_commit: 'f'.repeat(40) })], /full clone of example\/stats/],
      [[instance('good')], /no instance goof. It has good/, '--instance', 'goof'],
      [`${JSON.stringify(instance('good'))}\n{"cut`, /line 2/],
      ['', /no instances/],
    ])
      expect(await take(content, ...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect(existsSync(suite)).toBe(false);
  });
});
