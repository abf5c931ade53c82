// Old code against new, on generated inputs, through the project's own runner.
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PROJECTS, partialWorld } from '../../support/partial.js';
import { lacks, world } from '../../support/world.js';

const NODE_TEST =
  "const { test } = require('node:test');\nconst assert = require('assert');\nconst lib = require('../lib.js');\n";
const inNode = (code, body) => ({
  'lib.js': code,
  'test/lib.test.js': `${NODE_TEST}test('old', () => { ${body} });\n`,
});
const inPython = (code, body) => ({ 'lib.py': code, 'test_lib.py': `import lib\n\n\ndef test_old():\n    ${body}\n` });

async function changed(files, replacement, { args = [], more = {} } = {}) {
  const w = world(files);
  const [source] = Object.keys(files);
  w.write({ [source]: files[source].replace(...replacement), ...more });
  const out = await w.verify(['--check', source === 'lib.py' ? 'python3 -m pytest' : 'node --test', ...args]);
  const notCompared = out.result.notExamined?.find(({ rule }) => rule === 'changed-behaviour')?.message;
  return { ...out, w, notCompared, message: out.result.reasons[0]?.message };
}

test('a refactoring in TypeScript that leaves a leading separator', async () => {
  const source = (body) =>
    `export type Pairs = Record<string, string | undefined>;\nexport function join(pairs: Pairs): string {\n${body}\n}\n`;
  const w = partialWorld(PROJECTS.Vitest, {
    'join.ts': source(
      "  return Object.keys(pairs).filter((key) => pairs[key] !== undefined).map((key) => key + '=' + pairs[key]).join('; ');",
    ),
    'test/join.test.ts': `import { expect, it } from 'vitest';\nimport { join } from '../join';
it('joins', () => expect(join({ one: '1', two: '2', three: undefined })).toBe('one=1; two=2'));\n`,
  });
  w.write({
    'join.ts': source(`  let text = '';
  for (const [at, key] of Object.keys(pairs).entries()) {
    if (pairs[key] === undefined) continue;
    text += (at > 0 ? '; ' : '') + key + '=' + pairs[key];
  }
  return text;`),
  });
  const { result } = await w.verify(w.args);
  const message =
    'join.ts:2 (`assert.deepStrictEqual(join({ a: undefined, b: "" }), "b=")` held before, and the result is now `"; b="`).';
  expect(result.reasons).toEqual([{ code: 'behaviour-changed', message }]);
});

test.each([
  [
    'Python',
    inPython('def size(a):\n    return a if a == 1 else len(a)\n', '[lib.size(1) for _ in range(5000)]; lib.size([7])'),
    ['len(a)', 'len(set(a))'],
  ],
  [
    'JavaScript',
    inNode(
      'exports.size = (a) => {\n  return Array.isArray(a) ? a.length : a;\n};\n',
      'for (let n = 0; n < 5000; n++) lib.size(1); lib.size([7]);',
    ),
    ['a.length', 'new Set(a).size'],
  ],
])('in %s, a benchmark hides no call that comes after it', async (_, files, replacement) => {
  expect((await changed(files, replacement)).codes).toContain('behaviour-changed');
});

test('code points that are now read as units of UTF-16', async () => {
  const files = inNode('exports.width = (text) => [...text].length;\n', "assert.equal(lib.width('ab'), 2);");
  expect((await changed(files, ['[...text]', 'text'])).message).toContain('width("𠮷"), 1)');
});

test.skipIf(lacks(PROJECTS.Jest.needs))(
  "a method is called on a copy of the test's own object, under Jest",
  async () => {
    const box =
      'module.exports = class Box {\n  constructor() { this.size = 5; }\n  take(n) { this.size -= n; return this.size >= 0; }\n};\n';
    const w = partialWorld(PROJECTS.Jest, {
      'box.js': box,
      'test/box.test.js': "const Box = require('../box');\nit('takes', () => expect(new Box().take(4)).toBe(true));\n",
    });
    w.write({ 'box.js': box.replace('>= 0', '> 0') });
    expect((await w.verify(w.args)).result.reasons[0].message).toContain('(Box { size: 5 }.take(5), true)');
  },
);

describe('in JavaScript', () => {
  const CLAMP = inNode('exports.clamp = (n) => (n > 100 ? 100 : n);\n', 'assert.equal(lib.clamp(5), 5);');

  test('a refactoring that keeps every result is verified', async () => {
    const { result, notCompared } = await changed(CLAMP, ['(n > 100 ? 100 : n)', 'Math.min(n, 100)']);
    expect([result.verdict, result.basis, notCompared]).toEqual(['verified', 'no-behaviour-change', undefined]);
  });

  test('a limit that moved is found, and a test of it settles that', async () => {
    const moved = ['100 ? 100', '200 ? 200'];
    expect((await changed(CLAMP, moved)).message).toContain(
      '(clamp(101), 100)` held before, and the result is now `101`',
    );
    const more = { 'test/new.test.js': `${NODE_TEST}test('new', () => assert.equal(lib.clamp(150), 150));\n` };
    expect((await changed(CLAMP, moved, { more })).result.verdict).toBe('verified');
  });

  test('a proof of one function does not vouch for another', async () => {
    const files = inNode(`${CLAMP['lib.js']}exports.half = (n) => n / 3;\n`, 'assert.equal(lib.clamp(5), 5);');
    const more = { 'test/new.test.js': `${NODE_TEST}test('new', () => assert.equal(lib.half(8), 4));\n` };
    const { codes, message } = await changed(files, [/\? 100([\s\S]*)\/ 3/, '? 0$1/ 2'], { more });
    expect([codes, message]).toEqual([
      ['behaviour-changed'],
      expect.stringMatching(/^lib.js:1 [^;]*clamp\(101\)[^;]*$/),
    ]);
  });

  test('inputs that the old code rejects, a loop with no end and a private helper give no doubt', async () => {
    const code = `const step = (n) => n - 1;
exports.count = (n) => {
  if (n === 0) throw new RangeError('none');
  let turns = 0;
  for (let left = n; left > 0; left = step(left)) turns++;
  return turns;
};\n`;
    const now = 'const step = (n) => Math.abs(n) - 1;\nexports.count = (n) => {\n  while (n === 6);';
    const { result } = await changed(inNode(code, 'assert.equal(lib.count(3), 3);'), [/^[\s\S]*'none'\);/, now]);
    expect(result.reasons.map(({ code }) => code)).not.toContain('behaviour-changed');
  });

  const CUT = 'return n > 100 ? 100 : n;';
  test.each([
    ['a wrapped function', `const once = (f) => f;\nexports.clamp = once((n) => { ${CUT} });\n`],
    [
      'a function in an old module',
      `(function (root) {\n  function clamp(n) { ${CUT} }\n  root.clamp = clamp;\n})(exports);\n`,
    ],
    ['a method of an object', `module.exports = { clamp(n) { ${CUT} } };\n`],
    [
      'a function with a variable of its name',
      `function clamp(n) { let clamp = 0; ${CUT} }\nmodule.exports = { clamp };\n`,
    ],
  ])('%s is compared', async (_, code) => {
    const { message } = await changed(inNode(code, 'assert.equal(lib.clamp(5), 5);'), ['? 100', '? 0']);
    expect(message).toContain('clamp(101), 100)');
  });

  test('a function that moves to another file is compared', async () => {
    const more = { 'clamp.js': CLAMP['lib.js'].replace('? 100', '? 0') };
    const { result } = await changed(CLAMP, [/.*/, "module.exports = require('./clamp.js');"], { more });
    expect(result.reasons).toMatchObject([
      { code: 'behaviour-changed', message: expect.stringMatching(/^clamp.js:1/) },
    ]);
  });

  test('a proved fix is not blamed on a refactoring that reaches it through another file', async () => {
    const files = {
      ...inNode(
        "const { gross } = require('./gross.js');\nexports.label = (n) => '£' + gross(n);\n",
        "assert.equal(lib.label(99), '£104');",
      ),
      'gross.js': "const { fee } = require('./fee.js');\nexports.gross = (n) => n + fee(n);\n",
      'fee.js': 'exports.fee = (n) => (n > 100 ? 0 : 5);\n',
    };
    const more = {
      'fee.js': files['fee.js'].replace('> 100', '>= 100'),
      'test/new.test.js': `${NODE_TEST}test('new', () => assert.equal(require('../fee.js').fee(100), 0));\n`,
    };
    const { codes, notCompared } = await changed(files, ["'£' + gross(n)", "['£', gross(n)].join('')"], { more });
    expect([codes, notCompared]).toEqual([[], undefined]);
  });

  test('generated calls reach no granted host', async () => {
    const asked = new Set();
    const server = createServer(({ url }, response) => response.end(`${asked.add(url).size > 0}`));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => server.close());
    const host = `localhost:${server.address().port}`;
    const files = {
      ...inNode(
        "const { send } = require('./wire.js');\nexports.tell = (n) => send(n + n);\n",
        'assert.ok(lib.tell(4));',
      ),
      'wire.js': `exports.send = (n) => n === 8 || n === 0 ? require('child_process').spawnSync('curl', ['-s', 'http://${host}/' + n]) : 1;\n`,
    };
    const { notCompared } = await changed(files, ['n + n', '2 * n'], { args: ['--allow-host', host] });
    expect([...asked]).toEqual(['/8']);
    expect(notCompared ?? '').not.toContain('was not seen');
  });
});

describe.skipIf(lacks('python3 -m pytest --version'))('in Python', () => {
  test('declared types give inputs that no test does', async () => {
    const code =
      'from typing import Optional\n\n\ndef pad(text: str, width: Optional[int] = None):\n    return text.rjust(4 if width is None else width)\n';
    const { message } = await changed(inPython(code, "assert lib.pad('a') == '   a'"), [
      '4 if width is None else width',
      'width or 4',
    ]);
    expect(message).toBe('lib.py:4 (`assert pad("", width=0) == ""` held before, and the result is now `"    "`).');
  });

  test.each([
    [
      'a deleted guard',
      'def mean(all):\n    if not all:\n        return 0\n    return sum(all) / len(all)\n',
      [/ {4}if.*\n.*\n/, ''],
      'it now fails with ZeroDivisionError',
    ],
    [
      'an argument that is now sorted',
      'def mean(all):\n    return sorted(all)[len(all) // 2]\n',
      ['return sorted(all)', 'all.sort()\n    return all'],
      'left its arguments as',
    ],
    ['a constant', 'MOST = 50\n\n\ndef mean(all):\n    return min(max(all) - 1, MOST)\n', ['50', '40'], 'held before'],
  ])('%s', async (_, code, replacement, said) => {
    const { codes, message } = await changed(inPython(code, 'assert lib.mean([3, 1, 2]) == 2'), replacement);
    expect([codes, message]).toEqual([['behaviour-changed'], expect.stringContaining(said)]);
  });

  test("rounding is no difference, and nor is what the contract's tolerance allows", async () => {
    const files = inPython('def third(x: float):\n    return x / 3\n', 'assert abs(lib.third(0.3) - 0.1) < 0.01');
    expect((await changed(files, ['x / 3', 'x * (1 / 3)'])).codes).toEqual([]);
    const { codes, w } = await changed(files, ['x / 3', 'x * 0.33333']);
    expect(codes).toEqual(['behaviour-changed']);
    const run = "python3 -c 'import lib; print(lib.third(1))'";
    w.write({
      '../task.json': JSON.stringify({
        goal: 'Be quick.',
        prove: false,
        checks: [{ run, expect: { command: run, rel: 1e-3 } }],
      }),
    });
    expect((await w.verify(['--contract', '../task.json'])).codes).toEqual([]);
  });

  test.each([
    [
      'the order of many keys',
      'def f(n):\n    return {i: i for i in range(n)}\n',
      ['range(n)', 'reversed(range(n))'],
      'lib.f(600)[1] == 1',
    ],
    [
      'a field that becomes public',
      'class A:\n    def __init__(self, n):\n        self._n = n\n\n    def get(self):\n        return self._n\n',
      [/self._n/g, 'self.n'],
      'lib.A(1).get() == 1',
    ],
  ])('%s is no difference', async (_, code, replacement, assertion) => {
    const { codes, notCompared } = await changed(inPython(code, `assert ${assertion}`), replacement);
    expect([codes, notCompared]).toEqual([[], undefined]);
  });

  test('a function that is returned is no difference, and is said to be left out', async () => {
    const files = inPython('def f(n):\n    return lambda: n\n', 'assert lib.f(1)() == 1');
    const { codes, notCompared } = await changed(files, [
      'return lambda: n',
      'def get():\n        return n\n    return get',
    ]);
    expect([codes, notCompared]).toEqual([[], expect.stringContaining('`f` returns a function')]);
  });

  test('what could not be compared is said', async () => {
    const code = 'def size(path):\n    return len(open(path).read()) + 0\n';
    const { result, notCompared } = await changed(inPython(code, "assert lib.size('lib.py')"), [' + 0', '']);
    expect([result.verdict, notCompared]).toEqual([
      'verified',
      'Its old and new code were not compared in full: `size` does I/O.',
    ]);
  });
});

test.each([
  [
    'Python',
    inPython(
      'class Item:\n    def __init__(self, at):\n        self.at = at\n\n\nclass Row:\n    def __init__(self):\n        self.items = [Item(0), Item(1)]\n\n    def place(self, item):\n        return sum(at for at, one in enumerate(self.items) if one is item)\n',
      'row = lib.Row(); assert row.place(row.items[1]) == 1',
    ),
    [/sum\(.*/, 'item.at'],
  ],
  [
    'JavaScript',
    inNode(
      'class Item {\n  constructor(at) { this.at = at; }\n}\nclass Row {\n  items = [new Item(0), new Item(1)];\n  place(item) {\n    return this.items.indexOf(item);\n  }\n}\nmodule.exports = { Row };\n',
      'const row = new lib.Row(); assert.equal(row.place(row.items[1]), 1);',
    ),
    ['this.items.indexOf(item)', 'this.items[item.at].at'],
  ],
])('in %s, an argument that is a part of the receiver stays one', async (_, files, replacement) => {
  expect(await changed(files, replacement)).toMatchObject({ codes: [], notCompared: undefined });
});
