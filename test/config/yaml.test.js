import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseDocument } from '../../src/config/files/document.ts';
import { CHECK, SUM, world, writeFiles } from '../support/world.js';

test.each([
  'checks:\n  - ! grep -r debugger src',
  'checks: [! grep -r debugger src]',
  'checks:\n  - run: ! [ -f core ]',
  'checks:\n  - ! "$CC" --version',
  'checks:\n  - !grep -r debugger src',
  'checks:\n  - !! grep x',
  'scope:\n  - !src/generated/**',
  'scope:\n  - ! src/generated/**',
  'scope:\n  - **/*.js',
  'checks:\n  - &>/dev/null make',
  'goal: &nbsp; is shown raw',
  'goal: Make the button #ff0000 on hover',
  'goal: fix issue #12',
  'goal: fix issue  #12',
  'goal: fix issue # 12',
  'goal: #12 is still broken',
  'goal: Add a ## Usage heading',
  'goal: Show the # of rows',
  'goal: Skip lines that start with # in the parser',
  'goal: Strip "a # b" down to a',
  'goal: Make the button\n  #ff0000 on hover',
  'goal:\n  Make the button\n  red and #fff on hover',
  'constraints:\n  - Keep the #include order',
  'tasks:\n  - name: a\n    goal: Close #7',
  'checks:\n  - grep -q "a # b" notes',
  "checks:\n  - grep -c ' #' notes",
  'checks:\n  - grep -q #ff0000 style.css',
  'checks:\n  - run: make\n    failIf: # fail [1-9]',
  'checks:\n  - run: make\n    failIf: error #\\d+',
  'env:\n  COLOUR: #ff0000',
  'env:\n  TITLE: build #4',
])('refused, with the line and the remedy: %j', (text) => {
  for (const saved of [text, `${text}\n`.replaceAll('\n', '\r\n')])
    expect(() => parseDocument(saved, 'a.yaml')).toThrow(/^a\.yaml, line \d: [\s\S]*quotes/);
});

test.each([
  ['goal: Fix it. # soon', { goal: 'Fix it.' }],
  ['goal: Use C # and F \r\nprove: true # why', { goal: 'Use C # and F', prove: true }],
  ['constraints:\n  - Keep\n    every # as it is\n  - b  # why', { constraints: ['Keep every # as it is', 'b'] }],
  ['goal: Fix it   #soon', { goal: 'Fix it' }],
  ["goal: Don't break it  # it's used (a lot)", { goal: "Don't break it" }],
  ['goal: Port it to C# and F#', { goal: 'Port it to C# and F#' }],
  ['goal: "Fix #12" #13 is next', { goal: 'Fix #12' }],
  ['goal: | #why\n  ! Fix #12', { goal: '! Fix #12\n' }],
  ['goal: # what to do\n  Fix it', { goal: 'Fix it' }],
  ['goal: Fix it\n#12 is next\nprotect: #none', { goal: 'Fix it', protect: null }],
  ['checks: #all\n  - npm test #unit\n  #- make\n  - "! grep x" # none', { checks: ['npm test', '! grep x'] }],
  ['checks:\n  - pytest -q # see #12\n  - test ! -f "a" # "b"', { checks: ['pytest -q', 'test ! -f "a"'] }],
  ['budget:\n  turns: 5 #10\n  time: 5m #10m', { budget: { turns: 5, time: '5m' } }],
  ['env: #none yet\nconstraints: #none', { env: null, constraints: null }],
  ['build: &make make all\nchecks: &unused [*make]', { build: 'make all', checks: ['make all'] }],
  ['goal: !!str 12', { goal: '12' }],
  ['defaults: { env: { V: 1.10 } }', { defaults: { env: { V: '1.10' } } }],
])('read as meant: %j', (text, meant) => {
  expect(parseDocument(text, 'a.yaml')).toEqual(meant);
});

test('all the YAML of the manual, the examples and the suite is read', () => {
  const tracked = (...globs) =>
    execFileSync('git', ['ls-files', ...globs], { encoding: 'utf8' })
      .trim()
      .split('\n');
  const texts = [
    ...tracked('examples/*.yaml', 'suite/*.yaml').map((file) => [readFileSync(file, 'utf8'), file]),
    ...tracked('README.md', 'docs/*.md').flatMap((file) =>
      [...readFileSync(file, 'utf8').matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text]) => [text, file]),
    ),
  ];
  expect(texts.length).toBeGreaterThan(30);
  for (const [text, file] of texts) expect(parseDocument(text, file)).toBeTypeOf('object');
});

test('every reader exits 2 on it', async () => {
  const [bang, hash] = ['checks:\n  - ! grep -r debugger src\n', 'goal: Make the button #ff0000 on hover\n'];
  const run = ['run', 'g', '--dry-run'];
  const cases = [
    ['home/task.yaml', bang, [...run, '--contract', '../task.yaml']],
    ['home/task.yaml', hash, ['run', '--dry-run', '--contract', '../task.yaml']],
    ['home/project/.assay/config.yaml', bang, run],
    ['state/config.yaml', bang, ['verify']],
    ['home/fleet.yaml', `tasks:\n  - name: a\n    ${hash}`, ['fleet', '../fleet.yaml', '--dry-run']],
    ['home/suite/a/task.yaml', hash, ['eval', '../suite']],
    ['home/script.yaml', 'replies:\n  - text: Closes #12\n', ['run', 'g', ...CHECK, '-m', 'scripted/../script.yaml']],
  ];
  for (const [file, text, args] of cases) {
    const w = world();
    writeFiles(w.root, { [file]: text, 'home/suite/a/repo/a': '' });
    const { code, stderr } = await w.assay(args);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`${join(w.root, file)}, line `)]);
    expect(stderr).toContain('in quotes');
  }
});

test('a goal with a # in it is read whole', async () => {
  const w = world();
  writeFiles(w.root, { 'home/task.yaml': 'goal: Use C # and F\nchecks: sh test.sh # quick\n' });
  const { code, stdout } = await w.assay([
    'run',
    '--dry-run',
    '--json',
    '--contract',
    '../task.yaml',
    '-m',
    'ollama/x',
  ]);
  expect([code, stdout]).toEqual([0, expect.stringContaining('"Use C # and F"')]);
  expect(stdout).not.toContain('quick');
});

test("a skill's front matter keeps its text, and is not skipped for another agent's fields", async () => {
  const skill = (fields) => `---\n${fields}\n---\nDo it.\n`;
  const w = world({
    ...SUM,
    '.assay/skills/a/SKILL.md': skill('description:\n  ! Paint it #ff0000 on hover\nwhen_to_use: see #12'),
    '.assay/skills/b/SKILL.md': skill('name: fix #12\ndescription: Cut.'),
    '.assay/skills/c/SKILL.md': skill('description: Only by hand.\ndisable_model_invocation: yes'),
  });
  const { requests, stderr } = await w.run([], [...CHECK, '--attempts', '1']);
  expect(requests[0].raw).toContain('! Paint it #ff0000 on hover');
  expect(requests[0].raw).not.toContain('Only by hand.');
  expect(stderr).toMatch(/b\/SKILL\.md was skipped: in its `name`.*quotes/);
});
