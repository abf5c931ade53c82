// What assay assumes of git, against repositories and settings that are less usual.
import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { bash, CHECK, edit, FIX, SUM, which, world } from '../support/world.js';

const newGit = process.env.PATH.split(':')
  .map((folder) => `${folder}/git`)
  .find((git) => /ref-format/.test(spawnSync(git, ['init', '-h'], { encoding: 'utf8' }).output?.join()));

describe.skipIf(!newGit && !process.env.ASSAY_TEST_ALL)("with git 3's defaults", () => {
  function modern() {
    const w = world(SUM, { git: false });
    w.env.PATH = `${newGit.slice(0, -4)}:${w.env.PATH}`;
    w.sh('git config --global safe.bareRepository explicit');
    w.sh('git init -q --ref-format=reftable --object-format=sha256; git add -A; git commit -qm start');
    return w;
  }

  test('a run, a branch and its verification work', async () => {
    const w = modern();
    const { result, told } = await w.run([bash('git status --short --branch'), FIX]);
    expect([told[0].trim(), result.reasons]).toEqual(['## main', []]);
    expect((await w.assay(['apply', '--branch', 'b'])).code).toBe(0);
    expect(w.sh('git log -1 --format=%B b')).toContain('Assay-Verdict: verified\n');
    expect((await w.verify([...CHECK, '--base', 'main', '--head', 'b'])).result.verdict).toBe('verified');
  });

  test.each([
    ['-b other', '## other'],
    ['--detach', '## HEAD (no branch)'],
  ])('a linked worktree made with %s has its own HEAD inside', async (how, status) => {
    const w = modern();
    w.sh(`git worktree add -q ${how} ../linked; cd ../linked; echo x > new; git add new; git commit -qm new`);
    const { told } = await w.run([bash('git status --short --branch'), FIX], CHECK, { cwd: `${w.home}/linked` });
    expect(told[0].trim()).toBe(status);
  });
});

test('no hook of the repository runs, as the agent may have written it', async () => {
  const hook = '#!/bin/sh\ntouch "$HOME/ran"\n';
  const w = world({ ...SUM, '.hooks/post-index-change': hook, '.hooks/reference-transaction': hook });
  w.sh('git config core.hooksPath .hooks');
  await w.run([FIX]);
  expect((await w.assay(['apply', '--branch', 'b'])).code).toBe(0);
  expect((await w.verify([...CHECK, '--base', 'main', '--head', 'b'])).code).toBe(0);
  expect(w.has('../ran')).toBe(false);
});

test.each(['git config core.autocrlf input', 'echo "* text=auto" > .git/info/attributes'])(
  'a file that was committed with CRLF keeps it on a branch, after %s',
  async (setting) => {
    const w = world({ 'a.txt': 'a\r\nb\r\n', 'b.txt': 'b\r\n' });
    w.sh(setting);
    await w.run([edit('a.txt', 'a', 'x')], ['--check', 'true', '--no-prove']);
    expect((await w.assay(['apply', '--branch', 'one'])).stderr).not.toMatch(/conflict|not exactly/);
    expect(w.sh('git show one:a.txt')).toBe('x\r\nb\r\n');
  },
);

test('a branch leaves no shared index behind, and its message is UTF-8 whatever the setting', async () => {
  const w = world();
  w.sh('git config core.splitIndex true; git config i18n.commitEncoding ISO-8859-1');
  await w.run([FIX], CHECK, { goal: ['Fix the café.'] });
  await w.assay(['apply', '--branch', 'b']);
  expect(w.sh('ls .git')).not.toContain('sharedindex');
  expect(w.sh('git log -1 --encoding=UTF-8 --format=%s b')).toBe('Fix the café.\n');
});

test('a branch of a repository whose files all differ from their blobs asks git a bounded number of times', async () => {
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`f${n}.txt`, `${n}\r\n`]));
  const w = world({ ...SUM, ...many, '.gitattributes': '*.txt text eol=crlf\n' });
  await w.run([FIX]);
  w.shim({ git: `#!/bin/sh\necho >> ${w.root}/calls\nexec ${which('git')} "$@"\n` });
  await w.assay(['apply', '--branch', 'b']);
  expect(w.sh('git log -1 --format=%B b')).toContain('Assay-Verdict: verified\n');
  expect(Number(w.sh(`wc -l < ${w.root}/calls`))).toBeLessThan(40);
});

test('objects that a power cut emptied are named, with a remedy that works', async () => {
  const w = world();
  await w.run([FIX]);
  w.sh(`find ${w.state} -path '*/objects/??/*' -type f -exec chmod u+w {} + -exec truncate -s 0 {} +`);
  const { stderr } = await w.assay(['apply']);
  w.sh(/rm -rf \S+/.exec(stderr)[0]);
  expect((await w.assay(['apply'])).code).toBe(0);
  expect((await w.run([], [...CHECK, '--no-prove'])).code).not.toBe(2);
  w.sh('sh test.sh');
});

test('a git that is killed is said to be', async () => {
  const w = world();
  w.shim({ git: '#!/bin/sh\nkill -9 $$\n' });
  expect((await w.run([FIX])).stderr).toMatch(/git ls-files failed in .*: ended by SIGKILL/);
});

test('a revision cannot be an option', async () => {
  expect((await world().verify([...CHECK, '--base=--all'])).stderr).toContain('--all is not a commit');
});

test("the git that reads the agent's files has none of the person's variables", async () => {
  const w = world();
  const spy = `case "$GIT_WORK_TREE $*" in */agent/files*update-index*--add*) env > "$GIT_DIR/seen";; esac`;
  w.shim({ git: `#!/bin/sh\n${spy}\nexec ${which('git')} "$@"\n` });
  expect((await w.run([FIX])).code).toBe(0);
  expect(w.sh(`cat ${w.state}/repos/*/git/seen`)).not.toMatch(/made-up|HOME/);
});

test.each([
  ['conf', 'git update-index --skip-worktree conf; echo on > conf'],
  ['conf', 'git update-index --assume-unchanged conf; echo on > conf'],
  ['conf', 'chmod +x conf'],
  ['lib', 'git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm sub; echo on > lib/conf'],
])('a branch says that %s is not what was checked, after %s', async (path, change) => {
  const w = world({ ...SUM, conf: 'off\n' });
  w.sh(change);
  await w.run([FIX]);
  expect((await w.assay(['apply', '--branch', 'b'])).stderr).toMatch(
    new RegExp(`not exactly what was checked.*${path}`),
  );
});
