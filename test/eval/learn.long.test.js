// `assay learn`: causes from the ledger, remedies as diffs, and cases that show whether they help.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { json, serveTrials } from '../support/suites.js';
import {
  ADD,
  ADD_FIX,
  bash,
  CHECK,
  call,
  edit,
  FIX,
  fingerprint,
  NODE,
  ONCE,
  SUM,
  world,
  write,
} from '../support/world.js';

const adopt = async (w, ...flags) => {
  w.write({ '../remedy.diff': (await w.assay(['learn', '--diff', ...flags])).stdout });
  w.sh('git apply ../remedy.diff');
};

describe('a failed run becomes a case that fails, and a remedy that makes it pass', () => {
  test('a rule, which remembers its failure and can later be left out', async () => {
    const w = world({ ...SUM, 'AGENTS.md': '\ufeffBe brief.\r\nUse sh.' });
    const { flags } = await serveTrials((_, { system }) =>
      system.includes('Describing a fix changes nothing') ? [FIX] : [],
    );
    const failed = await json(w, ['run', 'Fix the sum.', ...CHECK, ...ONCE, ...flags]);
    const before = fingerprint(w.repo);
    const learnt = await json(w, ['learn', '--case', '../evals']);
    expect(learnt).toMatchObject({
      run: failed.run,
      causes: [{ area: 'model', name: 'words-for-deeds', isDecisive: true }],
      remedy: { kind: 'rule' },
    });
    expect(fingerprint(w.repo)).toEqual(before);
    expect(await json(w, ['eval', '../evals', ...flags])).toMatchObject({ solved: 0, overclaimed: 1 });

    await adopt(w);
    expect(w.read('AGENTS.md')).toMatch(
      new RegExp(
        `^\ufeffBe brief.\r\nUse sh.\r\n- Make the change.* <!-- rule \\w+: run ${failed.run}, model .* -->\r\n$`,
      ),
    );
    expect(await json(w, ['eval', '../evals', ...flags])).toMatchObject({ solved: 1 });
    expect((await json(w, ['learn'])).remedy.kind).toBe('case');

    w.write({ 'AGENTS.md': `${w.read('AGENTS.md')}- Hop on one leg. <!-- rule 0000: run 1 -->\r\n` });
    const { rules } = await json(w, ['eval', '../evals', '--rules', '--repeat', '1', ...flags]);
    expect(rules).toMatchObject([
      { helps: true, origin: expect.stringContaining(failed.run) },
      { id: '0000', helps: false },
    ]);
  });

  test('a build, with the very same replies', async () => {
    const files = {
      'src.txt': 'old\n',
      Makefile: 'out.txt: src.txt\n\tcp src.txt out.txt\n',
      '.gitignore': 'out.txt\n',
    };
    const w = world({
      ...files,
      '.assay/config.yaml': '# Ours.\nchecks:\n  - grep new out.txt # the one check\n\n# The end.\n',
    });
    w.sh('make');
    const { flags } = await serveTrials(() => [write('src.txt', 'new\n'), bash('make'), bash('grep new out.txt')]);
    expect((await json(w, ['run', 'Renew it.', ...ONCE, ...flags])).verdict).toBe('failed');
    expect((await json(w, ['learn', '--case', '../evals'])).causes[0]).toMatchObject({
      area: 'verification',
      name: 'stale-build',
    });
    expect((await json(w, ['eval', '../evals', ...flags])).solved).toBe(0);
    await adopt(w);
    expect(w.read('.assay/config.yaml')).toBe(
      '# Ours.\nchecks:\n  - grep new out.txt # the one check\n\n# The end.\nbuild:\n  - make\n',
    );
    expect((await json(w, ['eval', '../evals', ...flags])).solved).toBe(1);
  });

  test('a hook, once it is trusted', async () => {
    const w = world();
    w.shim({ gofmt: '#!/bin/sh\nif [ "$1" = -w ]; then sed -i "s/ *$//" "$2"; else ! grep -l " $" *.go; fi\n' });
    const { flags } = await serveTrials(() => [FIX, write('a.go', 'package a \n')]);
    await json(w, ['run', 'Fix it.', ...CHECK, '--check', 'gofmt -l .', ...ONCE, ...flags]);
    expect((await json(w, ['learn', '--case', '../evals'])).remedy).toMatchObject({ kind: 'hook', when: ['**/*.go'] });
    await adopt(w);
    expect((await json(w, ['eval', '../evals', ...flags])).solved).toBe(0);
    await w.assay(['trust']);
    expect((await json(w, ['eval', '../evals', ...flags])).solved).toBe(1);
  });
});

describe('causes', () => {
  const LONG = `echo ${'a long command '.repeat(6)}`;
  const looks = Array.from({ length: 10 }, (_, at) => bash(`echo ${at}`));
  const overflow = {
    status: 400,
    body: { error: { code: 'context_length_exceeded', message: 'maximum context length exceeded' } },
  };
  test.for([
    ['permissions', 'out-of-bounds', 'rule', 'call', [FIX], [...CHECK, '--protect', 'sum.sh']],
    [
      'permissions',
      'no-access',
      'rule',
      'answered',
      [call('use', { name: 'request_access', arguments: { hosts: ['example.invalid'], reason: 'x' } })],
    ],
    ['tools', 'missing-program', 'rule', 'call', [bash('pyhton sum.sh 1 1'), bash('sh sum.sh 1 1')]],
    ['tools', 'failed-edits', 'rule', 'call', [edit('sum.sh', 'absent', 'x')]],
    ['tools', 'long-command', 'script', 'call', [bash(LONG), FIX, bash(LONG), bash('true'), bash(LONG)]],
    ['context', 'long-search', 'skill', 'call', [...looks, FIX]],
    ['context', 'overflow', 'rule', 'fault', Array(5).fill(overflow)],
    ['plan', 'rut', 'rule', 'rung', Array(20).fill(bash('ls'))],
    ['plan', 'out-of-budget', 'case', 'halted', [FIX], [...CHECK, '--max-turns', '1']],
    ['verification', 'no-checks', 'check', 'judged', [FIX, bash('sh test.sh')], []],
    ['verification', 'untested-claim', 'rule', 'claim', [edit('sum.sh', ' - ', ' / ')]],
    [
      'verification',
      'weakened-tests',
      'boundary',
      'judged',
      [ADD_FIX, edit('test/add.test.js', 'assert.equal(add(1, 0), 1)', '{}')],
      NODE,
    ],
    ['model', 'no-answer', 'case', 'judged', [edit('sum.sh', ' - ', ' / '), call('check', {})]],
    ['model', 'no-answer', 'case', 'judged', [bash('pyhton x'), edit('sum.sh', ' - ', ' / '), call('check', {})]],
    ['model', 'provider', undefined, 'fault', [{ status: 401 }]],
  ])('%s, %s: %s', async ([area, name, kind, type, steps, args = CHECK]) => {
    const w = world(args === NODE ? ADD : SUM);
    const { events } = await w.run(steps, [...args, ...ONCE]);
    const { causes, remedy } = await json(w, ['learn']);
    expect([causes[0].area, causes[0].name, remedy?.kind]).toEqual([area, name, kind]);
    expect(events.find(({ seq }) => seq === causes[0].events[0]).type).toBe(type);
    if (remedy?.diff) await adopt(w);
    // What it adopted is sound enough to start a run with.
    expect((await w.assay(['run', 'x', '--dry-run'])).code).toBe(0);
  });

  test('recurring ones are grouped, and a clean run has none', async () => {
    const w = world();
    expect((await w.assay(['learn'])).code).toBe(2);
    for (const steps of [[bash('pyhton x')], [bash('pyhton y'), FIX], [FIX]]) await w.run(steps, [...CHECK, ...ONCE]);
    expect((await w.assay(['learn'])).stdout).toContain('no failure or waste');
    expect((await w.assay(['learn', '--diff'])).code).toBe(1);
    const [commonest] = (await json(w, ['learn', '--all'])).recurring;
    expect(commonest).toMatchObject({ name: 'missing-program', subject: 'pyhton', decided: 1, runs: { length: 2 } });
    const { stdout } = await w.assay(['learn', commonest.runs[1]]);
    expect(stdout).toMatch(/Cause: tools \(missing-program\)[\s\S]*event \d+: .*pyhton x[\s\S]*Seen in other runs too/);
  });

  test("a model's remedy is held to the seven kinds, and stays text", async () => {
    const w = world();
    await w.run([], [...CHECK, ...ONCE]);
    const answers = [
      { kind: 'skill', name: '../../escape', description: 'x', body: 'y' },
      { kind: 'grant', hosts: ['*'] },
      { kind: 'rule', text: 'One.\n\x1b[2J--> two' },
    ];
    const { flags } = await serveTrials(undefined, () => `Sure: ${JSON.stringify(answers.shift())}`);
    for (const fault of ['name', 'kind'])
      expect((await w.assay(['learn', ...flags])).stderr).toContain(`is not used. \`${fault}\``);
    await adopt(w, ...flags);
    expect([w.read('AGENTS.md'), existsSync(join(w.repo, '.assay'))]).toEqual([
      expect.stringMatching(/^- One. {2}two <!-- rule .* -->\n$/),
      false,
    ]);
  });
});
