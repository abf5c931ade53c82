// The staged port of examples/port and its guide, with the real compilers.
import { execFile } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { serveByGoal, withTasks } from '../support/fleet.js';
import { BINARY, bash, lacks, ONCE, world } from '../support/world.js';

const STAGES = ['moments', 'material', 'conduction'];
const read = (...path) => readFileSync(join(...path), 'utf8');
const blocks = (language) =>
  [...read('docs/porting.md').matchAll(/^```(\w*)\n([\s\S]*?)^```/gm)].flatMap(([, kind, body]) =>
    kind === language ? body : [],
  );
const eventsOf = ({ record }, wanted) =>
  read(record, 'ledger.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === wanted);
const passes = ({ checks }) => Object.fromEntries(checks.map(({ name, passed }) => [name, passed]));
const outcomes = ({ tasks }) => STAGES.map((name) => [tasks[name].verdict, tasks[name].merged]);
const SLIP = { 'material is C': true, 'unit tests': true, oracle: false };
const ONLY_THE_FIRST = [
  ['verified', true],
  ['failed', false],
  ['blocked', false],
];

function example() {
  const w = world({}, { git: false });
  cpSync('examples/port', w.home, { recursive: true });
  w.repo = join(w.home, 'repo');
  w.fleet = async (flags) => {
    w.sh(blocks('sh')[0]);
    return withTasks(await w.assay(['fleet', '../fleet.yaml', '--json', ...flags]));
  };
  return w;
}

/** The step of a stage's script that writes its C, with some text replaced. */
function writing(stage, replacements = {}) {
  const [step] = load(read(`examples/port/replies/${stage}.yaml`)).replies;
  const file = step.calls[0].arguments;
  for (const [from, to] of Object.entries(replacements)) file.content = file.content.replace(from, to);
  return step;
}

test('the guide quotes the fleet file', () => {
  expect(read('examples/port/fleet.yaml')).toContain(blocks('yaml')[0]);
});

describe.skipIf(lacks('gfortran --version && make --version && nm --version'))('a port from Fortran to C', () => {
  test('by the commands of the guide, the slip is sent back, every stage is merged and the result agrees', async () => {
    const w = example();
    w.shim({ assay: `#!/bin/sh\nexec "${process.execPath}" "${BINARY}" "$@"\n` });
    // This throws unless every command exits 0.
    const follow = async (script) =>
      (await promisify(execFile)('bash', ['-ec', script], { cwd: w.repo, env: w.env })).stdout;
    const [prepare, run, apply] = blocks('sh');
    expect(blocks('sh')).toHaveLength(3);
    const original = await follow(prepare);
    const packet = await follow(run);
    for (const name of STAGES) expect(packet).toContain(`${name}: verified and merged`);

    const result = JSON.parse(await follow('assay show --json'));
    expect(result).toMatchObject({ verdict: 'verified', proof: STAGES.map((name) => `${name} is C`) });
    const material = result.children.find(({ name }) => name === 'material');
    expect(eventsOf(material, 'judged').map(passes)).toEqual([SLIP, { ...SLIP, oracle: true }]);
    expect(eventsOf(material, 'rung')).toMatchObject([
      { rung: 'retry', text: expect.stringMatching(/`oracle` failed: 30 of 50 numbers.*relative 4\.29e-9/) },
    ]);

    const numbers = (text) => text.match(/\d\.\d{16}E[+-]\d+/g).map(Number);
    const [before, after] = [numbers(original), numbers(await follow(apply))];
    expect([before.length, after.length]).toEqual([40, 40]);
    expect(Math.max(...after.map((value, at) => Math.abs(value / before[at] - 1)))).toBeLessThan(1e-12);
    expect(w.sh('nm build/original')).toContain('__material_MOD_diffusivity');
    expect(w.sh('nm build/plate')).not.toContain('_MOD_');
  });

  test('with one attempt, the stage with the slip and the one after it are left out', async () => {
    const w = example();
    const out = await w.fleet(ONCE);
    expect([out.code, outcomes(out), passes(out.tasks.material)]).toEqual([1, ONLY_THE_FIRST, SLIP]);
    expect([out.tasks.conduction.run, out.merged.changed]).toEqual([null, ['src/moments.c']]);
    expect((await w.assay(['apply'])).code).toBe(0);
    w.sh('make -s && build/plate && sh test/linked.sh moments');
    expect(() => w.sh('sh test/linked.sh material')).toThrow();
  });

  test('errors that are each within the tolerance cannot add up from stage to stage', async () => {
    const { flags } = await serveByGoal({
      'src/moments.c': [writing('moments', { 'sqrt(sum / n)': 'sqrt(sum / n) * (1 + 7e-13)' })],
      'src/material.c': [writing('material', { 0.0039: '0.0039f', '1.1e-4': '1.1e-4 * (1 - 8e-13)' })],
    });
    const out = await example().fleet([...flags, ...ONCE]);
    expect([outcomes(out), passes(out.tasks.material)]).toEqual([ONLY_THE_FIRST, SLIP]);
    // Less than the first stage's error and one tolerance, so the first stage as the oracle would have passed it.
    expect(out.tasks.material.reasons[0].message).toMatch(/^`oracle` failed.*relative 1\.[0-6]\d*e-12/);
  });

  test('a stage cannot change the original to suit its port', async () => {
    const { flags } = await serveByGoal({
      'src/moments.c': [writing('moments'), bash("sed -i 's/0.0039/0.0039d0/' legacy/material.f90")],
    });
    const out = await example().fleet([...flags, ...ONCE]);
    expect([out.code, out.merged.changed]).toEqual([1, []]);
    expect(out.tasks.moments.reasons).toContainEqual({
      code: 'out-of-scope',
      message: expect.stringContaining('legacy/material.f90'),
    });
  });
});
