// A file over 100 MB is changed, checked and applied like any other.
import { expect, test } from 'vitest';
import { bash, CHECK, call, DONE, FIX, MACHINES, ONCE, SUM, world } from '../support/world.js';

const setStart = (text) => `printf ${text} | dd of=data/big conv=notrunc 2>/dev/null`;
const startsWith = (text) => `test "$(head -c 3 data/big)" = ${text}`;

function withLarge({ isTracked = false } = {}) {
  const w = world({ ...SUM, 'data/note': '' });
  w.sh(`truncate -s 101M data/big; ${setStart('old')}`);
  if (isTracked) w.sh('git -c core.looseCompression=1 add .; git commit -qm big');
  return w;
}

test.each(['this bubblewrap', 'no overlays at all'])(
  'on %s, one that is only read or touched is no change, and one that is deleted is',
  async (machine) => {
    const w = withLarge();
    MACHINES[machine](w);
    const kept = await w.run([bash('touch data/big'), FIX], ['--check', `${startsWith('old')} && sh test.sh`]);
    expect(kept.result).toMatchObject({ verdict: 'verified', changed: ['sum.sh'] });
    expect(Number(w.sh(`find ${w.state} -size +300k -path '*/git/*' | wc -l`))).toBe(0);
    const remade = bash('rm -r data; mkdir data; touch data/note');
    const { result } = await w.run([remade, FIX], ['--check', 'test ! -e data/big', '--protect', 'data/**', ...ONCE]);
    expect(result).toMatchObject({
      changed: ['data/big', 'sum.sh'],
      reasons: [{ message: 'data/big was deleted and is protected.' }],
      checks: [{ passed: true, passedBefore: false }],
    });
  },
);

test('one that is rewritten with its size and time kept is checked as changed, and applied over a copy', async () => {
  const w = withLarge();
  const rewrite = bash(`touch -r data/big /tmp/time; ${setStart('new')}; touch -r /tmp/time data/big`);
  const { result } = await w.run([rewrite], ['--check', startsWith('new')]);
  expect(result).toMatchObject({ verdict: 'verified', changed: ['data/big'] });
  const { stdout, stderr } = await w.assay(['apply', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ written: ['data/big'], isAsChecked: true });
  w.sh(startsWith('new'));
  w.sh(startsWith('old'), /kept in (\S+),/.exec(stderr)[1]);
});

test('apply refuses where the person has changed it since', async () => {
  const w = withLarge();
  await w.run([bash('rm data/big'), FIX]);
  w.sh(setStart('own'));
  expect((await w.assay(['apply'])).stderr).toMatch(/conflicts.*data\/big/);
  w.sh(startsWith('own'));
});

test('a rollback puts it back', async () => {
  const w = withLarge();
  const steps = [
    { step: 'Fix', files: ['sum.sh'], check: 'sh test.sh' },
    { step: 'Spoil', files: ['data'], check: 'false' },
  ];
  const script = [call('plan', { steps }), FIX, DONE, bash('rm -r data; truncate -s 101M other'), DONE];
  const { result } = await w.run(script, ['--plan', ...CHECK, ...ONCE]);
  expect(result.changed).toEqual(['sum.sh']);
});

test('verify sees a tracked one change, and has each version for its side', async () => {
  const w = withLarge({ isTracked: true });
  w.sh('sed -i s/-/+/ sum.sh');
  expect((await w.verify([...CHECK, '--protect', 'data/**'])).result).toMatchObject({
    verdict: 'verified',
    changed: ['sum.sh'],
  });
  w.sh(setStart('new'));
  const { result } = await w.verify([
    '--check',
    startsWith('new'),
    '--check',
    startsWith('old'),
    '--protect',
    'data/**',
  ]);
  expect(result).toMatchObject({
    changed: ['data/big', 'sum.sh'],
    reasons: [{ code: 'out-of-scope' }, { code: 'check-failed' }],
    checks: [
      { passed: true, passedBefore: false },
      { passed: false, passedBefore: true },
    ],
  });
});

test('one too large to store is a change that was not checked, and apply refuses by name', async () => {
  const w = world();
  const { result } = await w.run([bash('truncate -s 600M dump'), FIX]);
  expect(result).toMatchObject({
    verdict: 'needs-review',
    changed: ['dump', 'sum.sh'],
    reasons: [{ code: 'not-checked' }],
  });
  for (const flags of [[], ['--branch', 'b']])
    expect((await w.assay(['apply', '--force', ...flags])).stderr).toMatch(/dump has 600 MB.*Nothing was changed/);
});

test('paths that git refuses to store are named', async () => {
  const w = world();
  const { result, file } = await w.run([bash('mkdir .GIT; touch .GIT/a git~1 .gitx'), FIX]);
  expect(result.changed).toEqual(['.gitx', 'sum.sh']);
  expect(file('packet.md').replaceAll('\\', '')).toContain('git refuses to store, so not in the patch: .GIT/a, git~1.');
  w.sh('mkdir git~1; touch git~1/b');
  expect((await w.verify()).file('packet.md').replaceAll('\\', '')).toContain('git~1/b');
});
