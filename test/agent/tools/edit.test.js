import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { edit as editTool } from '../../../src/agent/tools/edit/edit.ts';
import { bash, edit, world } from '../../support/world.js';

const latin1 = (text) => Buffer.from(text, 'latin1');

/** What the file held, the search, the replacement, and what it must hold afterwards. */
const EDITS = {
  'a two-line LF search in a CRLF file': ['a\r\nb\r\nc\r\n', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\nc\r\n'],
  'a search that starts and ends with a line end, in a CRLF file': [
    'a\r\nb\r\nc\r\n',
    '\nb\n',
    '\nx\n',
    'a\r\nx\r\nc\r\n',
  ],
  'one line that becomes two in a CRLF file': ['a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  'a CRLF search in an LF file': ['a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
  'mixed line ends': ['a\r\nb\nc\r\n', 'b', 'x', 'a\r\nx\nc\r\n'],
  'line one after a BOM': ['\ufeffone\ntwo\n', 'one', 'uno', '\ufeffuno\ntwo\n'],
  'a loose match on line one after a BOM': ['\ufeff\tone()\n', '  one()', '  uno()', '\ufeff\tuno()\n'],
  'a Latin-1 file': [latin1('caf\xe9\xa0\nx = 1\n\xff'), 'x = 1', 'x = 2', latin1('caf\xe9\xa0\nx = 2\n\xff')],
  'a loose match beside bytes that only look like spaces': [
    latin1('\x85\xa0\ta  = 1\xa0\n'),
    'a = 1',
    'a = 2',
    latin1('\x85\xa0\ta = 2\xa0\n'),
  ],
  'dollar patterns': ['price\n', 'price', "$& $$ $1 $` $'", "$& $$ $1 $` $'\n"],
  'curly quotes in the file': ['// “keep”\nsay(“it’s”)\n', 'say("it\'s")', 'say("$&")', '// “keep”\nsay("$&")\n'],
  'curly quotes in the search': ['say("hi")  \n', 'say(“hi”)', 'say(“yo”)', 'say(“yo”)  \n'],
  'spaces for tabs, with a deeper level': [
    '{\n\tif (a) {\n\t\tb();\n\t}\n}\n',
    '    if (a) {\n        b();\n    }',
    '    if (a) {\n        if (c)\n            b();\n    }',
    '{\n\tif (a) {\n\t\tif (c)\n\t\t\tb();\n\t}\n}\n',
  ],
  'tabs for spaces': [
    'def f():\n    return 1\n',
    '\treturn 1',
    '\tif x:\n\t\treturn 2\n\treturn 1',
    'def f():\n    if x:\n        return 2\n    return 1\n',
  ],
  'a search with its indentation left off': [
    'class A:\n    def f():\n        x\n',
    'def f():\n    x',
    'def f():\n    y\ndef g():\n    z',
    'class A:\n    def f():\n        y\n    def g():\n        z\n',
  ],
  "a loose search that ends in the next line's indentation": [
    '\ts = "a"\n\treturn s\n',
    's = “a”\n    ',
    's = "b"\n    ',
    '\ts = "b"\n\treturn s\n',
  ],
  'a loose search that starts with a line end': ['a\n\tb\n', ' \n  b', '\n  c', 'a\n\tc\n'],
  'trailing spaces in the file': ['a  \nb\nc  \n', 'a\nb', 'x\ny', 'x\ny\nc  \n'],
  'an exact match beside a loose one': ['a  b\na b\n', 'a b', 'c', 'a  b\nc\n'],
  'no final newline': ['a\nb', 'a', 'x', 'x\nb'],
};

/** What the file holds, the search, and what the refusal must say. */
const REFUSALS = {
  'UTF-16': [Buffer.from('\ufeffhello', 'utf16le'), 'h', /UTF-16.*iconv/],
  'NUL bytes': ['hello\0', 'hello', /NUL.*iconv/],
  'no match': [
    `${'filler\n'.repeat(50)}const total = price * count;\n`,
    'const total = cost * count;',
    /nearest lines[\s\S]*51\tconst total = price/,
  ],
  'an edit made twice': ['new\n', 'old', /made already/],
  'several matches': ['x\ny\nx\n', 'x', /2 places.*lines 1, 3.*replace_all/],
  'several loose matches': ['\ta = 1\n\t\ta = 1\n', 'a  = 1', /2 places/],
  'overlapping matches': ['aaa', 'aa', /2 places/],
  'a loose match inside a longer word': ['\tmax = 1\n', '  x = 1', /not in/],
  'a loose match that starts inside a word': ['max = 1\n', 'x  = 1', /not in/],
  'an empty search': ['a', '', /empty/],
};

test('edits keep every byte outside the span, and refusals keep all of them', async () => {
  const [edits, refusals] = [Object.entries(EDITS), Object.entries(REFUSALS)];
  const w = world(Object.fromEntries([...edits, ...refusals].map(([name, [content]]) => [name, content])));
  const steps = [
    ...edits.map(([name, [, from, to]]) => edit(name, from, to)),
    ...refusals.map(([name, [, from]]) => edit(name, from, 'new')),
  ];
  const { told, code } = await w.run(steps, ['--check', 'true', '--no-prove', '--apply']);
  expect(code).toBe(0);
  for (const [name, [, , , after]] of edits)
    expect.soft(w.read(name, 'latin1'), name).toBe(Buffer.from(after).toString('latin1'));
  for (const [index, [name, [before, , message]]] of refusals.entries()) {
    expect.soft(readFileSync(join(w.repo, name)), name).toEqual(Buffer.from(before));
    expect.soft(told[edits.length + index], name).toMatch(message);
  }
});

test('an executable stays one, a link stays one, and two edits in one reply apply in order', async () => {
  const w = world({ 'run.sh': '#!/bin/sh\necho one\n', 'real.txt': 'a a a\n' });
  w.sh('ln -s real.txt link.txt');
  const both = { calls: [edit('run.sh', 'one', 'two'), edit('run.sh', 'two', 'three')].flatMap((step) => step.calls) };
  const { result, told } = await w.run(
    [both, edit('link.txt', 'a', 'b', { replace_all: true }), bash('./run.sh')],
    ['--check', './run.sh | grep three', '--apply'],
  );
  expect(told.at(-1)).toBe('three');
  expect(result.changed).toEqual(['real.txt', 'run.sh']);
  expect(w.sh('./run.sh; cat link.txt')).toBe('three\nb b b\n');
  expect(lstatSync(join(w.repo, 'link.txt')).isSymbolicLink()).toBe(true);
});

test('for any bytes around a match, only the match changes', async () => {
  const noise = fc
    .uint8Array({ min: 1, maxLength: 60 })
    .map((bytes) => Buffer.from([35, ...bytes.filter((byte) => byte !== 64)]));
  const words = fc.string({ unit: 'grapheme' }).filter((text) => !/[\r\n]/.test(text));
  const property = fc.asyncProperty(
    noise,
    noise,
    words,
    fc.constantFrom('@x = "y"@', '@x\t=  “y”@'),
    async (before, after, new_string, span) => {
      let bytes = Buffer.concat([before, Buffer.from(span), after]);
      const sandbox = { read: async () => ({ kind: 'file', bytes }), write: async (_, written) => (bytes = written) };
      await editTool.validate({ path: 'f', old_string: '@x = "y"@', new_string }).run({ sandbox, room: 5000 });
      expect(bytes).toEqual(Buffer.concat([before, Buffer.from(new_string), after]));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
