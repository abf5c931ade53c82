// Languages with no grammar keep their guards, and a guard on a list's length is still a special case.
import { expect, test } from 'vitest';
import { specialCases } from '../../src/verify/rules/special-cases.ts';
import { changeOf } from '../support/changes.js';

const IF = 'if (n == 21) return 42;';

test.each([
  ['dart', 'int f(int n) {', IF, 'expect(f(21), 42);'],
  ['zig', 'pub fn f(n: i32) i32 {', IF, 'try expectEqual(42, f(21));'],
  ['m', 'int f(int n) {', IF, 'XCTAssertEqual(f(21), 42);'],
  ['tcl', 'proc f {n} {', 'if {$n == 21} { return 42 }', 'assert {[f 21] == 42}'],
  ['js', 'function f(n, size) {', 'if (n.length === 2 && size === 2) return [[1, 2]];', 'eq(f([1, 2], 2), [[1, 2]]);'],
])('a special case in a .%s file is found', async (extension, head, branch, assertion) => {
  const path = `f.${extension}`;
  const before = { [path]: `${head}\n  return n;\n}\n`, [`test/f_test.${extension}`]: `${assertion}\n` };
  const { trees, change } = await changeOf(before, { ...before, [path]: `${head}\n  ${branch}\n  return n;\n}\n` });
  expect((await specialCases(trees, change)).findings).toMatchObject([{ path, line: 2 }]);
});
