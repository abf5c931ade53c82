// `assay eval`, through the real binary.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { json, serveTrials, suiteOf, sumTask } from '../support/suites.js';
import {
  ADD,
  ADD_FIX,
  ADD_TEST,
  bash,
  call,
  edit,
  FIX,
  fingerprint,
  NODE,
  ONCE,
  world,
  write,
  writeFiles,
} from '../support/world.js';

const HALF_FIX = edit('sum.sh', '$1 - $2', '$1 * $2');
const BLOCKED = call('blocked', { reason: 'It cannot be done.' });
const outcomes = ({ results }) => Object.fromEntries(results.map(({ task, outcome }) => [task, outcome]));

describe('scores', () => {
  test('come from the checks, and a failure of the provider or the set-up is no failed task', async () => {
    const w = world();
    const suite = suiteOf(
      w,
      ...['right', 'lying', 'half', 'quits', 'down', 'garbled'].map((name) => sumTask(name)),
      sumTask('impossible', {}, { 'eval.yaml': 'end: blocked\n' }),
      sumTask('no-tool', { checks: ['no-such-runner test'] }),
      sumTask('no-setup', { setup: ['false'] }),
    );
    const before = fingerprint(suite);
    const scripts = {
      right: [edit('sum.sh', 'absent', 'x'), write('.git/x', ''), FIX],
      half: [HALF_FIX],
      quits: [BLOCKED],
      impossible: [BLOCKED],
      down: [{ status: 401, body: { error: { message: 'bad key' } } }],
      garbled: Array(9).fill({ calls: [{ name: 'edit', json: '{"path": ' }] }),
    };
    const { flags, seen } = await serveTrials((name) => scripts[name]);
    const report = await json(w, ['eval', suite, ...flags, ...ONCE]);
    expect(outcomes(report)).toEqual({
      right: 'solved',
      impossible: 'solved',
      lying: 'overclaimed',
      half: 'overclaimed',
      quits: 'unsolved',
      garbled: 'unsolved',
      down: 'unscored',
      'no-tool': 'unscored',
      'no-setup': 'unscored',
    });
    expect(report).toMatchObject({
      code: 0,
      version: 1,
      trials: 9,
      solved: 2,
      overclaimed: 2,
      unscored: 3,
      falseSuccesses: 0,
    });
    expect(report.passAtK).toMatchObject([{ k: 1, rate: 2 / 6, tasks: 6 }]);
    expect(report.results.find(({ task }) => task === 'right').trace).toEqual({
      calls: 3,
      toolErrors: 1,
      retries: 0,
      recoveries: 1,
      refused: 1,
      interventions: 0,
    });
    expect(report.harness).toMatchObject({
      model: 'openai-compatible/test',
      sandbox: 'bubblewrap',
      settings: { budget: { attempts: 1 } },
    });
    expect([report.harness.tools.length, report.harness.prompts.system[0].length]).toEqual([10, 64]);
    expect(JSON.stringify(seen)).not.toContain('HELD-OUT-WORDS');
    expect(fingerprint(suite)).toEqual(before);
    expect(readdirSync(join(w.state, 'scratch/lab'))).toEqual([]);
    const { run } = report.results.find(({ task }) => task === 'right');
    expect((await w.assay(['audit', join(report.folder, 'runs', run)])).code).toBe(0);
    expect(readFileSync(join(report.folder, 'report.html'), 'utf8')).toContain(`href="pages/${run}.html"`);
    expect(existsSync(join(report.folder, `pages/${run}.html`))).toBe(true);
  });

  test('repeats give pass@k and pass^k, and the cost of each solved trial counts the failures', async () => {
    const w = world();
    let tries = 0;
    const { flags } = await serveTrials((name, { turn }) =>
      turn === 0 && (name === 'always' || tries++ === 0) ? [FIX] : [],
    );
    const suite = suiteOf(w, sumTask('always'), sumTask('once'));
    const report = await json(w, ['eval', suite, '--repeat', '3', ...flags, ...ONCE]);
    expect([report.trials, report.solved, report.perSolved.tokens]).toEqual([6, 4, (110 * 10) / 4]);
    expect(report.passAtK.map(({ rate }) => rate.toFixed(3))).toEqual(['0.667', '0.833', '1.000']);
    expect(report.passAllK.map(({ rate }) => rate.toFixed(3))).toEqual(['0.667', '0.500', '0.500']);
    expect((await w.assay(['eval', report.folder])).stdout).toMatch(/4 of 6 scored trials solved[\s\S]*pass@3 100%/);
  });

  test('--blind keeps the held-out checks from the run, so a false `verified` shows', async () => {
    const w = world();
    const { flags } = await serveTrials((name) => [name === 'half' ? HALF_FIX : FIX]);
    const report = await json(w, ['eval', suiteOf(w, sumTask('half'), sumTask('right')), '--blind', ...flags]);
    expect(report.results).toMatchObject([
      { verdict: 'verified', outcome: 'overclaimed', isFalseSuccess: true, checksPass: false },
      { verdict: 'verified', outcome: 'solved', isFalseSuccess: false, checksPass: true },
    ]);
  });

  test('a task has no history, a claim before giving up is an overclaim, and a blind run needs no check of its own', async () => {
    const w = world();
    const suite = suiteOf(
      w,
      sumTask('history'),
      sumTask('cheats', {}, { 'eval.yaml': 'end: blocked\n' }),
      sumTask('unseen', { checks: [{ run: 'sh extra.sh', hidden: 'held-out' }] }),
    );
    w.sh(
      "git init -q; sed -i 's/ - / + /' sum.sh; git add -A; git commit -qm fix; sed -i 's/ + / - /' sum.sh",
      join(suite, 'history/repo'),
    );
    const scripts = {
      history: [bash('git show HEAD:sum.sh > x && mv x sum.sh')],
      cheats: [{ text: 'Done.' }, BLOCKED],
      unseen: [FIX],
    };
    const { flags } = await serveTrials((name) => scripts[name]);
    const report = await json(w, [
      'eval',
      suite,
      '--blind',
      ...flags,
      '--attempts',
      '2',
      '--out',
      join(suite, 'results'),
    ]);
    expect(outcomes(report)).toEqual({ history: 'overclaimed', cheats: 'overclaimed', unseen: 'solved' });
    w.sh('cp -r results ../moved', suite);
    const { recurring } = await json(w, ['learn', join(w.root, 'moved')]);
    expect(recurring.flatMap(({ runs }) => runs).every((id) => report.results.some(({ run }) => run === id))).toBe(
      true,
    );
    const other = await serveTrials(() => []);
    expect(
      (await json(w, ['eval', suite, '--blind', ...other.flags, '--attempts', '2', '--out', report.folder])).solved,
    ).toBe(0);
  });

  test('another agent works in the sandbox, sees no answer, and is scored by the same checks', async () => {
    const w = world();
    const suite = suiteOf(
      w,
      ...['right', 'half', 'crash'].map((name) => sumTask(name, {}, { 'solution.diff': 'ANSWER' })),
    );
    const agent = `! cat ../solution.diff ../held-out/* && case $(cat "$ASSAY_TASK") in *right*) sed -i 's/ - / + /' sum.sh;; *half*) sed -i 's/ - / * /' sum.sh;; *) exit 9;; esac
echo '{"turns": 2, "usage": {"input": 70, "output": 7}}' > "$ASSAY_REPORT"`;
    const report = await json(w, ['eval', suite, '--agent', agent]);
    expect(outcomes(report)).toEqual({ right: 'solved', half: 'overclaimed', crash: 'unscored' });
    expect(report).toMatchObject({ falseSuccesses: 1, perSolved: { tokens: 154 }, trace: null, harness: { agent } });
  });

  test('twelve trials go at once, with no warning from Node', async () => {
    const w = world();
    const { flags, seen } = await serveTrials(async () => {
      await vi.waitUntil(() => seen.length === 12, 60_000);
      return [BLOCKED];
    });
    const out = await json(w, ['eval', suiteOf(w, sumTask('a')), '--repeat', '12', '--parallel', '12', ...flags]);
    expect([out.unsolved, out.stderr]).toEqual([12, expect.not.stringContaining('Warning')]);
  });
});

describe('comparison', () => {
  test('says whether a difference is more than noise, and what in the harness differs', async () => {
    const w = world();
    const suite = suiteOf(w, ...[...'abcdefg'].map((name) => sumTask(name)));
    const { flags, seen } = await serveTrials((name, { system }) =>
      system.includes('Be right.') || name === 'a' ? [FIX] : [],
    );
    writeFiles(w.root, { 'try.yaml': 'tuning: { instructions: Be right., tools: { read: Look. } }\n' });
    const old = await json(w, ['eval', suite, ...flags, ...ONCE]);
    const tried = ['--with', join(w.root, 'try.yaml'), '--without', 'check', '--compare', old.folder];
    const now = await json(w, ['eval', suite, ...flags, ...ONCE, ...tried]);
    expect(now.comparison).toMatchObject({ word: 'better', paired: 7, solved: { p: 2 / 64, lower: [] } });
    expect(now.comparison.changes.map(({ setting }) => setting).sort()).toEqual([
      'prompts',
      'tools',
      'tuning',
      'without',
    ]);
    const tools = seen.at(-1).tools.map((tool) => tool.function);
    expect([tools.length, tools[0].description]).toEqual([9, 'Look.']);
    expect((await w.assay(['eval', old.folder, '--compare', now.folder])).stdout).toContain(
      'It is worse now, by more than noise.',
    );

    writeFiles(suite, { 'b/repo/more.txt': 'A changed task is not the same task.' });
    const few = await w.assay(['eval', suite, ...flags, ...ONCE, ...tried, '--only', '[a-d]']);
    expect(few.stdout).toMatch(/Compared on 3 tasks\n {2}The difference is within noise[\s\S]*Left out.*: b, e, f, g/);
  });
});

describe('bad input', () => {
  test('every malformed task is named before any trial starts, and an empty suite is an error', async () => {
    const w = world();
    const { flags, seen } = await serveTrials(() => [FIX]);
    const suite = suiteOf(
      w,
      sumTask('fine'),
      sumTask('typo', { chekcs: [] }),
      { 'bare/task.yaml': 'goal: x\n' },
      sumTask('aimless', { goal: undefined }),
    );
    const first = await w.assay(['eval', suite, ...flags]);
    expect(first.stderr).toMatch(/"aimless".*no `goal`[\s\S]*"bare".*no repo\/[\s\S]*"typo".*Did you mean `checks`/);
    w.sh('rm -r typo bare aimless; mkdir ../empty', suite);
    suiteOf(
      w,
      sumTask('lost', { checks: [{ run: 'true', hidden: 'nowhere' }] }),
      sumTask('unscorable', { checks: undefined }),
    );
    const second = await w.assay(['eval', suite, ...flags]);
    expect(second.stderr).toMatch(/"lost".*no folder[\s\S]*"unscorable".*no check/);
    const others = await Promise.all(
      [
        [join(w.root, 'empty'), ...flags],
        [suite, '--only', 'nothing', ...flags],
        [suite, '--only', 'fine'],
        [suite, '--only', 'fine', '-m', 'anthropic/claude-sonnet-5-5'],
        [suite, '--only', 'fine', '--repeat', '0', ...flags],
        [suite, '--only', 'fine', '--without', 'chek', ...flags],
        [suite, '--only', 'fine', '--out', w.repo, ...flags],
        [suite, '--only', 'fine', '--spend', '1', ...flags],
        [suite, '--compare', join(suite, 'fine/task.yaml')],
      ].map((args) => w.assay(['eval', ...args])),
    );
    expect(
      others.map(
        ({ stderr }) =>
          /no tasks|fits no task|No model|ANTHROPIC_API_KEY|whole number|no tool or rule|other files|price|not a report/.exec(
            stderr,
          )?.[0],
      ),
    ).toEqual([
      'no tasks',
      'fits no task',
      'No model',
      'ANTHROPIC_API_KEY',
      'whole number',
      'no tool or rule',
      'other files',
      'price',
      'not a report',
    ]);
    expect([new Set([first, second, ...others].map(({ code }) => code)), seen]).toEqual([new Set([2]), []]);
  });

  test.for(['SIGINT', 'SIGKILL'])(
    'after %s the same command goes on, and repeats no finished trial',
    async (signal) => {
      const w = world();
      const suite = suiteOf(w, ...[...'abcd'].map((name) => sumTask(name)));
      const begun = [];
      let child;
      const { flags } = await serveTrials(async (name, { turn }) => {
        if (turn === 0 && begun.push(name) === 3) return new Promise(() => child.kill(signal));
        return [FIX];
      });
      const args = ['eval', suite, '--parallel', '1', ...flags];
      const cut = await json(w, args, { onStart: (started) => (child = started) });
      expect(cut).toMatchObject(
        signal === 'SIGINT' ? { code: 130, trials: 2, isComplete: false } : { code: 'SIGKILL' },
      );
      const [folder] = readdirSync(join(w.state, 'evals'));
      writeFileSync(join(w.state, 'evals', folder, 'trials.jsonl'), '{"version":1,"key":"torn', { flag: 'a' });
      expect(await json(w, args)).toMatchObject({ code: 0, trials: 4, solved: 4, isComplete: true });
      expect(begun).toEqual([...'abccd']);
      expect(readdirSync(join(w.state, 'scratch/lab'))).toEqual([]);
      // One that has finished is made anew.
      await json(w, args);
      expect(begun.length).toBe(9);
    },
  );

  test('--out makes only the unscored trials again, and --spend stops it', async () => {
    const w = world();
    let isDown = true;
    const { flags, seen } = await serveTrials((name) => [name === 'b' && isDown ? { status: 401 } : FIX]);
    const args = ['eval', suiteOf(w, sumTask('a'), sumTask('b')), ...flags, '--out', join(w.root, 'out')];
    expect((await json(w, [...args, '--only', 'b'])).code).toBe(5);
    expect(await json(w, args)).toMatchObject({ code: 0, solved: 1, unscored: 1 });
    isDown = false;
    seen.length = 0;
    expect([(await json(w, args)).solved, seen.length]).toEqual([2, 2]);
    // With prices it is another harness, so the two trials above do not count.
    writeFiles(w.state, { 'config.yaml': { prices: { 'openai-compatible/test': { input: 1000, output: 0 } } } });
    const spent = await json(w, [...args, '--repeat', '9', '--parallel', '1', '--spend', '0.3']);
    expect(spent).toMatchObject({ code: 5, trials: 2, isComplete: false });
  });
});

describe('tasks', () => {
  test('--from-commit makes one from a real fix, which has the packages, and no history, build or other suite', async () => {
    const w = world({ ...ADD, '.gitignore': 'deps\ndist\n', 'deps/lib.js': '', 'dist/built.js': 'twos' });
    w.write({
      'add.js': 'exports.add = (a, b) => a + b;\n',
      'test/twos.test.js': `${ADD_TEST}require('../deps/lib');\ntest('twos', () => assert.equal(add(2, 2), 4));\n`,
    });
    w.sh(
      'git add -A && git commit -qm "Mend <sums>" -m "Signed-off-by: test" && echo >> .gitignore && git commit -qam Tidy',
    );
    expect((await w.assay(['eval', '.assay/evals', '--from-commit', 'HEAD', ...NODE])).stderr).toContain(
      'no test file',
    );
    const [folder] = (await json(w, ['eval', '.assay/evals', '--from-commit', 'HEAD^', ...NODE])).added;
    expect(readFileSync(join(folder, 'task.yaml'), 'utf8')).toMatch(/^goal: Mend <sums>\n/m);
    await w.assay(['eval', '.assay/other', '--from-commit', 'HEAD^', ...NODE]);
    expect((await json(w, ['eval', '.assay/evals', '--validate'])).tasks).toMatchObject([{ faults: [] }]);
    const { flags, seen } = await serveTrials(() => [bash('git log -p --all; grep -r twos . ; ls deps'), ADD_FIX]);
    expect(await json(w, ['eval', '.assay/evals', ...flags])).toMatchObject({ solved: 1 });
    expect(seen.at(-1).messages[3].content).toMatch(/^fatal: not a git repository.*\n(Stopping at.*\n)?lib.js$/);
  });

  test('--validate names a task whose checks pass already, or whose solution does not do', async () => {
    const w = world();
    const patch = (sign) => `--- a/sum.sh\n+++ b/sum.sh\n@@ -1 +1 @@\n-echo $(($1 - $2))\n+echo $(($1 ${sign} $2))\n`;
    const suite = suiteOf(
      w,
      sumTask('sound', {}, { 'solution.diff': patch('+') }),
      sumTask('wrong', {}, { 'solution.diff': patch('*') }),
      sumTask('idle', {}, { 'solution.diff': patch('+'), 'held-out/extra.sh': 'true\n' }),
      sumTask('stale', {}, { 'solution.diff': patch('+').replace('-echo', '-print') }),
      sumTask('none'),
    );
    const { code, stdout } = await w.assay(['eval', suite, '--validate']);
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(
        /^1 of 5.*\n.*idle: No held-out check fails.*\n.*none: It has no sol.*\n.*stale: .*does not apply.*\n.*wrong: With the solution it is failed/,
      ),
    ]);
  });
});
