import { readdirSync, watch } from 'node:fs';
import { expect, test } from 'vitest';
import { bash, FIX, SUM, world, write } from '../support/world.js';

const FILES = Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`many/${n}`, 'old\n']));

test('an apply that is killed at any stage is finished by the next, and leaves no strays', async () => {
  const w = world({ ...FILES, 'gone/deep/a': '', 'folder/a': '', file: '', mine: '1\n2\n3\n4\n5\n' });
  const change =
    'sed -i s/old/new/ many/*; sed -i s/1/one/ mine; rm -r gone folder file; mkdir file; touch folder file/a';
  const { result } = await w.run([bash(change)], ['--check', 'true', '--no-prove']);
  w.sh(`cp -a ${result.record} ${w.root}/unapplied`);
  // As it begins to write, as it replaces the files, and as it adds to the record.
  for (const watched of [w.repo, `${w.repo}/many`, result.record]) {
    w.sh(
      `git checkout -q .; git clean -fdq; sed -i s/5/five/ mine; rm -r ${result.record}; cp -a ${w.root}/unapplied ${result.record}`,
    );
    const onStart = (child) => {
      const watcher = watch(watched, () => child.kill('SIGKILL'));
      child.on('close', () => watcher.close());
    };
    expect((await w.assay(['apply'], { onStart })).code).toBe('SIGKILL');
    expect(w.sh("cat many/* | grep -cxE 'old|new'; git status --short | grep -c assay || true")).toBe('600\n0\n');

    expect(await w.assay(['apply']), watched).toMatchObject({ code: 0 });
    expect(readdirSync(w.repo).sort()).toEqual(['.git', 'file', 'folder', 'many', 'mine']);
    expect(w.sh('cat many/* | grep -c new; cat mine folder file/a')).toBe('600\none\n2\n3\n4\nfive\n');
    expect((await w.assay(['audit'])).code).toBe(0);
    expect(w.sh(`grep -c '"type":"applied"' ${result.record}/ledger.jsonl`)).toBe('1\n');
  }
});

test('apply says when the checkout is no longer the tree that was checked', async () => {
  const w = world({ ...SUM, '.gitignore': '*.log\n', other: '', gone: '' });
  await w.run([FIX, write('new', '')]);
  const apply = async () => {
    const { code, stdout, stderr } = await w.assay(['apply', '--json']);
    const { differing, isAsChecked } = JSON.parse(stdout);
    return [
      code,
      differing,
      isAsChecked,
      /no longer the tree that was checked: it differs in (.*?)\. /.exec(stderr)?.[1],
    ];
  };
  w.sh('echo x > other; rm gone; touch added a.log; git add -A; git commit -qm later');
  const drifted = [0, ['added', 'gone', 'other'], false, 'added, gone, other'];
  expect([await apply(), await apply()]).toEqual([drifted, drifted]);
  w.sh('git reset -q --hard HEAD^; rm new; echo new > .git/info/exclude');
  expect(await apply()).toEqual([0, [], true, undefined]);
});
