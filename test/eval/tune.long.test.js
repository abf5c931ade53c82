// The lab's statistics, and the search that rests on them.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { passAllK, passAtK, signFlipP, wilson } from '../../src/eval/statistics.ts';
import { tune } from '../../src/eval/tune/search.ts';
import { seeded } from '../support/seeded.js';
import { json, serveTrials, suiteOf, sumTask } from '../support/suites.js';
import { FIX, lacks, ONCE, which, world, writeFiles } from '../support/world.js';

const times = (n, make) => Array.from({ length: n }, (_, at) => make(at));

test.skipIf(lacks('harbor --help'))('the statistics agree with SciPy', () => {
  const random = seeded(1);
  const upTo = (most) => Math.floor(random() * (most + 1));
  const sizes = times(200, () => 1 + upTo(9));
  const cases = {
    passes: sizes.map((n) => [upTo(n), n, 1 + upTo(n - 1)]),
    intervals: sizes.map((n) => [upTo(n * 7), n * 7]),
    flips: [
      ...sizes.map((n) => times(2 + upTo(9), () => upTo(n) - upTo(n / 2))),
      ...times(20, () => times(12, () => upTo(9000) - 3000)),
    ],
  };
  const theirs = JSON.parse(
    execFileSync(join(dirname(which('harbor')), 'python'), ['test/support/by_scipy.py'], {
      input: JSON.stringify(cases),
    }),
  );
  const near = (values, digits = 9) => values.map((value) => expect.closeTo(value, digits));
  expect(cases.passes.flatMap((one) => [passAtK(...one), passAllK(...one)])).toEqual(near(theirs.passes.flat()));
  expect(cases.intervals.flatMap(([hits, n]) => Object.values(wilson(hits / n, n)))).toEqual(
    near(theirs.intervals.flat()),
  );
  // SciPy is given counts, since rounding in a mean of rates makes it miss ties.
  expect(sizes.map((n, at) => signFlipP(cases.flips[at].map((more) => more / n)))).toEqual(
    near(theirs.flips.slice(0, 200)),
  );
  // Tokens are rounded to a lattice.
  expect(cases.flips.slice(200).map(signFlipP)).toEqual(near(theirs.flips.slice(200), 2));
});

describe('100 seeded searches of five candidates, on 40 simulated tasks', () => {
  /** `effect` gives a candidate's chance on a task, from the standing harness's. */
  async function accepted(effect) {
    const winners = [];
    for (let seed = 1; seed <= 100; seed++) {
      const random = seeded(seed);
      const chances = times(40, (at) => (at < 8 ? 1 : random() * 0.7));
      const effects = times(6, (round) =>
        chances.map((chance, at) => (round ? effect(chance, round, at, random) : chance)),
      );
      const trials = async (candidate, tasks, [from, to]) =>
        tasks.flatMap((task) =>
          times(to - from + 1, () => ({
            task,
            outcome: random() < effects[candidate?.round ?? 0][task] ? 'solved' : 'unsolved',
          })),
        );
      const search = { tasks: times(40, String), repeat: 3, rounds: 5, seed, aim: 'solved', trials };
      const tuned = await tune({
        ...search,
        propose: async (round) => ({ proposal: { round } }),
        canAfford: () => true,
        onRound() {},
      });
      if (tuned.isAccepted) winners.push(tuned.finalist.round);
    }
    return winners;
  }

  test('where none differs, or each helps some tasks as much as it harms others, at most 5 accept one', async () => {
    const same = await accepted((chance) => chance);
    const mixed = await accepted(
      (chance, _, __, random) => chance + (random() < 0.5 ? 1 : -1) * Math.min(chance, 1 - chance),
    );
    console.log(`false acceptances: ${same.length} and ${mixed.length} of 100`);
    expect(Math.max(same.length, mixed.length)).toBeLessThanOrEqual(5);
  });

  test("a candidate whose failures end as the provider's is no better", async () => {
    const trials = async (candidate, tasks) =>
      tasks.flatMap((task) => ['solved', candidate ? 'unscored' : 'unsolved'].map((outcome) => ({ task, outcome })));
    const search = { tasks: times(40, String), repeat: 2, rounds: 1, seed: 1, aim: 'solved', trials };
    const tuned = await tune({
      ...search,
      propose: async () => ({ proposal: {} }),
      canAfford: () => true,
      onRound() {},
    });
    expect(tuned).toMatchObject({ isAccepted: false, rounds: [{ solved: { before: 0.5, after: 0.5 } }] });
  });

  test('one that is planted is found, unless it loses a task that was always solved', async () => {
    const planted = (chance, round) => (round === 3 ? chance + (1 - chance) * 0.75 : chance);
    const found = (await accepted(planted)).filter((round) => round === 3);
    console.log(`planted and found: ${found.length} of 100`);
    expect(found.length).toBeGreaterThanOrEqual(90);
    expect(await accepted((chance, round, at) => (round === 3 && at === 0 ? 0 : planted(chance, round)))).not.toContain(
      3,
    );
  });
});

describe('assay tune', () => {
  const names = [...'abcdefgh'];
  const set = async (proposals, solves) => {
    const w = world();
    const suite = suiteOf(w, ...names.map((name) => sumTask(name)));
    const briefs = [];
    const propose = (brief) => JSON.stringify(proposals[briefs.push(brief) - 1]);
    const { flags } = await serveTrials((name, { system }) => (solves(name, system) ? [FIX] : []), propose);
    return { w, briefs, args: ['tune', suite, '--repeat', '1', '--rounds', `${proposals.length}`, ...flags, ...ONCE] };
  };

  test('finds a planted gain, refuses what it may not touch, and gives a diff that only a person applies', async () => {
    const proposals = [
      { checks: ['true'] },
      { allow: { hosts: ['example.invalid'] } },
      { tools: { check: false } },
      { planModel: 'openai/x' },
      { instructions: ['Hum.'] },
      { instructions: ['Edit first.'] },
    ];
    const { w, args, briefs } = await set(proposals, (_, system) => system.includes('Edit first.'));
    const config = '# Mine.\ntuning:\n  instructions: [Be brief.]\n\n# Keep.\nseedBugs: 0\n';
    writeFiles(w.state, { 'config.yaml': config });
    const tuned = await json(w, args);
    expect(tuned).toMatchObject({
      code: 0,
      accepted: true,
      settings: { tuning: { instructions: ['Edit first.'] } },
      test: { solved: { before: 0, after: 1 } },
    });
    expect(tuned.rounds.map(({ refusal }) => Boolean(refusal))).toEqual([true, true, true, true, false, false]);
    const named = new Set(briefs.flatMap((brief) => [...brief.matchAll(/Fix <(\w)>/g)].map(([, name]) => name)));
    expect([[...named].sort(), briefs.join().includes('HELD-OUT-WORDS')]).toEqual([tuned.split.search, false]);
    expect(readFileSync(join(w.state, 'config.yaml'), 'utf8')).toBe(config);
    w.sh(`patch -p1 < ${tuned.folder}/config.diff`, w.state);
    expect(readFileSync(join(w.state, 'config.yaml'), 'utf8')).toBe(
      '# Mine.\ntuning:\n  instructions:\n    - Be brief.\n    - Edit first.\n\n# Keep.\nseedBugs: 0\n',
    );
  });

  test('a folder keeps its proposals for the same search, and not for another aim', async () => {
    const { w, args, briefs } = await set([{ instructions: ['Hum.'] }], () => false);
    const askedAfter = async (...more) =>
      (await w.assay([...args, '--out', `${w.root}/out`, ...more])) && briefs.length;
    expect([await askedAfter(), await askedAfter(), await askedAfter('--aim', 'tokens')]).toEqual([1, 1, 2]);
  });

  test('a candidate that only fits the tasks that it saw does not win, and a budget or a suite that is too small is refused', async () => {
    const { w, args, briefs } = await set(
      [{ instructions: ['Learnt by heart.'] }],
      (name, system) => system.includes('by heart') && briefs[0].includes(`<${name}>`),
    );
    const { code, stdout } = await w.assay(args);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/^No change is proposed\n.*not better by more than noise/),
    ]);
    expect(await w.assay([...args, '--trials', '15'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('take 16 trials'),
    });
    expect(await w.assay([...args, '--only', '[a-c]'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('at least 8 tasks'),
    });
  });
});
