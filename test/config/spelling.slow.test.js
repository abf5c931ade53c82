import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECK, SUM, world, writeFiles } from '../support/world.js';

const [PROJECT, USER] = ['home/project/.assay/', 'state/'];

async function dryRun(files, env) {
  const w = world();
  writeFiles(w.root, files);
  const out = await w.assay(['run', 'g', '--dry-run', '--json'], { env });
  return { ...out, contract: out.stdout && JSON.parse(out.stdout).contract };
}

test.each([PROJECT, USER])('in %s, a limit is honoured however it is cased or written', async (folder) => {
  const { contract } = await dryRun({ [`${folder}config.yaml`]: 'sensitivity: Local\nbudget: { cost: $5 }' });
  expect(contract).toMatchObject({ sensitivity: 'local', budget: { cost: 5 } });
});

test('`sensitivity: Local` in a project that is not trusted refuses a model elsewhere', async () => {
  const w = world({ ...SUM, '.assay/config.yaml': 'sensitivity: Local' });
  const { code, stderr } = await w.assay(['run', 'g', '--dry-run', '-m', 'anthropic/x']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('sensitivity: local')]);
});

test.each([
  ['sensitivity: locl', /`sensitivity` must be local or any/],
  ['sensitivity: [local]', /`sensitivity` must be local or any/],
  ['Sensitivity: local', /Did you mean `sensitivity`/],
  ['prove: yes', /`prove` must be true or false/],
  ['maxCost: "$5"', /Did you mean `budget: { cost: … }`/],
  ['budget: { max_cost: 5 }', /Did you mean `cost`/],
  ['budget: { cost: 5 euros }', /`budget.cost` must be/],
  ['models:\n  work: ollama/a\n  sensitivity: local', /indented under `models`/],
  ['protect: test/**, docs/**', /as one glob/],
])('in a project that is not trusted, %j is refused', async (text, message) => {
  const { code, stderr } = await dryRun({ [`${PROJECT}config.yaml`]: text });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test('a comma in a glob is fine where it belongs', async () => {
  const protect = ['{a,b}/**', 'Smith, J/**', 'my docs/*.md'];
  const { contract } = await dryRun({ [`${PROJECT}config.yaml`]: { protect }, 'home/project/Smith, J/a': '' });
  expect(contract.protect).toEqual(protect);
});

test('a hook whose `sandbox` is misspelt does not run on the host', async () => {
  const config = (field) => ({
    [`${USER}config.yaml`]: { hooks: { Stop: [{ hooks: [{ command: 'x', ...field }] }] } },
  });
  expect((await dryRun(config({ Sandbox: true }))).stderr).toContain('Did you mean `sandbox`?');
  expect((await dryRun(config({ statusMessage: 'Linting' }))).code).toBe(0);
});

test.each([`${PROJECT}config.yml`, `${PROJECT}Config.yaml`, `${USER}config.yml`, `${USER}config.json`])(
  '%s is not passed over',
  async (file) => {
    const { code, stderr } = await dryRun({ [file]: 'sensitivity: local' });
    expect([code, stderr]).toEqual([2, expect.stringContaining(`${file} would not be read. Rename it to config.yaml`)]);
  },
);

test('nor by verify, nor is a link to nothing', async () => {
  const w = world({ ...SUM, '.assay/config.yml': 'protect: [test.sh]' });
  expect((await w.verify(CHECK)).stderr).toContain('.assay/config.yml would not be read');
  symlinkSync('gone', join(w.state, 'config.yaml'));
  expect((await w.verify(CHECK)).stderr).toContain('is a link to nothing');
});

test('a limit in a variable is honoured or refused', async () => {
  const env = { ASSAY_MAX_COST: '$2.50', ASSAY_MAX_TURNS: '7', ASSAY_MAX_TIME: '1m', ASSAY_SENSITIVITY: 'LOCAL' };
  expect((await dryRun({}, env)).contract).toMatchObject({
    sensitivity: 'local',
    budget: { cost: 2.5, turns: 7, time: 60 },
  });
  expect((await dryRun({}, { ASSAY_MAX_TURNS: 'few' })).stderr).toContain('ASSAY_MAX_TURNS must be a number');
  expect((await dryRun({}, { assay_maxcost: '1' })).stderr).toContain('Did you mean ASSAY_MAX_COST?');
});
