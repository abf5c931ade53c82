// Each language's text becomes a tree in the shared vocabulary, whatever its encoding, size or depth.
import { expect, test } from 'vitest';
import { LANGUAGES, languageOf } from '../../src/ecosystems/languages.ts';
import { calleeName, importsOf, qualifiedName } from '../../src/syntax/names.ts';
import { parse } from '../../src/syntax/parse.ts';
import { isSameCode, tokensOf } from '../../src/syntax/tokens.ts';
import { argumentsOf, descendants, ofKind, unwrap } from '../../src/syntax/tree.ts';

const read = (extension, text) => parse(Buffer.from(text), languageOf(`a.${extension}`));

const BRACES = 'int f(int n) { // note\n  if (n == 21) { return 42; }\n  x = g(n, "a");\n}';
/** Each defines `f`, which answers 21 with 42, and sets `x` to `g(n, "a")`. */
const SAMPLES = {
  'js ts tsx': 'function f(n) { // note\n  if (n == 21) { return 42; }\n  const x = g(n, "a");\n}',
  'vue svelte':
    '<p>if (it\'s) {</p><script lang="ts">function f(n) { // note\n  if (n == 21) return 42;\n  x = g(n, "a");\n}</script>',
  'py pyx': 'def f(n):  # note\n    if n == 21: return 42\n    x = g(n, "a")\n',
  go: 'package a; func f(n int) int { // note\n  if n == 21 { return 42 }\n  x := g(n, "a")\n}',
  rs: 'fn f(n: u8) -> u8 { // note\n  if n == 21 { return 42; }\n  let x = g(n, "a");\n}',
  'c cpp h cu': BRACES,
  'java cs': `class A { ${BRACES} }`,
  php: '<?php function f() { // note\n  if (n == 21) { return 42; }\n  $x = g(n, "a");\n}',
  R: 'h <- f <- function(n) { # note\n  if (n == 21) return(42)\n  x <- g(n, "a")\n}',
  jl: 'function f(n) # note\n  if n == 21 return 42 end\n  x = g(n, "a")\nend',
  kt: 'fun f(n: Int): Int { // note\n  if (n == 21) return 42\n  val x: Int = g(n, "a")\n}',
  swift: 'func f(n: Int) -> Int { // note\n  if n == 21 { return 42 }\n  let x = g(n, "a")\n}',
  f90: 'integer function f(n) ! note\n  if (n == 21) then\n    f = 42\n  end if\n  x = g(n, "a")\nend function f',
  lua: 'function f(n) -- note\n  if n == 21 then return 42 end\n  local x = g(n, "a")\nend',
  'rb pl': 'def f(n) # note\n  return 42 if n == 21\n  x = g(n, "a")\nend',
};
const each = Object.entries(SAMPLES).flatMap(([extensions, text]) => extensions.split(' ').map((one) => [one, text]));

test.each(each)('.%s is read in the shared vocabulary', async (extension, text) => {
  const source = await read(extension, text);
  expect(source.errors).toEqual([]);
  expect(ofKind(source, 'comment').map(({ line }) => line)).toEqual([1]);
  const [[definition], [branch]] = [ofKind(source, 'function'), ofKind(source, 'if')];
  expect((definition.part('name') ?? definition.parent.part('target')).text).toBe('f');
  expect(descendants(definition)).toContain(branch);
  const condition = unwrap(branch.part('condition'));
  expect(['left', 'operator', 'right'].map((part) => condition.part(part).text)).toEqual(['n', '==', '21']);
  expect(tokensOf(branch.part('consequence'))).toContain('42');
  const assignment = ofKind(source, 'assignment').at(-1);
  expect(assignment).toMatchObject({ line: text.split('\n').findIndex((line) => line.includes('g(')) + 1 });
  expect(assignment.part('target').text).toMatch(/^\$?x$/);
  const call = unwrap(assignment.part('value'));
  expect([calleeName(call), ...argumentsOf(call).map(({ kind }) => kind)]).toEqual(['g', 'name', 'string']);
});

test.each([
  ['js', "import a from 'node:assert'; a.ok(1)", 'assert.ok'],
  ['js', "import * as a from 'assert'; const b = a; b['ok'](1)", 'assert.ok'],
  ['js', "const { strictEqual: eq } = require('assert'); eq(1)", 'assert.strictEqual'],
  ['js', "const { strict: { ok } } = await import('node:assert'); ok(1)", 'assert.strict.ok'],
  ['ts', "import a = require('assert'); (a as any).ok(1)", 'assert.ok'],
  ['js', "import a from 'assert'; function f(a) { a.ok(1) }", 'a.ok'],
  ['js', "import a from 'assert'; function f() { const a = make(); a.ok(1) }", 'a.ok'],
  ['js', 'let a = b, b = a; function f() { a(1) }', 'b'],
  ['py', 'import unittest as u\nu.main(1)', 'unittest.main'],
  ['py', 'from numpy.testing import assert_equal as same\neq = same\neq(1)', 'numpy.testing.assert_equal'],
  ['go', 'package a\nimport x "os"\nfunc f() { x.Exit(1) }', 'os.Exit'],
  ['rs', 'use std::{process::exit as quit}; fn f() { quit(1) }', 'std.process.exit'],
  ['rs', 'fn f() { outer! { a::b(1) } }', 'a.b'],
  ['java', 'import static a.B.c; class A { void f() { c(1); } }', 'a.B.c'],
  ['jl', 'import Base: exit as quit\nquit(1)', 'Base.exit'],
  ['sh', 'exit 1', 'exit'],
])('.%s: in `%s` the last call is to %s', async (extension, text, name) => {
  expect(calleeName(ofKind(await read(extension, text), 'call').at(-1))).toBe(name);
});

test('imports are listed, and one in a string or a comment is none', async () => {
  const source = await read('js', "/^```/; import './a.js'; // require('b')\n`require('c')`; require('d').e = 1");
  expect(importsOf(source).map(({ module }) => module)).toEqual(['./a.js', 'd']);
  expect(qualifiedName(ofKind(source, 'assignment')[0].part('target'))).toBe('d.e');
});

const TEXT = 'é = "ü"\nif é:\n    f(é)\n';
test.each([
  ['UTF-8 with a BOM', Buffer.from(`\uFEFF${TEXT}`)],
  ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
  ['Latin-1', Buffer.from(TEXT, 'latin1')],
  ['UTF-16', Buffer.from(`\uFEFF${TEXT}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\uFEFF${TEXT}`, 'utf16le').swap16()],
])('%s gives the same tree, and the same bytes back', async (_, bytes) => {
  for (const path of ['a.py', 'a.pl']) {
    const source = await parse(bytes, languageOf(path));
    expect(source.errors).toEqual([]);
    expect(tokensOf(source.root).join(' ')).toBe('é = "ü" if é : f ( é )');
    expect(ofKind(source, 'call')[0].line).toBe(3);
    expect(source.encode(source.text).equals(bytes)).toBe(true);
  }
});

test.each(LANGUAGES.map((language) => [language.name, language]))(
  '%s: too deep or too large is refused',
  async (_, language) => {
    const lead = { php: '<?php ', component: '<script>', shell: '$', zsh: '$', bats: '$' }[language.name] ?? '';
    const deep = await parse(Buffer.from(`${lead}${'( '.repeat(10_000)}1${' )'.repeat(10_000)}`), language);
    // A grammar that does not take this for code may leave it flat.
    if (!deep.errors?.length) expect(deep).toEqual({ unread: 'depth' });
    expect(await parse(Buffer.alloc(5 << 20, 'a\n'), language)).toEqual({ unread: 'size' });
  },
);

test('a file with no extension is told by its first line', () => {
  const nameOf = (line) => languageOf('bin/tool', line)?.name;
  expect(['#!/usr/bin/env -S python3.12 -u', '#!/bin/sh\r\n', '#!/usr/bin/fish', 'sh'].map(nameOf)).toEqual([
    'python',
    'shell',
    undefined,
    undefined,
  ]);
});

test.each([
  [true, 'js', "f(a, 'b'); // c", '/** d */\r\nf(\n  a,\n  "b",\n)'],
  [true, 'py', 'def f():\n  return 1', 'def f():\n    """Doc."""\n    return 1  # one\n'],
  [true, 'py', '', '"""Doc."""\n'],
  [true, 'rs', 'fn f() { g!(1) }', '/// Doc.\nfn f() {\n    g!(1 /* one */)\n}'],
  [true, 'c', '#define A 1\nint a;', '#define A 1 /* one */\nint a; // a'],
  [true, 'f90', 'a = f(1)', '! One.\na = f( 1 ) ! one'],
  [true, 'sh', 'a; b', 'a # one\nb'],
  [false, 'py', 'if a:\n  b\nc', 'if a:\n  b\n  c'],
  [false, 'py', 'a = (1,)', 'a = (1)'],
  [false, 'py', 'a[1,]', 'a[1]'],
  [false, 'py', 'a = "{b}"', 'a = f"{b}"'],
  [false, 'js', 'function f() { return a }', 'function f() { return\na }'],
  [false, 'js', 'a = [1,,]', 'a = [1,]'],
  [false, 'js', 'a = "b c"', 'a = "b  c"'],
  [false, 'sh', 'echo "$a"', "echo '$a'"],
  [false, 'go', 'package a', '//go:build never\n\npackage a'],
  [false, 'rs', 'fn f() -> u8 { 1 }', 'fn f() -> u8 { 1; }'],
  [true, 'vue', '<p>\n<!-- a --> b</p><script>c</script>', '<!-- d\n e --><p>\nb</p><script>c // f\n</script>'],
  [false, 'vue', '<!-- a --><p>b</p><!-- c -->', '<!-- a --><p>d</p><!-- c -->'],
  [false, 'vue', '<p>a</p><script>b</script>', '<p>c</p><script>b</script>'],
])('it is %s that in .%s, %j is the same code as %j', async (isSame, extension, before, after) => {
  expect(isSameCode(await read(extension, before), await read(extension, after))).toBe(isSame);
});
