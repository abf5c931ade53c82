import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { editor } from '../../support/editor.js';
import { serve } from '../../support/server.js';
import { bash, call, DONE, edit, ONCE, world, write } from '../../support/world.js';

const ANY = ['--check', 'true', '--no-prove', ...ONCE];
const IN_PLACE = [...ANY, '--in-place'];
const read = (path) => call('read', { path });
const REFUSED = expect.stringMatching(/^Nothing was changed: .* has changed since.*Read it again/);
const WROTE = expect.stringMatching(/^Wrote/);

/** The person saves `files` while the model is thinking of its next step. */
const saving = (w, files, step) => async () => {
  await sleep(50);
  w.write(files);
  await sleep(50);
  return step;
};

test('write refuses a file that the person saved, however the model came to know it', async () => {
  const w = world({ read: 'a\n', shown: 'a\n', edited: 'a\n', written: 'a\n', same: 'a\n' });
  const mine = { read: 'mine\n', shown: 'mine\n', edited: 'a\nmine\n', written: 'mine\n', new: 'mine\n' };
  const { told } = await w.run(
    [
      ...[read('./read'), bash('cat shown'), read('edited'), write('written', 'b\n'), read('same')],
      saving(w, { ...mine, same: 'a\n' }, edit('edited', 'a', 'b')),
      ...[`${w.repo}/read`, 'shown', 'edited', 'written', 'new', 'same'].map((path) => write(path, 'lost\n')),
    ],
    IN_PLACE,
  );
  expect(told.slice(6)).toEqual([...Array(5).fill(REFUSED), WROTE]);
  expect(Object.keys(mine).map((name) => w.read(name))).toEqual(Object.values({ ...mine, edited: 'b\nmine\n' }));
});

test('what the model read, wrote or made itself can be written, beside a formatter too', async () => {
  const w = world({ a: 'a\n', unread: 'a\n' });
  const steps = [
    ...[read('a'), saving(w, { a: 'mine\n' }, read('a')), write('a', 'ugly 1\n'), write('a', 'ugly 2\n')],
    ...[edit('a', '2', '3'), write('a', '4\n'), bash('echo x > made'), write('made', 'y\n'), write('unread', 'b\n')],
  ];
  for (const afterEdit of [[], ['sed -i s/ugly/neat/ "$FILE"']]) {
    const { events } = await w.run(steps, [...IN_PLACE, ...w.contract({ afterEdit })]);
    expect(events.filter(({ type, isError }) => type === 'result' && isError)).toEqual([]);
    expect([w.read('a'), w.read('made')]).toEqual(['4\n', 'y\n']);
  }
});

test('a read counts after it has left the context, and after a resume', async () => {
  const w = world({ a: 'a line of it\n'.repeat(200) });
  const fill = [1, 2, 3, 4, 5, 6].map((n) => bash(`seq ${n}000 ${n}900`));
  const stop = { status: 401, body: '{}' };
  const first = await w.run(
    [read('a'), ...fill, stop, write('a', 'lost\n')],
    [...IN_PLACE, '--context-window', '5000'],
  );
  expect([first.code, first.events.some(({ type }) => type === 'evicted' || type === 'recapped')]).toEqual([5, true]);
  // With an old time, as a file that is put back from a backup has.
  w.sh('echo mine > a; touch -d 2020-01-01 a');
  expect([(await w.resume()).told.at(-1), w.read('a')]).toEqual([REFUSED, 'mine\n']);
});

test("in a session, an undo leaves a file free to write, and the person's save does not", async () => {
  const w = world({ a: 'a\n' });
  const { url } = await serve(['1', '2', '3'].flatMap((content) => [write('a', content), DONE]));
  const e = await editor(w, url, ANY);
  for (const message of ['One', '/undo', 'Two']) await e.prompt(message);
  expect(w.read('a')).toBe('2');
  w.write({ a: 'mine' });
  await e.prompt('Three');
  await e.close();
  expect(w.read('a')).toBe('mine');
});

test('in a private copy, write refuses a file that a command changed after the read', async () => {
  const steps = [read('a'), bash('echo more >> a'), write('a', 'b\n'), read('a'), write('a', 'b\n')];
  const { told } = await world({ a: 'a\n' }).run(steps, ANY);
  expect([told[2], told[4]]).toEqual([REFUSED, WROTE]);
});

test('write keeps a byte order mark and line ends, and leaves other encodings to edit', async () => {
  const latin = Buffer.from('caf\xe9\r\nold\r\n', 'latin1');
  const wide = Buffer.from('\ufeffold\n', 'utf16le');
  const texts = {
    windows: ['\ufeffé\r\nold\r\n', 'é\nnew\nmore', '\ufeffé\r\nnew\r\nmore'],
    spelt: ['\ufeffold\r\n', '\ufeffnew\r\n', '\ufeffnew\r\n'],
    mixed: ['a\r\n\nb\nc\n\r\n', 'a\n\nnew\nc\n\n', 'a\r\n\nnew\nc\n\r\n'],
    classic: ['a\rb\r', 'a\nc\n', 'a\rc\r'],
    progress: ['1\r2\n', '1\r3\n', '1\r3\n'],
  };
  const each = (at) => Object.fromEntries(Object.entries(texts).map(([name, forms]) => [name, forms[at]]));
  const w = world({ ...each(0), latin, wide });
  const { told } = await w.run(
    [
      ...[
        read('latin'),
        write('latin', 'caf\ufffd\nnew\n'),
        edit('latin', 'caf\ufffd', 'caf\ufffds'),
        write('wide', 'new\n'),
      ],
      edit('latin', 'old', 'new\nmore'),
      ...Object.entries(each(1)).map(([name, content]) => write(name, content)),
    ],
    [...ANY, '--apply'],
  );
  expect(told.slice(1, 4).join('\n')).toMatch(
    /not UTF-8.*Use edit.*\nNothing was changed.*\nNothing was changed.*UTF-16/s,
  );
  expect([w.read('latin', 'latin1'), w.read('wide', null)]).toEqual(['caf\xe9\r\nnew\r\nmore\r\n', wide]);
  expect(Object.keys(texts).map((name) => w.read(name))).toEqual(Object.values(each(2)));
});
