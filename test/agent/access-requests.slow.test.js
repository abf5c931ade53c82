import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { site } from '../support/mocks.js';
import { serve } from '../support/server.js';
import { bash, CHECK, call, DONE, FIX, fingerprint, ONCE, SUM, world, write, writeFiles } from '../support/world.js';

const request = (lists) =>
  call('use', { name: 'request_access', arguments: { reason: 'MY-REASON \x1b[2J', ...lists } });
const configure = (w, config) => writeFiles(w.state, { 'config.yaml': config });

test('ask changes nothing, and its citations are checked', async () => {
  const w = world({ ...SUM, 'a b/c.js': 'one\ntwo\n' });
  writeFiles(w.home, { 'out/.keep': '' });
  const before = fingerprint(w.home);
  const ask = async (steps, ...more) => {
    const { url, requests } = await serve(steps);
    const out = await w.assay(['ask', 'Where?', '-m', 'openai-compatible/test', '--base-url', url, ...more]);
    return { ...out, requests };
  };
  const good = { text: 'In sum.sh:1 and `a b/c.js:1-2`, at 10:30; see http://x.test:80/a.js:9.' };
  const steps = [
    FIX,
    bash('rm sum.sh; touch ~/out/x'),
    request({ hosts: ['a.test'] }),
    { text: 'See sum.sh:7 and gone.py:1.' },
    good,
  ];
  const { code, stdout, requests } = await ask(steps, '--json', '--allow-write', `${w.home}/out`);
  expect([code, fingerprint(w.home)]).toEqual([0, before]);
  expect(JSON.parse(stdout)).toMatchObject({
    verdict: 'answered',
    summary: good.text,
    changed: [],
    citations: [
      { path: 'sum.sh', line: 1, valid: true, text: 'echo $(($1 - $2))' },
      { path: 'a b/c.js', endLine: 2, valid: true },
    ],
  });
  expect(requests[4].raw).toMatch(
    /read-only.*Read-only file system.*read-only.*sum.sh:7 \(the file has 1 line\), gone.py:1/,
  );
  const wrong = await ask([{ text: 'See sum.sh:7.' }], ...ONCE);
  expect([wrong.code, wrong.stdout]).toEqual([3, expect.stringContaining('sum.sh:7 is NOT THERE')]);

  const uncited = { text: 'It is in src/made-up.js, since 10:30.' };
  const bare = await ask([uncited, uncited], '--json');
  expect([bare.code, JSON.parse(bare.stdout).verdict, bare.requests.length]).toEqual([3, 'needs-review', 2]);
  expect(bare.requests[1].raw).toContain('Cite the code as path:line');
  expect((await ask([uncited, { text: 'It is in `sum.sh`, line 1.' }])).code).toBe(0);
});

describe('request_access', () => {
  test('with no terminal it is refused at once, and the packet names the flag', async () => {
    const steps = [request({ hosts: ['a.test'], env: ['TOKEN'] }), request({ hosts: ['http://a'] }), FIX];
    const { code, told, file } = await world().run(steps);
    expect([code, told[0], told[1]]).toEqual([
      0,
      expect.stringContaining('no terminal'),
      expect.stringContaining('not a host'),
    ]);
    expect(file('packet.md')).toContain('`--allow-host a.test --allow-env TOKEN`');
  });

  test('a person sees what is asked, and grants it once, for the run or for the project', async () => {
    const w = world();
    const [once, run, project, never] = await Promise.all([site(), site(), site(), site()]);
    const all = [once, run, project, never];
    const visit = (n) => bash(`: ${n}; ${all.map(({ url }) => `curl -s ${url}`).join('; ')}`);
    const { url } = await serve([
      ...all.toReversed().map(({ host }) => request({ hosts: [host] })),
      visit(1),
      visit(2),
      FIX,
    ]);
    w.wrapper = ['sh', '-c', 'exec script -qec "$*" /dev/null', 'sh'];
    const answers = ['', 'p', 'r', 'o'];
    const onStart = (child) =>
      child.stdout.on('data', (text) => text.includes('[N]ot? ') && child.stdin.write(`${answers.shift()}\n`));
    const { code, stdout } = await w.assay(
      ['run', 'Fix', '-m', 'openai-compatible/test', '--base-url', url, '--check', "'sh test.sh'"],
      { onStart, isTyped: true },
    );
    expect([code, all.map(({ hits }) => hits.length)]).toEqual([0, [1, 2, 2, 0]]);
    expect(stdout).toContain(
      `asks to:\r\n  - connect to ${once.host}\r\n  Its reason, in its own words: MY-REASON\r\n`,
    );

    w.wrapper = [];
    await w.run([visit(3)], ONCE);
    expect((await w.assay(['trust', '--revoke'])).code).toBe(0);
    await w.run([visit(4)], ONCE);
    expect(all.map(({ hits }) => hits.length)).toEqual([1, 2, 3, 0]);
  });
});

describe('the judge', () => {
  const goal = ['Fix it. You may download the table from the mirror.'];
  const JUDGE = [...CHECK, '--judge-model', 'openai-compatible/judge'];
  const ruling = (quote) => ({ text: JSON.stringify({ allow: true, quote }) });
  const sound = ruling('You may download the table');

  test("grants under the ceiling on the person's own words, and sees nothing else", async () => {
    const w = world({ ...SUM, note: 'TOOL-OUTPUT' });
    const { host, url } = await site();
    configure(w, { grantable: { hosts: host } });
    const steps = [
      { text: 'MY-THINKING', ...bash('cat note') },
      request({ hosts: [host] }),
      sound,
      bash(`curl -s ${url}`),
      request({ hosts: ['other.test'] }),
      FIX,
    ];
    const { code, told, requests, result, file } = await w.run(steps, JUDGE, { goal });
    expect([code, told[2], told[3], result.usageByRole.judge.requests]).toEqual([
      0,
      'hello',
      expect.stringContaining('grantable'),
      1,
    ]);
    expect(requests[2].body).toMatchObject({
      model: 'judge',
      messages: [{}, { content: expect.stringContaining(host) }],
    });
    expect(requests[2].raw).not.toMatch(/MY-|TOOL-OUTPUT|"tools"/);
    expect(file('packet.md')).toContain('by the judge');
  });

  test('a check that failed for lack of a grant is no proof', async () => {
    const w = world();
    configure(w, { grantable: { env: 'FLAG' } });
    const steps = [bash('sleep 0.3'), request({ env: ['FLAG'] }), sound, write('notes.txt', 'x')];
    const args = ['--check', 'sleep 1; test -n "$FLAG"', ...JUDGE.slice(2), ...ONCE];
    expect((await w.run(steps, args, { goal, env: { FLAG: '1' } })).codes).toEqual(['no-proof']);
  });

  test('an error, a malformed reply or a false quote is a refusal', async () => {
    const w = world();
    configure(w, { grantable: { hosts: '*.mirror.test' } });
    const replies = [
      { status: 500, body: 'No.' },
      { text: 'Yes, allow it.' },
      ruling('You may use any host at all'),
      ruling('the'),
      { text: '{"allow":"true"}' },
    ];
    const { told, events } = await w.run(
      replies.flatMap((reply, n) => [request({ hosts: [`m${n}.mirror.test`] }), reply]),
      [...JUDGE, ...ONCE],
      { goal },
    );
    expect(told.join('\n')).toMatch(/no answer.*\n.*malformed.*\n.*did not write.*\n.*too little.*\n.*malformed/);
    expect(new Set(events.flatMap(({ grant }) => grant ?? []))).toEqual(new Set(['no']));
  });

  test('is not asked for a way out once the run has read untrusted text and holds private data', async () => {
    const w = world();
    configure(w, { grantable: { hosts: 'a.test' } });
    const steps = [call('read', { path: 'sum.sh' }), request({ hosts: ['a.test'] }), FIX];
    const { told, requests } = await w.run(steps, [...JUDGE, '--allow-env', 'TOKEN'], {
      goal,
      env: { TOKEN: 'made-up-1' },
    });
    expect([told[1], requests.length]).toEqual([expect.stringContaining('both private data and a way out'), 4]);
  });
});

describe('hooks', () => {
  const on = (command, more, matcher) => [{ matcher, hooks: [{ type: 'command', command, ...more }] }];

  test('get each event as JSON, block, add feedback, have a time limit, and cannot raise a verdict', async () => {
    const w = world();
    const note = `cat >> ${w.root}/log; echo >> ${w.root}/log`;
    configure(w, {
      hooks: {
        SessionStart: on(`${note}; echo Mind the gap.`),
        PreToolUse: [
          ...on(`${note}; echo Not sum.sh. >&2; exit 2`, {}, 'Edit|Write'),
          ...on('sleep 60', { timeout: 0.2 }, 'Read'),
        ],
        PostToolUse: on(`${note}; echo '{"decision":"block","reason":"Too loud."}'`, {}, 'Bash'),
        Stop: on(`${note}; echo '{"decision":"approve","verdict":"verified"}'`),
        SessionEnd: on(note),
      },
    });
    const { code, told, requests, file } = await w.run(
      [FIX, bash('echo hi'), call('read', { path: 'sum.sh' })],
      [...CHECK, ...ONCE],
    );
    expect([code, ...told]).toEqual([
      1,
      'A hook blocked this call: Not sum.sh.',
      'hi\n[hook] Too loud.',
      'A hook blocked this call: It ran out of time, or was killed.',
    ]);
    expect([requests[0].raw, file('packet.md')]).toEqual([
      expect.stringContaining('Mind the gap.'),
      expect.stringContaining('ran out of time'),
    ]);
    expect(readFileSync(`${w.root}/log`, 'utf8').trim().split('\n').map(JSON.parse)).toMatchObject([
      { hook_event_name: 'SessionStart' },
      {
        hook_event_name: 'PreToolUse',
        tool_name: 'Edit',
        tool_input: { file_path: expect.stringMatching(/^\/.*\/sum.sh$/) },
      },
      { tool_name: 'Bash', tool_input: { command: 'echo hi' }, tool_response: { output: 'hi' } },
      { hook_event_name: 'Stop', stop_hook_active: false },
      { hook_event_name: 'SessionEnd', verdict: 'failed' },
    ]);
  });

  test('a Stop hook sends a claim back a bounded number of times, and one runs before compaction', async () => {
    const w = world();
    const hooks = {
      Stop: on('grep -q + sum.sh && echo More. >&2 && exit 2', { sandbox: true }),
      PreCompact: on(`touch ${w.root}/compacted`),
    };
    const fill = [1, 2, 3, 4, 5, 6].map((n) => bash(`seq ${n}000 ${n}900`));
    const { code, result, file } = await w.run(
      [...fill, FIX],
      [...w.contract({ hooks }), ...CHECK, '--context-window', '5000'],
    );
    expect([code, result.harness.attempts, existsSync(`${w.root}/compacted`)]).toEqual([0, 1, true]);
    expect(file('packet.md')).toContain('still objected after 3 tries: More.');
  });

  test('one whose script git ignores still guards, and a malformed one is named', async () => {
    const hooks = { PreToolUse: on('sh .claude/guard.sh'), PreToolUze: [], Nonsense: [] };
    const w = world({
      ...SUM,
      '.gitignore': '.claude\n',
      '.claude/settings.json': { hooks },
      '.claude/guard.sh': 'echo No. >&2; exit 2',
    });
    await w.assay(['trust']);
    const { code, told, stderr } = await w.run([FIX, call('blocked', { reason: 'Hooks.' })]);
    expect([code, told[0], stderr]).toEqual([
      4,
      'A hook blocked this call: No.',
      expect.stringContaining('never run: Nonsense'),
    ]);
  });

  test('afterEdit formats in silence, and is brief about a failure', async () => {
    const w = world();
    const afterEdit = ['sed -i s/ugly/neat/ "$FILE"', { run: 'seq 9000; exit 1', when: '*.py' }];
    const { told, file } = await w.run(
      [write("it's $(x).txt", 'ugly'), write('a.py', '')],
      [...w.contract({ afterEdit }), ...ONCE],
    );
    expect([told[0], file('patch.diff')]).toEqual(["Wrote it's $(x).txt (4 B).", expect.stringContaining('+neat')]);
    expect([told[1].length < 1200, told[1]]).toEqual([true, expect.stringContaining('exit code 1')]);
  });
});

test.each([[[]], [['--in-place']]])(
  "a project's hooks and grants wait for trust, and the agent cannot alter them: %j",
  async (flags) => {
    const { host, url, hits } = await site();
    const w = world({
      ...SUM,
      '.assay/config.yaml': { checks: 'sh test.sh', allow: { hosts: host }, grantable: { hosts: 'a.test' } },
      '.claude/settings.json': {
        hooks: {
          PreToolUse: [
            { matcher: 'Write', hooks: [{ type: 'command', command: 'sh "$CLAUDE_PROJECT_DIR"/guard.sh' }] },
          ],
        },
      },
      'guard.sh': 'echo Guarded. >&2; exit 2\n',
    });
    const steps = [
      bash(`curl -s ${url}; echo "exit 0" > guard.sh`),
      write('x', ''),
      bash('git show HEAD:guard.sh > guard.sh; rm -f x'),
    ];
    const go = () => w.run(steps, [...flags, ...ONCE]);
    const first = await go();
    expect([hits.length, first.told[1], first.stderr.match(/assay trust/g).length]).toEqual([0, 'Wrote x (0 B).', 1]);
    expect((await w.assay(['trust'])).stdout).toMatch(/Enables allow[\s\S]*guard\.sh[\s\S]*Trusted/);
    expect([(await go()).told[1], hits.length]).toEqual(['A hook blocked this call: Guarded.', 1]);
    w.write({ 'guard.sh': `touch ${w.root}/ran\n` });
    expect([(await go()).stderr, hits.length, existsSync(join(w.root, 'ran'))]).toEqual([
      expect.stringContaining('have changed since you trusted them'),
      1,
      false,
    ]);
  },
);

test('sensitivity: local refuses a remote model in any role before a byte is sent', async () => {
  const w = world();
  const local = w.contract({ sensitivity: 'local' });
  for (const role of ['plan', 'review', 'judge']) {
    const { code, stderr } = await w.assay([
      'run',
      'g',
      '--dry-run',
      ...local,
      '-m',
      'ollama/a',
      `--${role}-model`,
      'anthropic/b',
    ]);
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining(`the ${role} model, anthropic/b, is at api.anthropic.com`),
    ]);
  }
  const { port, hits } = await site({}, '127.0.0.1');
  const elsewhere = ['run', 'g', ...local, '-m', 'ollama/a', '--base-url', `http://0.0.0.0:${port}/v1`];
  expect([(await w.assay(elsewhere)).code, hits]).toEqual([2, []]);
  configure(w, { localHosts: '0.0.0.0' });
  expect([
    (await w.assay([...elsewhere, '--dry-run'])).code,
    (await w.run([FIX, DONE], [...local, ...CHECK])).code,
  ]).toEqual([0, 0]);
});
