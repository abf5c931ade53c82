import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { chunk, serve } from '../support/server.js';
import { bash, call, DONE, FIX, world, writeFiles } from '../support/world.js';

/** A program of somebody's own, beside the repository, that has the package installed. */
function program(w, files = {}) {
  const folder = join(w.root, 'program');
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(resolve('.'), join(folder, 'node_modules/assay-agent'));
  cpSync('examples/library', folder, { recursive: true });
  writeFiles(folder, { 'package.json': { type: 'module' }, ...files });
  return folder;
}
const outcomeOf = (w, body) => {
  const folder = program(w, {
    'main.js': `import * as assay from 'assay-agent';\nconst checks = ['sh test.sh'];\nconsole.log(JSON.stringify(await (async () => {${body}})()));`,
  });
  return JSON.parse(w.sh(`node ${folder}/main.js 2>&1`));
};

test('the examples run, and hold to the published types', () => {
  const w = world({}, { git: false });
  cpSync('examples/paginate/repo', w.repo, { recursive: true });
  w.sh('git init -q && git add -A && git commit -qm start');
  const typed =
    "import { run } from 'assay-agent';\nconst { verdict } = await (await run({ goal: 'x' })).done;\n// @ts-expect-error\nverdict === 'fine';\n";
  const folder = program(w, { 'typed.ts': typed });
  expect(w.sh(`node ${folder}/own-model-and-tool.js`)).toMatch(/^Report 7[\s\S]*^verified \[.*no empty last page/m);
  expect(w.sh(`node ${folder}/verify.js`)).toMatch(/npm test, final: exit code 0\n[\s\S]*verified\n$/);
  expect(
    w.sh(`${resolve('node_modules/.bin/tsc')} --noEmit --strict --module nodenext --target es2022 typed.ts`, folder),
  ).toBe('');
});

test('it exports three functions, and throws what would exit 2', () => {
  const [names, ...faults] = outcomeOf(
    world(),
    `const model = { name: 'm', request: () => ({}) };
     const tool = { name: 'bash', description: '', parameters: { type: 'object' }, run() {} };
     const bad = [{ model }, { goal: 'g' }, { goal: 'g', model, cheks: [] }, { goal: 'g', model, tools: [tool] }, { goal: 'g', model, sensitivity: 'local' }];
     return [Object.keys(assay), ...(await Promise.all(bad.map((options) => assay.run(options).catch((error) => error.message))))];`,
  );
  expect(names).toEqual(['apply', 'run', 'verify']);
  expect(faults.join('\n')).toMatch(
    /no goal.*\nNo model.*\n[\s\S]*`checks`[\s\S]*already a tool named bash.*\n.*lacks `isLocal`/,
  );
});

test("a tool's commands stay in the sandbox, and neither it nor a reader can alter the run", () => {
  const w = world();
  const result = outcomeOf(
    w,
    `const replies = [{ calls: [{ name: 'mine', arguments: {} }, { name: 'faulty', arguments: {} }] }, ${JSON.stringify(FIX)}, {}];
     const parameters = { type: 'object' };
     const tools = [
       { name: 'mine', description: '', parameters, run: async (_, { exec }) => (await exec('echo made > made; ls ~/.gitconfig')).code > 0 ? 'hidden' : 'seen' },
       { name: 'faulty', description: '', parameters, run() { throw new Error('broke'); } },
     ];
     const work = await assay.run({ goal: 'g', checks, tools, model: { name: 'm', request: ({ messages }) => (messages.length = 0, replies.shift()) } });
     for await (const event of work.events()) if (event.type === 'started') event.contract.checks.length = 0;
     return work.done;`,
  );
  expect(result).toMatchObject({ verdict: 'verified', changed: ['made', 'sum.sh'], checks: [{ passed: true }] });
  expect(readFileSync(join(result.record, 'ledger.jsonl'), 'utf8')).toMatch(
    /"text":"hidden"[\s\S]*"text":"broke","isError":true/,
  );
  expect(w.has('made')).toBe(false);
});

test('a model that throws, talks nonsense or never answers gives `stopped`', () => {
  const messages = outcomeOf(
    world(),
    `const stopper = new AbortController();
     const requests = [() => { throw new Error('down'); }, () => 'words', () => new Promise(() => stopper.abort())];
     const ends = [];
     for (const request of requests) ends.push(await (await assay.run({ goal: 'g', checks, signal: stopper.signal, model: { name: 'm', request } })).done);
     return ends.map(({ verdict, reasons }) => verdict + ': ' + reasons[0].message).join('\\n');`,
  );
  expect(messages).toMatch(/^stopped: .*down\nstopped: .*not \{ text, calls, usage \}.*\nstopped: It was cancelled/);
});

test('hooks, afterEdit, tuning, silence and a model for subagents take effect, and usage is given by role', async () => {
  const w = world();
  const replies = [bash('echo never'), call('use', { name: 'delegate', arguments: { goal: 'Why?' } }), FIX, DONE];
  const silent = { events: [chunk({ content: 'Hm' })], end: 'hang' };
  const { url } = await serve(({ model }) => (model === 'scout' ? silent : replies.shift()));
  const options = {
    goal: 'g',
    checks: ['sh test.sh'],
    baseUrl: url,
    models: { work: 'openai-compatible/main', explore: 'openai-compatible/scout' },
    hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ command: 'echo no shell >&2; exit 2', timeout: '20s' }] }] },
    afterEdit: [{ run: 'echo "linted $FILE"; false', when: ['*.sh'] }],
    tuning: { instructions: ['Be brief.'], tools: { search: false } },
    silence: '1s',
  };
  const folder = program(w, {
    'main.ts': `import { run } from 'assay-agent';
      const work = await run(${JSON.stringify(options)});
      const told = [];
      for await (const event of work.events()) {
        if (event.type === 'started') told.push(JSON.stringify(event.prefix));
        if (event.type === 'result') told.push(event.text.trim());
      }
      const { verdict, usageByRole } = await work.done;
      console.log(JSON.stringify({ verdict, told, requests: usageByRole.work?.requests }));`,
  });
  w.sh(`${resolve('node_modules/.bin/tsc')} --strict --module nodenext --target es2022 main.ts`, folder);
  w.binary = join(folder, 'main.js');
  const { verdict, told, requests } = JSON.parse((await w.assay([])).stdout);
  expect([verdict, requests]).toEqual(['verified', 4]);
  expect([told[0].includes('Be brief.'), told[0].includes('"name":"search"')]).toEqual([true, false]);
  expect(told.slice(1).join('\n')).toMatch(/hook blocked.*no shell[\s\S]*silent for 1[\s\S]*linted \S*sum\.sh/);
});
