// In place, nothing of the person's that git lacks is lost.
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editor } from '../support/editor.js';
import { serve } from '../support/server.js';
import {
  asOrdinaryUser,
  bash,
  CHECK,
  call,
  canDrop,
  DONE,
  FIX,
  MACHINES,
  ONCE,
  SUM,
  world,
  write,
} from '../support/world.js';

const IN_PLACE = [...CHECK, '--in-place'];
const until = (check) => expect.poll(check, { timeout: 30_000 }).toBe(true);
const losses = (events) => events.filter(({ type }) => type === 'lost');

function withData(more = {}) {
  const w = world({ ...SUM, '.gitignore': 'data\n*.log\n' });
  w.write({ 'data/raw.csv': '1,2\n', 'data/deep/é.txt': 'kept', ...more });
  return w;
}

test('in a session, what git clean deletes is named at once, and /undo restores it', async () => {
  const w = withData({ 'data/run': '#!/bin/sh\n', 'node_modules/a/index.js': '', 'data/__pycache__/a.pyc': '' });
  w.sh("mkdir data/empty; ln -s raw.csv data/latest; printf odd > data/$'\\xe9'");
  const look = () =>
    w.sh("find data -name __pycache__ -prune -o -type d -print -o -printf '%p %M %s %l %Ts\\n' | LC_ALL=C sort");
  const before = look();
  const { url, requests } = await serve([bash('git clean -fdx'), FIX]);
  const session = await editor(w, url);
  await session.prompt('Tidy');
  expect(w.has('data')).toBe(false);
  expect(session.said).toMatch(/deleted .*data\/raw\.csv/);
  expect(session.said).not.toMatch(/node_modules|pyc/);
  expect(JSON.stringify(requests[1])).toContain("the person's own files");
  await session.prompt('/undo');
  expect(session.said).toMatch(/Restored: .*data\/raw\.csv/);
  expect(look()).toBe(before);
  expect(w.read('sum.sh')).toBe(SUM['sum.sh']);
});

test('with --in-place the packet points to plain copies, which stay until gc', async () => {
  const w = withData({ 'same.log': 'same' });
  w.sh('truncate -s 101M big.bin; printf start | dd of=big.bin conv=notrunc status=none');
  const { events, file, stderr } = await w.run(
    [
      bash('echo 3,4 > data/raw.csv; rm big.bin; printf same > same.log; echo new > data/new'),
      write('data/deep/é.txt', 'x'),
      FIX,
    ],
    IN_PLACE,
  );
  const [first, second] = losses(events);
  expect(first).toMatchObject({ deleted: ['big.bin'], rewritten: ['data/raw.csv'] });
  expect(second).toMatchObject({ deleted: [], rewritten: ['data/deep/é.txt'] });
  expect(first.folder.startsWith(w.state)).toBe(true);
  expect(stderr).toContain(first.folder);
  expect(readFileSync(join(first.folder, 'data/raw.csv'), 'utf8')).toBe('1,2\n');
  expect(readdirSync(join(first.folder, '..')).sort()).toEqual(['1', '2', 'damage.json']);
  expect(file('packet.md')).toMatch(/not in the patch: .*data\/new/);

  for (const [, command] of file('packet.md').matchAll(/`(cp -Rp .*?)`/g)) w.sh(command);
  expect([w.read('data/raw.csv'), w.read('data/deep/é.txt'), w.sh('head -c5 big.bin')]).toEqual([
    '1,2\n',
    'kept',
    'start',
  ]);
  expect((await w.assay(['gc', '--older-than', '0s', '--keep', '0', '--applied'])).code).toBe(0);
  expect(existsSync(first.folder)).toBe(false);
});

test('a change of permissions is named, and /undo takes it back', async () => {
  const w = withData();
  w.sh('chmod 600 data/raw.csv');
  const session = await editor(w, (await serve([bash('chmod 777 data/raw.csv; touch data/deep/*'), FIX])).url);
  await session.prompt('Share');
  expect(session.said).toContain('The agent changed the permissions of data/raw.csv.');
  await session.prompt('/undo');
  expect([lstatSync(join(w.repo, 'data/raw.csv')).mode & 0o777, w.read('data/raw.csv')]).toEqual([0o600, '1,2\n']);
});

test("a plan's rollback in place restores ignored and large files, as the last good step left them", async () => {
  const w = withData();
  w.sh('truncate -s 101M big.bin');
  const steps = [
    { step: 'Fix', files: ['sum.sh'], check: 'sh test.sh' },
    { step: 'Spoil', files: ['data'], check: 'false' },
  ];
  const script = [
    call('plan', { steps }),
    FIX,
    bash('echo 3,4 > data/raw.csv'),
    DONE,
    bash('rm -r data big.bin'),
    DONE,
  ];
  const { result, file } = await w.run(script, [...IN_PLACE, '--plan', ...ONCE]);
  expect([w.read('data/raw.csv'), w.read('data/deep/é.txt'), w.has('big.bin')]).toEqual(['3,4\n', 'kept', true]);
  expect(result.changed).toEqual(['sum.sh']);
  expect(file('packet.md')).toContain('An undo put them back');
});

test('among thousands of files, one that the person saves between two calls is theirs', async () => {
  const w = withData(Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`data/many/${n}`, 'old'])));
  const save = () => w.sh('echo saved > data/new; mv data/new data/many/1') || bash('echo x | tee data/many/[12]');
  const script = [bash('sleep 2'), save, FIX];
  const [loss, ...more] = losses((await w.run(script, IN_PLACE)).events);
  const copyOf = (name) => readFileSync(join(loss.folder, 'data/many', name), 'utf8');
  expect([copyOf('1'), copyOf('2'), more]).toEqual(['saved\n', 'old', []]);
});

test("/undo goes back turn by turn, to the person's latest version, and leaves their later edits", async () => {
  const w = withData({ 'a.log': 'a0', 'b.log': 'b0', 'c.log': 'c0' });
  const meanwhile = () => w.write({ 'late.log': 'mine' }) ?? bash('rm late.log; printf a3 > a.log');
  const { url } = await serve([
    bash('printf a1 > a.log; printf made > made.log'),
    DONE,
    bash('printf a2 > a.log; rm b.log made.log; printf c2 > c.log'),
    meanwhile,
  ]);
  const session = await editor(w, url);
  await session.prompt('One');
  w.write({ 'b.log': 'b, edited' });
  w.sh('rm data/raw.csv');
  await session.prompt('Two');
  w.write({ 'c.log': 'c, edited' });
  const now = () => ['a', 'b', 'c', 'made', 'late'].map((name) => w.read(`${name}.log`));
  await session.prompt('/undo');
  expect(now()).toEqual(['a1', 'b, edited', 'c, edited', 'made', 'mine']);
  expect(session.said).toMatch(/Not restored.*c\.log/);
  await session.prompt('/undo');
  expect(now()[0]).toBe('a0');
  expect([w.has('data/raw.csv'), session.said.includes('raw.csv')]).toEqual([false, false]);
});

test('what a process in the background deletes is named and restored too', async () => {
  const w = withData();
  const later = 'setsid sh -c "until test -e go; do sleep 0.05; done; rm -r data" >/dev/null 2>&1 &';
  const { url } = await serve([bash(later)]);
  const session = await editor(w, url);
  await session.prompt('Start');
  w.write({ go: '' });
  await until(() => !w.has('data'));
  await session.prompt('/undo');
  expect(session.said).toMatch(/left running deleted .*data\/raw\.csv/);
  expect(w.read('data/raw.csv')).toBe('1,2\n');
});

test('a kill during the command loses nothing, and /undo works in the next process', async () => {
  const w = withData();
  const { url } = await serve([bash('rm sum.sh; rm -r data; sleep 60')]);
  const session = await editor(w, url);
  session.prompt('Tidy').catch(() => {});
  await until(() => !w.has('data'));
  await session.kill();
  const [, folder] = /(\S+\/current)/.exec((await w.assay(['show'])).stdout);
  expect(readFileSync(join(folder, 'data/raw.csv'), 'utf8')).toBe('1,2\n');
  w.write({ 'later.txt': 'mine' });
  const again = await editor(w, url, CHECK, { id: session.id });
  await again.prompt('/undo');
  expect(['data/raw.csv', 'sum.sh', 'later.txt'].map((name) => w.read(name))).toEqual(['1,2\n', SUM['sum.sh'], 'mine']);
});

test('an undo never writes through a link that the agent left', async () => {
  const w = withData();
  w.sh('mkdir ../elsewhere');
  const { url } = await serve([bash('rm -r data; ln -s ../elsewhere data')]);
  const session = await editor(w, url);
  await session.prompt('Tidy');
  await session.prompt('/undo');
  expect(readdirSync(join(w.home, 'elsewhere'))).toEqual([]);
  expect([lstatSync(join(w.repo, 'data')).isDirectory(), w.read('data/raw.csv')]).toEqual([true, '1,2\n']);
});

test.runIf(canDrop)('an undo restores a file that became a folder, and one in a read-only folder', async () => {
  const w = withData();
  asOrdinaryUser(w);
  const { url } = await serve([
    bash('rm data/raw.csv data/deep/*; mkdir data/raw.csv; echo 3 > data/raw.csv/part-0; chmod a-w data/deep data'),
  ]);
  const session = await editor(w, url);
  await session.prompt('Split');
  await session.prompt('/undo');
  expect([w.read('data/raw.csv'), w.read('data/deep/é.txt')]).toEqual(['1,2\n', 'kept']);
  expect(lstatSync(join(w.repo, 'data/deep')).mode & 0o200).toBe(0);
  const [, replaced] = /What those replaced is in `(.*?)`/.exec(session.said);
  expect(readFileSync(join(replaced, 'data/raw.csv/part-0'), 'utf8')).toBe('3\n');
});

test('data too large to copy is read-only until granted', async () => {
  const w = withData();
  w.sh('truncate -s 3G data/scan.h5; mkdir data/../many.log; for n in $(seq 50); do truncate -s 90M many.log/$n; done');
  const steps = [bash('rm -rf data many.log; mv data moved; : > data/scan.h5'), FIX];
  const { events, file } = await w.run(steps, IN_PLACE);
  expect(lstatSync(join(w.repo, 'data/scan.h5')).size).toBe(3 * 2 ** 30);
  expect(readdirSync(join(w.repo, 'many.log'))).toHaveLength(50);
  expect(events.find(({ type }) => type === 'frozen').paths).toEqual(['data/scan.h5', 'many.log']);
  expect(file('packet.md')).toContain('--allow-write data/scan.h5');

  const granted = await w.run(
    [bash('rm data/scan.h5 many.log/1')],
    [...IN_PLACE, '--allow-write', 'data', '--attempts', '1'],
  );
  expect([w.has('data/scan.h5'), w.has('many.log/1')]).toEqual([false, true]);
  expect(granted.file('packet.md')).toContain('There is no copy of data/scan.h5');
});

test("a log that the person's own program keeps adding to is not blamed on each command", async () => {
  const w = withData({ 'server.log': 'start\n' });
  const addTo = (step) => () => w.sh('echo between >> server.log') || step;
  const { events } = await w.run(
    [bash('true'), addTo(bash('echo during >> server.log')), addTo(bash(': > server.log')), FIX],
    IN_PLACE,
  );
  expect(losses(events)).toHaveLength(1);
  expect(readFileSync(join(losses(events)[0].folder, 'server.log'), 'utf8')).toBe('start\nbetween\nduring\nbetween\n');
});

test.each(Object.keys(MACHINES))('what a command made that stays out of the patch is named, on %s', async (machine) => {
  const w = withData({ 'old.log': 'old', 'node_modules/a/index.js': '' });
  MACHINES[machine](w);
  w.sh('mkdir loose');
  const making =
    'echo 1 > data/result.csv; echo new > old.log; mkdir empty __pycache__; touch __pycache__/a.pyc; mkdir node_modules/b';
  const { file, result } = await w.run([bash(making), FIX]);
  expect(result.changed).toEqual(['sum.sh']);
  const [, named] = /not in the patch: (.*)\./.exec(file('packet.md').replaceAll('\\', ''));
  expect(named.split(', ').sort()).toEqual(['data/result.csv', 'empty/', 'node_modules/', 'old.log']);
});
