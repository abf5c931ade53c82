// The two promises: a program written against a release keeps working, and what a release stored opens whole.
// KEEP=surface adds what is new to released/surface.txt. KEEP=NAME also keeps the tour's home, as released/NAME.tar.gz.
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { COMMANDS } from '../../src/ui/cli/command-list.ts';
import { placed, tour } from '../support/tour.js';
import { world, writeFiles } from '../support/world.js';

const RELEASED = resolve('test/released');
const { KEEP } = process.env;
/** Their keys are data, or depend on the machine. */
const OPEN = /\.(env|files|arguments|parameters|prompts|tools|nested)$/;

function shapeOf(value, path) {
  if (Array.isArray(value)) return [`${path} list`, ...value.flatMap((item) => shapeOf(item, `${path}[]`))];
  if (value === null) return [`${path} null`];
  if (typeof value !== 'object' || OPEN.test(path)) return [`${path} ${typeof value}`];
  return Object.entries(value).flatMap(([key, inner]) => shapeOf(inner, `${path}.${key}`));
}

const fieldsOf = ({ properties = {}, items, anyOf = [] }, path) => [
  ...Object.entries(properties).flatMap(([name, inner]) => [`${path}.${name}`, ...fieldsOf(inner, `${path}.${name}`)]),
  ...[...anyOf, items ?? []].flat().flatMap((inner) => fieldsOf(inner, path)),
];

function surfaceOf({ steps, events }) {
  const flags = Object.entries(COMMANDS).map(([name, { flags }]) => [
    `command ${name}`,
    ...Object.entries(flags).map(([flag, { short, value, repeatable }]) => [
      `flag ${name} --${flag}${value ? ' VALUE' : ''}`,
      short ? `flag ${name} -${short} is --${flag}` : [],
      repeatable ? `flag ${name} --${flag} repeats` : [],
    ]),
  ]);
  const { prefix } = events.find(({ prefix }) => prefix?.tools.length > 0);
  const lines = [
    flags,
    Object.entries(steps).map(([name, { code, json }]) => [
      `exit ${name}: ${code}`,
      json ? shapeOf(json, `json ${name.split(',')[0]}: `) : [],
    ]),
    events.map(({ seq: _seq, time: _time, prev: _prev, contract: _contract, result: _result, ...event }) =>
      shapeOf(event, `event ${event.type}: `),
    ),
    prefix.tools.map(({ name, parameters }) => fieldsOf(parameters, `tool ${name}`)),
    fieldsOf(JSON.parse(readFileSync('schema/contract.schema.json', 'utf8')), 'contract '),
  ];
  return new Set(lines.flat(4));
}

/** With what a later build must print for it. The private key and all that is only a cache stay behind. */
async function keepHome({ w, steps }, name) {
  const runs = steps.list.json.map(({ run }) => run);
  const lines = [
    'list',
    'lessons',
    'trust --dry-run',
    'run --contract ../task.yaml --dry-run',
    'fleet ../fleet.yaml --dry-run',
    'eval ../evaluation',
    ...runs.map((run) => `show ${run}`),
  ];
  const printed = {};
  for (const line of lines) printed[line] = (await w.ask(`${line} --json`)).json;
  writeFiles(w.root, {
    'printed.json': JSON.stringify(printed, (key, value) => (key === 'sandbox' ? undefined : value)),
  });
  copyFileSync('src/library/api.d.ts', `${w.root}/api.d.ts`);
  const behind = ['signer.key', 'scratch', 'compiled', 'live', 'git', '.git', 'baselines', 'sandbox', 'report.html'];
  w.sh(
    `tar -czf ${RELEASED}/${name}.tar.gz --numeric-owner ${behind.map((part) => `--exclude=${part}`).join(' ')} *`,
    w.root,
  );
}

test('no command, flag, exit code, JSON field, event, tool or contract field is gone or changed', async () => {
  const toured = await tour();
  const [file, now] = [`${RELEASED}/surface.txt`, surfaceOf(toured)];
  const read = () => readFileSync(file, 'utf8').split('\n').filter(Boolean);
  if (KEEP) writeFileSync(file, `${[...new Set([...read(), ...now])].sort().join('\n')}\n`);
  if (KEEP && KEEP !== 'surface' && !existsSync(`${RELEASED}/${KEEP}.tar.gz`)) await keepHome(toured, KEEP);
  const pinned = read();
  expect(
    pinned.filter((line) => !now.has(line)),
    'These were promised',
  ).toEqual([]);
  expect(
    [...now].filter((line) => !pinned.includes(line)),
    'To promise these, run with KEEP=surface',
  ).toEqual([]);
});

describe.each(readdirSync(RELEASED).filter((name) => name.endsWith('.tar.gz')))('%s', (name) => {
  function unpacked() {
    const w = placed(world({}, { git: false }));
    w.sh(`tar -xzf ${RELEASED}/${name} --no-same-owner -C ${w.root}; git init -q; git add -A; git commit -qm start`);
    return [w, JSON.parse(readFileSync(`${w.root}/printed.json`, 'utf8'))];
  }

  test('its records, contract, configs, trust, lesson, fleet and evaluation read as they did', async () => {
    const [w, printed] = unpacked();
    for (const [line, json] of Object.entries(printed))
      expect((await w.ask(`${line} --json`)).json, line).toMatchObject(json);
    expect((await w.ask('eval ../suite --json')).json.solved).toBe(1);
  });

  test('each record passes audit and has a page, a verified one reruns and exports, and a stopped one resumes', async () => {
    const [w, { list }] = unpacked();
    const [stopped, verified] = [list[0].run, list.at(-1).run];
    const lines = [
      ...list.flatMap(({ run }) => [
        `audit ${run} --key ../../state/keys/signer.pub`,
        `show ${run} --html ../page.html`,
      ]),
      ...['atif', 'otlp', 'bundle'].map((format) => `export ${verified} --format ${format} -o ../${format}`),
      `audit ${verified} --rerun`,
      `resume ${stopped} --max-turns 5`,
    ];
    for (const line of lines) expect(await w.ask(line), line).toMatchObject({ code: 0 });
  });

  test("today's library has each of its types, and each function can stand in for its own", () => {
    const [w] = unpacked();
    const exported = [...readFileSync(`${w.root}/api.d.ts`, 'utf8').matchAll(/^export (?:declare )?(\w+) (\w+)/gm)];
    const uses = exported.map(([, kind, name]) =>
      kind === 'function'
        ? `export const ${name}: typeof then.${name} = now.${name};`
        : `export type ${name} = Pick<now.${name}, keyof then.${name}>;`,
    );
    copyFileSync('dist/index.d.ts', `${w.root}/now.d.ts`);
    writeFiles(w.root, {
      'uses.ts': `import * as now from './now.js';\nimport type * as then from './api.js';\n${uses.join('\n')}\n`,
    });
    expect(
      w.sh(
        `${resolve('node_modules/.bin/tsc')} --noEmit --strict --module nodenext --target es2022 uses.ts || true`,
        w.root,
      ),
    ).toBe('');
  });
});
