import { watch } from 'node:fs';
import { expect, test } from 'vitest';
import { bash, CHECK, edit, FIX, fingerprint, SUM, world, write } from '../support/world.js';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const CHANGE = [edit('lines', 'one', 'ONE'), write('new/file', 'new\n'), bash('rm old'), FIX];
const project = () => world({ ...SUM, lines: LINES, old: 'old\n' });

test("apply merges with the person's edits, keeps permissions, and leaves git alone", async () => {
  const w = project();
  await w.run(CHANGE);
  w.sh('perl -pi -e s/seven/SEVEN/ lines; chmod 600 lines; git gc -q --prune=now');
  const git = fingerprint(`${w.repo}/.git`);
  const { code, stderr } = await w.assay(['apply']);
  expect(code).toBe(0);
  expect(stderr).toContain('Merged with other changes in lines');
  expect(w.read('lines')).toBe(LINES.replace('one', 'ONE').replace('seven', 'SEVEN'));
  expect(w.sh('find lines -perm 600; ls -A')).toBe('lines\n.git\nlines\nnew\nsum.sh\ntest.sh\n');
  expect(fingerprint(`${w.repo}/.git`)).toEqual(git);
  expect((await w.assay(['apply'])).stderr).toContain('already in the checkout');
});

test('a conflict of any kind is named, and changes nothing', async () => {
  const w = project();
  await w.run(CHANGE);
  const conflicts = {
    'perl -pi -e s/one/uno/ lines': 'lines',
    'rm lines': 'lines',
    'echo more >> old': 'old',
    'mkdir new; echo mine > new/file': 'new/file',
    'mkdir -p ../outside; ln -s ../outside new': 'new/file',
    'mkdir -p new/file; touch new/file/mine': 'new/file',
  };
  for (const [meddling, path] of Object.entries(conflicts)) {
    w.sh(`git checkout -q .; git clean -fdq; ${meddling}`);
    const before = fingerprint(w.home);
    const { code, stderr } = await w.assay(['apply']);
    expect([code, fingerprint(w.home)], meddling).toEqual([1, before]);
    expect(stderr).toContain(`in ${path}. Nothing was changed.`);
  }
});

test('a signal while the files are being written does not leave the patch half applied', async () => {
  const w = world(Object.fromEntries(Array.from({ length: 1500 }, (_, n) => [`many/${n}`, 'old\n'])));
  await w.run([bash('perl -pi -e s/old/new/ many/*')], ['--check', 'true', '--no-prove']);
  const onStart = (child) => {
    const watcher = watch(w.repo, () => child.kill('SIGTERM') && watcher.close());
    child.on('close', () => watcher.close());
  };
  expect((await w.assay(['apply'], { onStart })).code).toBe(0);
  expect(w.sh('cat many/* | grep -c new; ls -A')).toBe('1500\n.git\nmany\n');
});

test('only a verified patch applies without --force, and forcing is recorded', async () => {
  const w = world();
  const { code, file } = await w.run([write('other', 'x')], [...CHECK, '--attempts', '1', '--apply']);
  const refused = await w.assay(['apply']);
  expect([code, refused.code, w.has('other')]).toEqual([1, 1, false]);
  expect(refused.stderr).toContain('--force');
  expect((await w.assay(['apply', '--force', '--reason', 'the test is wrong'])).code).toBe(0);
  expect(w.has('other')).toBe(true);
  expect(JSON.parse(file('ledger.jsonl').trim().split('\n').at(-1))).toMatchObject({
    type: 'applied',
    by: 'test',
    forced: true,
    reason: 'the test is wrong',
  });
  expect(file('packet.md')).toContain('by force: the test is wrong');
});

test('--apply that meets a conflict still prints the result, and exits 1', async () => {
  const w = world();
  const meddle = () => {
    w.write({ 'sum.sh': 'mine\n' });
    return FIX;
  };
  const { code, result } = await w.run([meddle], [...CHECK, '--apply']);
  expect([code, result.verdict, w.read('sum.sh')]).toEqual([1, 'verified', 'mine\n']);
});

test('--branch commits the patch alone, and leaves the checkout, the index and HEAD', async () => {
  const w = project();
  w.sh('perl -pi -e s/seven/SEVEN/ lines; echo wip > wip; git add wip');
  const { result } = await w.run(CHANGE);
  const status = () => w.sh('git status --short --branch; git rev-parse HEAD; cat lines');
  const before = status();
  const applied = await w.assay(['apply', result.run, '--branch', 'fix/sum']);
  expect(applied).toMatchObject({ code: 0, stderr: expect.stringMatching(/not exactly what was checked.*wip/) });
  expect(status()).toBe(before);
  expect(w.sh('git diff --name-status main fix/sum')).toBe('M\tlines\nA\tnew/file\nD\told\nM\tsum.sh\n');
  expect(w.sh('git show fix/sum:lines')).toBe(LINES.replace('one', 'ONE'));
  expect(w.sh('git log -1 --format=%B fix/sum')).toContain(`Fix it.\n\nAssay-Run: ${result.run}`);
  expect(w.sh('git log -1 --format=%B fix/sum')).toContain('verified, on files that differ');
  w.sh('git mv lines renamed; git commit -qam moved');
  expect((await w.assay(['apply', '--branch', 'later'])).stderr).toContain('conflicts with HEAD in lines');
  for (const name of ['fix/sum', 'bad..name', '-x'])
    expect((await w.assay(['apply', `--branch=${name}`])).code).toBe(2);
});

test("--branch follows the repository's line-end rules, and works before the first commit", async () => {
  const w = world({ '.gitattributes': '*.txt text eol=crlf\n', 'a.txt': 'a\r\nb\r\n', 'b.txt': 'b\r\n' });
  await w.run([edit('a.txt', 'a', 'x')], ['--check', 'true', '--no-prove']);
  await w.assay(['apply', '--branch', 'one']);
  expect(w.sh('git show one:a.txt')).toBe('x\nb\n');
  expect(w.sh('git log -1 --format=%B one')).toContain('Assay-Verdict: verified\n');
  w.sh('rm -rf .git ../.gitconfig; git init -q');
  await w.assay(['apply', '--branch', 'first']);
  expect(w.sh('git ls-tree --name-only first')).toBe('.gitattributes\na.txt\nb.txt\n');
});
