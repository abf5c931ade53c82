// Each job at one size and at ten times that, with a scripted model.
import { randomBytes } from 'node:crypto';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bash, CHECK, call, DONE, FIX, SUM, world, writeFiles } from '../test/support/world.js';

const IGNORED = { files: 20_000, bytes: 50_000 };

async function timed(w, args) {
  const began = Date.now();
  const { code, stderr } = await w.assay(args);
  expect(code, stderr).toBe(0);
  return Date.now() - began;
}
const best = async (w, args) => Math.min(await timed(w, args), await timed(w, args), await timed(w, args));
const megabytes = (w) => Number(w.sh(`du -sm ${w.repo} ${w.state} | tail -1 | cut -f1`));

/** Times under a fifth of a second are mostly noise. */
function compare(what, sizes, [small, large]) {
  console.table(
    Object.fromEntries(Object.keys(small).map((name) => [name, { [sizes[0]]: small[name], [sizes[1]]: large[name] }])),
  );
  for (const name of Object.keys(small))
    expect.soft(large[name], `${what}: ${name}`).toBeLessThanOrEqual(Math.max(small[name], 200) * 10);
}

async function onRepository(files) {
  const w = world({ ...SUM, '.gitignore': 'vendor\n' }, { git: false });
  for (let n = 0; n < files; n++)
    w.write({
      [`src/${Math.floor(n / 1000)}/${Math.floor(n / 20)}/${n}.js`]: `export const n${n} = '${randomBytes(900).toString('hex')}';\n`,
    });
  const filling = randomBytes(IGNORED.bytes);
  for (let n = 0; n < IGNORED.files; n++) writeFiles(w.repo, { [`vendor/${n % 400}/${n}`]: filling });
  w.sh('git init -q && git add -A && git -c gc.auto=0 commit -qm start && sync');
  await sleep(3000);

  async function run() {
    const began = Date.now();
    const { code, stderr, events, requests } = await w.run([
      bash('true'),
      bash('sleep 8'),
      call('search', { pattern: 'n4999 =' }),
      FIX,
    ]);
    expect(code, stderr).toBe(0);
    const at = (type) => Date.parse(events.findLast((event) => event.type === type).time);
    return {
      start: requests[0].at - began,
      'first call': requests[1].at - requests[0].at,
      search: requests[3].at - requests[2].at,
      snapshot: at('claim') - at('reply'),
      verification: at('judged') - at('claim'),
      'seal and clean-up': Date.now() - at('judged'),
    };
  }
  const [first, later] = [await run(), await run()];
  const figures = {
    'first start ever': first.start,
    ...later,
    apply: await timed(w, ['apply']),
    verify: await timed(w, ['verify', ...CHECK]),
  };
  figures['MB kept'] = megabytes(w);
  figures.gc = await timed(w, ['gc', '--keep', '0', '--applied', '--unapplied']);
  figures['MB after gc'] = megabytes(w);
  expect.soft(figures['MB after gc']).toBeLessThan(5);
  return figures;
}

test('repositories of 5,000 and 50,000 files, with an ignored gigabyte', async () => {
  compare('files', [5000, 50_000], [await onRepository(5000), await onRepository(50_000)]);
});

const busy = () => {
  let turn = 0;
  return ({ tools }) => (tools ? bash(`seq ${++turn * 1000} ${turn * 1000 + 250}`) : { text: 'Notes.' });
};

test('100 and 1,000 runs of 50 turns', async () => {
  const w = world();
  const { record } = (await w.run(busy(), [...CHECK, '--max-turns', '50'])).result;
  const figures = [];
  for (const [from, to] of [
    [2, 100],
    [101, 1000],
  ]) {
    w.sh(`for n in $(seq ${from} ${to}); do cp -al ${basename(record)} 20200101-000000-$n; done`, dirname(record));
    figures.push({ list: await best(w, ['list']), 'show, the latest': await best(w, ['show']) });
  }
  compare('runs', [100, 1000], figures);
});

test('runs of 500 and 5,000 turns', async () => {
  const figures = [];
  for (const turns of [500, 5000]) {
    const w = world();
    let [model, asked] = [busy()];
    const flags = [...CHECK, '--max-turns', `${turns}`, '--context-window', '200000'];
    expect((await w.run((body) => model(body), flags)).code).toBe(5);
    const row = {
      audit: await best(w, ['audit']),
      show: await best(w, ['show']),
      'show --html': await best(w, ['show', '--html', `${w.root}/page.html`]),
    };
    model = () => {
      const step = asked ? DONE : FIX;
      asked ??= Date.now();
      return step;
    };
    const began = Date.now();
    await timed(w, ['resume', '--max-turns', '6000']);
    figures.push({ ...row, 'resume, to its first request': asked - began, 'MB kept': megabytes(w) });
  }
  compare('turns', [500, 5000], figures);
});
