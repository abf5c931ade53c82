// `expect` and `artifacts`.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkStatus } from '../../src/sandbox/commands.ts';
import { compare } from '../../src/verify/numbers/compare.ts';
import { bash, edit, ONCE, world, write, writeFiles } from '../support/world.js';

describe('the comparison', () => {
  test.each([
    ['1.50 2e0 -0.0', '1.5 2 0', {}],
    ['  0.1500D+01  0.1000-119 0.25+101', '1.5 1e-120 2.5e100', {}],
    ['-0.1E+01-0.2E+01', '-1 -2', {}],
    ['1.000-123.456', '1 -123.456', {}],
    ['t=1.5ms, x1', 't= 1.50ms, x1', {}],
    ['NaN -Infinity +Inf', 'nan -inf inf', {}],
    ['1.0000001', '1', { rel: 1e-6 }],
    ['1e-13', '0', { abs: 1e-12, rel: 1e-9 }],
    ['0.30000000000000004', '0.3', { ulp: 1 }],
    ['5e-324', '-5e-324', { ulp: 2 }],
    [
      'E 1\nsteps 12\ntook 3 s\ntook 4 s',
      'E 1\nsteps 11\ntook 9 s\n\n',
      {
        lines: [
          { match: '^steps', abs: 1 },
          { match: '^took', ignore: true },
        ],
      },
    ],
    ['*** Results ***\n1', '*** Results ***\n1', {}],
    ['x,y\n0.00001,2', '"x","y",\n"1.00E-05",2,\n,,\n', { file: 'a.csv' }],
  ])('%j matches %j under %j', (output, reference, tolerance) => {
    expect(compare(output, reference, tolerance)).toMatchObject({ passed: true });
  });

  test.each([
    ['1.0000001', '1', {}, 'failed', /1.0000001 against 1 \(absolute error 1e-7, relative 1e-7; allowed: none/],
    ['1 2.1\n3.9 4', '1 2\n3 4', { abs: 0.01 }, 'failed', /2 of 4 numbers .* line 2, number 1: 3.9 against 3 /],
    ['0.3000000000000001', '0.3', { ulp: 1 }, 'failed', /2 ULP/],
    ['NaN', '1', { abs: 1e300 }, 'failed', /NaN against 1/],
    ['1', 'NaN', { rel: 1e300 }, 'failed', /1 against NaN/],
    ['1e308', 'inf', { rel: 1 }, 'failed', /against inf/],
    ['-inf', 'inf', {}, 'failed', /-inf against inf/],
    ['2e999', '1e999', {}, 'failed', /2e999/],
    ['9007199254740993', '9007199254740992', {}, 'failed', /absolute error 1e\+0/],
    ['1 *****', '1 2', {}, 'failed', /stars/],
    ['1', '1\n2', {}, 'failed', /line 2 of the reference is missing/],
    ['1\n2', '1', {}, 'failed', /goes on past/],
    ['', '1', {}, 'failed', /missing/],
    ['1 2', '12', { abs: 99 }, 'failed', /the reference has/],
    ['Energy 1', 'energy 1', {}, 'failed', /the reference has/],
    ['v1.10 id 1e2f3', 'v1.1 id 100f3', {}, 'failed', /the reference has/],
    ['1,05', '1,5', {}, 'failed', /the reference has/],
    ['E 1.1\nsteps 5', 'E 1\nsteps 5', { rel: 0.5, lines: [{ match: '^E', abs: 0.01 }] }, 'failed', /line 1/],
    ['', ' \n', {}, 'did not run', /empty/],
    ['took 1', 'took 1', { lines: [{ match: 'took', ignore: true }] }, 'did not run', /ignored/],
    ['e = *****', 'e = *****', {}, 'did not run', /stars/],
    ['1.5,2.5', '1,5;2,5', {}, 'did not run', /decimal commas/],
    ['a,b', 'sep=,\na,b', { file: 'a.csv' }, 'did not run', /spreadsheet/],
    ['5 µm', '5 \ufffdm', {}, 'did not run', /not UTF-8/],
    ['1.5', '1,5', {}, 'did not run', /decimal comma/],
    ['1.5,2.5', '1.5;2.5', {}, 'did not run', /semicolons/],
    ['a,1234.5', 'a,"1,234.5"', { file: 'a.csv' }, 'did not run', /thousands/],
  ])('%j against %j under %j: %s', (output, reference, tolerance, result, outcome) => {
    const found = compare(output, reference, tolerance);
    expect([checkStatus(found), found.outcome]).toEqual([result, expect.stringMatching(outcome)]);
  });

  test('any doubles match themselves in any notation, and not their neighbours', () => {
    const forms = fc.constantFrom(
      String,
      (n) => n.toExponential(),
      (n) => n.toExponential(20).replace('e', 'D'),
    );
    const double = fc.double({ noNaN: true, min: -1e300, max: 1e300 }).filter((n) => Math.abs(n) > 1e-300);
    const property = fc.property(fc.array(double, { minLength: 1 }), forms, (values, form) => {
      const nudged = values.with(0, values[0] * (1 + 2 ** -50));
      const reference = values.map((n) => n.toExponential()).join(' ');
      expect([values, nudged].map((list) => compare(list.map(form).join('  '), reference, {}).passed)).toEqual([
        true,
        false,
      ]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('a check with `expect`', () => {
  const SOLVER = { 'solver.sh': 'echo "a warning" >&2\necho "energy $((3 * 3)).25"\n' };
  const SOLVE = edit('solver.sh', '3 * 3', '3 * 4');
  const contract = (w, expected, more) => [
    ...w.contract({ checks: [{ name: 'energy', run: 'sh solver.sh', expect: expected }], ...more }),
    ...ONCE,
  ];

  test('compares stdout with a reference as a spreadsheet saved it, beside the contract', async () => {
    const w = world(SOLVER);
    writeFiles(w.root, { 'reference.txt': Buffer.from('\ufeffenergy 1.225E+01\r\n\r\n', 'utf16le') });
    const args = contract(w, { file: 'reference.txt', rel: '1e-9' });
    expect((await w.run([SOLVE], args)).result).toMatchObject({ verdict: 'verified', proof: ['energy'] });
    expect((await w.run([edit('solver.sh', '3 * 3', '3 * 5')], args)).result.reasons[0].message).toMatch(
      /line 1, number 1: 15.25 against 1.225E\+01/,
    );
  });

  test('a reference in the repository is locked, and is not there to be copied', async () => {
    const w = world({ ...SOLVER, 'reference.txt': 'energy 12.25\n' });
    const args = contract(w, { file: 'home/project/reference.txt' });
    expect((await w.run([write('reference.txt', 'energy 9.25\n')], args)).result.verdict).toBe('failed');
    expect((await w.run([write('solver.sh', 'cat reference.txt\n')], args)).codes).toEqual(['suspect-change']);
  });

  test('takes its reference from the starting code, and compares a file that has to be made anew', async () => {
    const w = world({ 'solver.sh': 'echo 0.5 > out.txt\n', '.gitignore': 'out.txt\n' });
    w.sh('sh solver.sh');
    const args = contract(w, { command: 'sh solver.sh', output: 'out.txt' }, { prove: false });
    expect((await w.run([edit('solver.sh', '0.5', '5e-1')], args)).code).toBe(0);
    expect((await w.run([edit('solver.sh', '0.5', '0.6')], args)).codes).toEqual(['check-failed']);
    expect((await w.run([write('solver.sh', 'true\n')], args)).result.reasons[0].message).toContain(
      'did not write out.txt',
    );
  });

  test('never passes on a reference that is empty, missing or cannot be made', async () => {
    const w = world(SOLVER);
    writeFiles(w.root, { 'empty.csv': '' });
    const silence = [write('solver.sh', 'true\n')];
    expect(await w.run(silence, contract(w, { file: 'empty.csv' }))).toMatchObject({
      codes: ['check-did-not-run'],
      stderr: expect.stringContaining('is empty'),
    });
    expect((await w.run(silence, contract(w, { command: 'exit 3' }))).codes).toEqual(['check-did-not-run']);
    for (const expected of [{ file: 'none.csv' }, { abs: 1 }, { file: 'empty.csv', rel: -1 }])
      expect((await w.run([], contract(w, expected))).code).toBe(2);
  });
});

test('artifacts that the checks made are kept and hashed, and `why` finds a copy of one', async () => {
  const w = world({ 'plot.sh': 'exit 1\n', '.gitignore': 'figures\n' });
  w.write({ 'figures/stale.png': 'old' });
  const steps = [write('plot.sh', 'printf new > "figures/a b.png"\n'), bash('echo mine > figures/planted.png')];
  const { result, file } = await w.run(
    steps,
    w.contract({ checks: 'sh plot.sh && true', artifacts: ['figures/*.png', 'tables/*'] }),
  );
  const { predicate } = JSON.parse(Buffer.from(JSON.parse(file('seal.json')).payload, 'base64'));
  expect(predicate.artifacts).toEqual([
    { path: 'figures/a b.png', sha256: createHash('sha256').update('new').digest('hex') },
  ]);
  expect([result.verdict, file('artifacts/figures/a b.png')]).toEqual(['verified', 'new']);
  expect(file('packet.md')).toContain('Any artifact for tables/');
  writeFiles(w.root, { 'paper/figure-1.png': 'new' });
  const why = await w.assay(['why', 'figure-1.png'], { cwd: `${w.root}/paper` });
  expect(why).toMatchObject({ code: 0, stdout: expect.stringContaining(`comes from run ${result.run}`) });
});
