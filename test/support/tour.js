// A tour of the commands, at a fixed path, so that the home which it leaves can be opened by any later build.
import { readFileSync } from 'node:fs';
import { sumTask } from './suites.js';
import { bash, call, DONE, FIX, SUM, world, write, writeFiles } from './world.js';

const PLACE = '/media/kept';
const lesson = { lesson: 'Sums are in sum.sh.', evidence: 'I read it.', files: ['test.sh'] };

const FILES = {
  'state/config.yaml':
    'version: 1\nmodels: { work: scripted/../fix.json }\nbudget: { turns: 50 }\nprices: { a/b: { input: 1, output: 2 } }\n',
  'home/project/.assay/config.yaml': 'version: 1\nchecks: [sh test.sh]\nenv: { MODE: test }\nprotect: [test.sh]\n',
  'home/task.yaml': `version: 1
goal: Fix the sum.
constraints: [Keep the arguments.]
stopIf: [It needs a new program.]
scope: [sum.sh]
build: [mkdir -p out]
checks:
  - sh test.sh
  - { name: held-out, run: sh extra.sh, hidden: held-out, timeout: 1m }
  - { name: table, run: sh sum.sh 1 2 | tee out/table, expect: { file: table.txt, abs: 1e-9 } }
artifacts: [out/table]
seedBugs: 1
budget: { attempts: 2, time: 10m }
`,
  'home/held-out/extra.sh': 'test "$(sh sum.sh 30 9)" = 39\n',
  'home/table.txt': '3\n',
  'home/fleet.yaml': 'version: 1\ntasks: [{ name: sum, goal: Fix the sum. }]\n',
  'home/fix.json': [FIX, DONE],
  'home/long.json': [
    call('plan', { steps: [{ step: 'Fix it.' }] }),
    bash('seq 20000'),
    DONE,
    call('use', { name: 'remember', arguments: lesson }),
    FIX,
    DONE,
  ],
  'home/idle.json': [DONE],
  'home/note.json': [write('note', ''), DONE],
  'home/blocked.json': [call('blocked', { reason: 'No.' })],
  'home/answer.json': [{ text: 'It takes away, at sum.sh:1.' }],
  ...Object.fromEntries(Object.entries(sumTask('sum')).map(([path, text]) => [`home/suite/${path}`, text])),
};

export function placed(w) {
  const mounts = ['--dev-bind', '/', '/', '--tmpfs', '/media', '--bind', w.root, PLACE];
  w.wrapper = ['bwrap', ...mounts, '--chdir', `${PLACE}/home/project`];
  w.ask = async (line) => {
    const { code, stdout, stderr } = await w.assay(line.split(' '), {
      env: { HOME: `${PLACE}/home`, ASSAY_HOME: `${PLACE}/state` },
    });
    return { code, stderr, json: line.includes('--json') && stdout ? JSON.parse(stdout) : stdout };
  };
  return w;
}

/** Gives each command's exit code and JSON, and every run's events. */
export async function tour() {
  const w = placed(world(SUM));
  writeFiles(w.root, FILES);
  w.sh('git add -A; git commit -qm settings');
  const steps = {};
  async function take(name, line) {
    steps[name] = await w.ask(`${line} --json`);
    return steps[name].json;
  }
  const once = (script) => `-m scripted/../${script}.json --attempts 1`;
  await take('trust', 'trust --yes');
  const { run } = await take('run, verified', 'run --contract ../task.yaml -m scripted/../long.json');
  await take('lessons accept', `lessons accept ${(await take('lessons', 'lessons')).lessons[0].id}`);
  await take('run, failed', `run Fix ${once('idle')}`);
  await take('learn', 'learn');
  await take('apply, refused', 'apply');
  await take('run, needs-review', `run Note --check true ${once('note')}`);
  await take('run, blocked', `run Fix ${once('blocked')}`);
  await take('ask', `ask Why? ${once('answer')}`);
  await take('fleet', 'fleet ../fleet.yaml');
  await take('eval', 'eval ../suite --out ../evaluation');
  await take('eval --compare', 'eval ../evaluation --compare ../evaluation');
  await take('apply', `apply ${run}`);
  await take('why', 'why sum.sh');
  await take('verify', 'verify --contract ../task.yaml');
  w.sh('git checkout -q sum.sh');
  await take('run, stopped', 'run Fix --max-turns 1');
  await take('run, refused', 'run Fix --max-turns many');
  await take('run --dry-run', 'run --contract ../task.yaml --dry-run');
  await take('show', `show ${run}`);
  await take('show --context', `show ${run} --context`);
  await take('audit', `audit ${run} --rerun`);
  await take('gc', 'gc --dry-run');
  await take('doctor', 'doctor');
  const events = (await take('list', 'list')).flatMap(({ record }) =>
    readFileSync(`${record.replace(PLACE, w.root)}/ledger.jsonl`, 'utf8')
      .trim()
      .split('\n')
      .map(JSON.parse),
  );
  return { w, steps, events };
}
