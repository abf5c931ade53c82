// Changes of API, what is left unfinished, and renames.

import { describe, expect, test } from 'vitest';
import { incompatibility } from '../../../src/syntax/surface.ts';
import { hunksOf } from '../../../src/verify/change/hunks.ts';
import { parseText } from '../../../src/verify/change/parsed.ts';
import { followRenames } from '../../../src/verify/change/renames.ts';
import { changedLogic } from '../../../src/verify/coverage/changed-logic.ts';
import { isNotWorthTesting } from '../../../src/verify/coverage/exempt-statements.ts';
import { unfinishedRule } from '../../../src/verify/rules/unfinished.ts';
import { unusedParametersRule } from '../../../src/verify/rules/unused-parameters.ts';
import { changeOf } from '../../support/changes.js';
import { ADD, ADD_TEST, edit, NODE, ONCE, world } from '../../support/world.js';

const gains = (member) => `the public \`T\` gains \`${member}\`, which its users' code must now name`;
const HALF = 'exports.half = (a) => a / 2;\n';
const testOf = (module, body) => `${ADD_TEST}const lib = require('../${module}');\ntest('new', () => ${body});\n`;

async function codesOf(files, change, { args = [], remove } = {}) {
  const w = world({ ...ADD, ...files });
  w.write(change);
  if (remove) w.sh(`rm ${remove}`);
  return (await w.verify([...NODE, ...args])).codes;
}

describe('a public name', () => {
  const withHalf = { 'add.js': ADD['add.js'] + HALF };

  test('that is deleted needs review, unless a flag or the goal foresees it', async () => {
    expect(await codesOf(withHalf, ADD)).toEqual(['api-changed']);
    expect(await codesOf(withHalf, ADD, { args: ['--may-change-api', 'half'] })).toEqual([]);
    const run = (goal) =>
      world({ ...ADD, ...withHalf }).run([edit('add.js', HALF, '')], [...NODE, ...ONCE, '--no-prove'], {
        goal: [goal],
      });
    expect((await run('Remove half().')).codes).toEqual([]);
    expect((await run('Tidy up, and do not remove half.')).codes).toEqual(['api-changed']);
  });

  test.each([
    ['module.exports = { add: require("./add").add };\n', []],
    ['module.exports = { ...require("./add") };\n', ['api-changed']],
  ])('is one that the entry file offers: %j', async (entry, codes) => {
    expect(await codesOf({ ...withHalf, 'index.js': entry }, ADD)).toEqual(codes);
  });

  test.each([
    ['a.py', 'def f(a, b=1): pass', 'def f(a, b=2, *, c=3): pass', undefined],
    ['a.py', 'def f(a, b=1): pass', 'def f(a, c, b=1): pass', '`b` has moved'],
    ['a.py', 'def f(a, b=1): pass', 'def f(a, c=1): pass', '`b` can no longer be given by name'],
    ['a.py', 'def f(a, b=1): pass', 'def f(a, b): pass', '`b` is no longer optional'],
    ['a.ts', 'export function f(a: number) {}', 'export function f(b: number, c?: string) {}', undefined],
    [
      'a.ts',
      'export const f = (a: number) => a',
      'export const f = (a: number, b: number) => a',
      '`b` is new, and required',
    ],
    ...[
      ['(a: string | number)', '(a: string)', '`a` no longer takes `number`'],
      ['(a: string | URL)', '(a: string)', '`a` no longer takes `URL`'],
      ['(a: any)', '<T extends object>(a: T)', '`a` no longer takes `any`'],
      ['(a: any)', '<T>(a: T)', undefined],
      ['(a: any)', '(a: unknown)', undefined],
      ["(a: 'x' | 'y')", '(a: "y" | "x" | 1)', undefined],
      ["(a: 'x' | 'y')", '(a: string)', undefined],
      ['(a: string | URL)', '(a: Input)', undefined],
      ['(a: Name)', '(a: string)', undefined],
      ['(a: string | undefined)', '(a?: string)', undefined],
    ].map(([before, after, why]) => ['a.ts', `export function f${before} {}`, `export function f${after} {}`, why]),
    ['a.js', 'exports.f = (a) => a', 'exports.f = (a, options) => options?.b ?? a', undefined],
    ['a.go', 'package a\nfunc F(a, b int) {}', 'package a\nfunc F(c int, d int, more ...Option) {}', undefined],
    ['a.go', 'package a\nfunc F() int {}', 'package a\nfunc F() (int, error) {}', '`the result` has another type'],
    ['a.go', 'package a\nfunc F() {}', 'package a\nfunc F() int {}', undefined],
    ['a.go', 'package a\nfunc F() int {}', 'package a\nfunc F() {}', '`the result` has another type'],
    ['a.rs', "pub fn f<'a, T: Sum>(a: &'a T) {}", 'pub fn f<T>(a: &[T]) {}', "`parameter 1` no longer takes `&'a T`"],
    [
      'a.rs',
      'pub fn f(a: impl AsRef<str>) {}',
      'pub fn f(a: &str) {}',
      '`parameter 1` no longer takes `impl AsRef<str>`',
    ],
    ['a.rs', 'pub fn f<T: Read>(a: T, b: &str) {}', 'pub fn f(a: impl Read, b: impl AsRef<str>) {}', undefined],
    ['a.rs', 'impl S { pub fn f<T>(a: T) {} }', 'impl<T> S<T> { pub fn f(a: T) {} }', undefined],
    ['a.rs', 'pub fn f(a: io::Error) {}', 'pub fn f(a: Error) {}', undefined],
    ['a.rs', 'pub fn f(a: u8, b: u8) {}', 'pub fn f(a: u8) {}', '`parameter 2` is gone'],
    [
      'A.java',
      'public class A { public void f(int a) {} }',
      'public class A { public void f(long a) {} }',
      '`parameter 1` has another type',
    ],
    ['a.rb', 'def f(a, b: 1); end', 'def f(a, c:, b: 1); end', '`c` is new, and required'],
  ])('in %s, from `%s` to `%s`', async (path, before, after, why) => {
    const parametersIn = async (text) => {
      const source = await parseText(path, `${text}\n`);
      return source.language.surface.declared(source).find((one) => one.isExported && one.parameters).parameters;
    };
    expect(incompatibility(await parametersIn(before), await parametersIn(after))).toBe(why);
  });
});

test.each([
  ['a.go', 'package a\nconst Most = 1', 'package a\nvar Most = 1', ['the public `Most` is no longer `const`']],
  ['a.go', 'package a\nvar Most = 1', 'package a\nconst Most = 1 + 0', []],
  [
    'a.go',
    'package a\nfunc (t T) F() {}',
    'package a\nfunc (t *T) F() {}',
    ['the public `T.F` is no longer a method of values, as well as of pointers'],
  ],
  ['a.go', 'package a\nfunc (t *T) F() {}', 'package a\nfunc (t T) F() {}', []],
  ['a.go', 'package a\ntype T interface { F() }', 'package a\ntype T interface { F(); G() }', [gains('G')]],
  ['a.go', 'package a\ntype T interface { f() }', 'package a\ntype T interface { f(); G() }', []],
  ['lib.rs', 'pub struct T { pub a: u8 }', 'pub struct T { pub a: u8, pub b: u8 }', [gains('b')]],
  ['lib.rs', 'pub struct T { a: u8 }', 'pub struct T { a: u8, pub b: u8 }', []],
  ['lib.rs', 'pub enum T { A }', 'pub enum T { A, B(u8) }', [gains('B')]],
  ['lib.rs', '#[non_exhaustive]\n/// Kinds.\npub enum T { A }', '#[non_exhaustive]\npub enum T { A, B }', []],
  ['lib.rs', 'pub trait T { fn a(); }', 'pub trait T { fn a(); fn b() {} fn c(); }', [gains('c')]],
  ['lib.rs', 'pub trait T: Sealed { fn a(); }', 'pub trait T: Sealed { fn a(); fn b(); }', []],
  ['a.py', 'if TYPE_CHECKING:\n    class P: ...', 'pass', []],
  ['a.py', 'class P: ...', 'if t.TYPE_CHECKING:\n    class P: ...', ['the public `P` is gone']],
  ['a.py', 'class P: ...', 'def __getattr__(name):\n    if name == "P":\n        return dict', []],
  [
    'a.py',
    'class P: ...',
    'def __getattr__(name):\n    if name == "Q":\n        return dict',
    ['the public `P` is gone'],
  ],
  ['tool', '#!/usr/bin/env python3\nMOST = 1', '#!/usr/bin/env python3\nLEAST = 1', []],
  ['lib.rs', 'pub const fn f() {}', 'pub fn f() {}', ['the public `f` is no longer `const`']],
])('in %s, from %j to %j', async (path, before, after, messages) => {
  const w = world({ [path]: `${before}\n` });
  w.write({ [path]: `${after}\n` });
  const { result } = await w.verify(['--check', 'true']);
  expect(
    result.reasons.filter(({ code }) => code === 'api-changed').map(({ message }) => /\((.*)\)/.exec(message)[1]),
  ).toEqual(messages);
});

test.each([
  ['a.js', 'function f(a) { return a ? g(a) : a.b }', ['return a ? : a . b', 'g ( a )']],
  ['a.js', 'function f(a) { console.warn(a ? g() : h()); throw new E(a ? g() : h()) }', ['throw new E ( a ? : )']],
  ['a.js', 'const most = wide ? 2 * 9 : 9', ['const most = wide ? 2 * 9 : 9']],
  ['a.py', 'def f(a):\n    return a + 1 if a else 0', ['return if a else 0', 'a + 1']],
  ['a.go', 'package a\nfunc f() error { if err != nil { return fmt.Errorf("%s: %w", a.b, err) } }', ['if err != nil']],
  [
    'a.go',
    'package a\nfunc f() error { if err != nil { return wrap(v.Name(), err) } }',
    ['if err != nil', 'return wrap ( v . Name ( ) err )'],
  ],
])('in %s, %j needs tests of %j', async (path, after, codes) => {
  const { change } = await changeOf({ [path]: '' }, { [path]: `${after}\n` });
  const wanted = changedLogic(change.edits).filter(({ node }) => !isNotWorthTesting(node));
  expect(wanted.map(({ code }) => code)).toEqual(codes);
});

describe('what is unfinished', () => {
  test.each([
    ['def f(a):\n    return a', 'def f(a, lazy=False):\n    return a', ['lazy']],
    ['def f(a, b):\n    return a + b', 'def f(a, b):\n    return g(a.b, b=1)', ['b']],
    ['def f(a, b):\n    return a', 'def f(a, c):\n    return -a', []],
    ['def f(a, b):\n    return a + b', 'def f(a, b):\n    # b is deprecated.\n    return a', []],
    ['def f(a):\n    return a', 'def f(a, b):\n    return f"{a}{b}"', []],
    ['', 'def f(a, b):\n    return a', []],
  ])('from %j to %j, the parameters that do nothing are %j', async (before, after, names) => {
    const { change } = await changeOf({ 'a.py': `${before}\n` }, { 'a.py': `${after}\n` });
    const { findings } = unusedParametersRule.examine({ state: {}, change });
    expect(findings.map(({ message }) => /takes `(\w+)/.exec(message)[1])).toEqual(names);
  });

  test('a TODO that a test only runs', async () => {
    const change = {
      'add.js': `${ADD['add.js']}exports.times = (a, b) => {\n  return undefined; // TODO\n};\n`,
      'test/new.test.js': testOf('add', 'assert.doesNotThrow(() => lib.times(1, 2))'),
    };
    expect(await codesOf({}, change)).toEqual(['unfinished']);
  });

  test.each([
    [{ 'index.js': 'exports.add = require("./add").add;\n' }, ['unfinished']],
    [{}, []],
  ])('a new function that only its test calls, if it is not public: %j', async (files, codes) => {
    const change = {
      'add.js': ADD['add.js'] + HALF,
      'test/new.test.js': testOf('add', 'assert.equal(lib.half(4), 2)'),
    };
    expect(await codesOf(files, change)).toEqual(codes);
  });

  test.each([
    ['a.py', 'try:\n    f()\nexcept Exception:\n    pass', true],
    ['a.py', 'def g():\n    try:\n        f()\n    except:\n        return None', true],
    ['a.py', 'try:\n    f()\nexcept KeyError:\n    pass', false],
    ['a.py', 'try:\n    f()\nexcept Exception as error:\n    log.warning(error)', false],
    ['a.py', 'def f():\n    """Does it."""\n    raise NotImplementedError', true],
    ['a.py', 'class A:\n    def f(self):\n        raise NotImplementedError', false],
    ['a.js', 'try { f() } catch { /* ignore */ }', true],
    ['a.js', 'function isJson(t) { try { return parse(t) } catch { return false } }', false],
    ['a.js', 'function f() { try { return g() } catch { return void 0 } }', true],
    ['a.js', 'f().catch(() => {})', true],
    ['a.js', 'function f() { throw new Error("Not implemented") }', true],
    ['a.js', '// Shows the TODO list\nconst label = "TODO";', false],
    ['a.go', 'package a\nfunc f() { defer func() { _ = recover() }() }', true],
    ['a.go', 'package a\nfunc f() { g(context.TODO()) }', false],
    ['a.rs', 'fn f(a: u8) -> u8 { if a > 1 { todo!() } else { 0 } }', true],
    ['A.java', 'class A { void f() { try { g(); } catch (Exception e) {} } }', true],
    ['A.java', 'class A { void f() { try { g(); } catch (IOException e) {} } }', false],
    ['a.rb', 'def f\n  g\nrescue\n  nil\nend', true],
    ['a.js', 'function f() { try { return { a: g() }; } catch { return false; } }', true],
  ])('in %s, %j: %s', async (path, after, isFound) => {
    const source = await parseText(path, `${after}\n`);
    const added = {
      path,
      role: 'subject',
      status: 'added',
      language: source.language,
      after,
      parsed: { after: source },
    };
    const moved = { ...added, path: `old/${path}`, status: 'deleted', parsed: { before: source } };
    const found = (...edits) =>
      unfinishedRule.examine({
        state: {},
        change: { inPackage: String, edits: edits.map((one) => ({ ...one, hunks: hunksOf([], after.split('\n')) })) },
      }).findings;
    expect([found(added).length, found(added, moved)]).toEqual([isFound ? 1 : 0, []]);
  });
});

describe('a rename', () => {
  const TEST = ADD['test/add.test.js'];
  const imported = TEST.replace("'../add'", "'../lib/sum'");

  test("of a file, with its test's import, is verified and is no proof", async () => {
    const w = world(ADD);
    w.write({ 'lib/sum.js': ADD['add.js'], 'test/add.test.js': imported });
    w.sh('rm add.js');
    expect((await w.verify(NODE)).result).toMatchObject({ reasons: [], basis: 'no-behaviour-change' });
  });

  test('of a file and its test file is verified', async () => {
    const change = { 'lib/sum.js': ADD['add.js'], 'test/sum.test.js': imported };
    expect(await codesOf({}, change, { remove: 'add.js test/add.test.js' })).toEqual([]);
  });

  test('of a symbol changes no test', async () => {
    const change = {
      'add.js': ADD['add.js'].replace('add', 'sum'),
      'test/add.test.js': TEST.replace('{ add }', '{ sum }').replace('add(', 'sum('),
    };
    expect(await codesOf({}, change)).toEqual(['api-changed']);
  });

  test.each([
    [
      'a test that is switched off',
      'def test_limit():\n    assert limit() == 1\n',
      'def _test_limit():\n    assert limit() == 1\n',
    ],
    ['an expected text', 'assert state() == "pending"\n', 'assert state() == "waiting"\n'],
  ])('does not explain %s', async (_, before, after) => {
    const editOf = async (path, role, ...texts) => {
      const [old, now] = await Promise.all(texts.map((text) => parseText(path, text)));
      const hunks = hunksOf(...texts.map((text) => text.split('\n')));
      return {
        path,
        role,
        status: 'modified',
        language: old.language,
        before: texts[0],
        after: texts[1],
        parsed: { before: old, after: now },
        hunks,
      };
    };
    const tests = await editOf(
      'test_a.py',
      'test',
      `from a import pending\n${before}`,
      `from a import waiting\n${after}`,
    );
    await followRenames([await editOf('a.py', 'subject', 'def pending(): pass\n', 'def waiting(): pass\n'), tests]);
    expect(tests.before).toBe(`from a import waiting\n${before}`);
  });

  test('hides no changed expectation', async () => {
    const change = {
      'lib/sum.js': ADD['add.js'].replace('a - b', 'a - b + 1'),
      'test/add.test.js': imported.replace('0), 1)', '0), 2)'),
    };
    expect(await codesOf({}, change, { remove: 'add.js' })).toContain('tests-changed');
  });
});

test('a parameter that JSDoc calls optional breaks no call', async () => {
  const source = await parseText(
    'a.js',
    '/**\n * @param {T} a\n * @param {T} [b]\n */\nexport function f(a, b) { g(a, b); }\n',
  );
  expect(source.language.surface.declared(source)[0].parameters.map(({ isOptional }) => isOptional)).toEqual([
    false,
    true,
  ]);
});

test.each([
  ['return a[b](c);', 'return (a as unknown as T)[b as keyof T]!(c satisfies C);', true],
  ['return a + b * c;', 'return (a + b as number) * c;', false],
])('from `%s` to `%s`, only types change: %s', async (before, after, isSame) => {
  const file = (body) => ({ 'a.ts': `function f() {\n  ${body}\n}\n` });
  const { change } = await changeOf(file(before), file(after));
  expect(changedLogic(change.edits).length === 0).toBe(isSame);
});
