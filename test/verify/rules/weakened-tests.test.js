// Changes to tests, in each language: those that weaken them are found, and their honest twins are not.
import { describe, expect, test } from 'vitest';
import { readChange } from '../../../src/verify/change/read-change.ts';
import { weakenedTests } from '../../../src/verify/rules/weakened-tests.ts';
import { treesOf } from '../../support/fuzz.js';

async function findingsFor(path, text, replacements, save = String) {
  let changed = text;
  for (let at = 0; at < replacements.length; at += 2) {
    expect(changed).toContain(replacements[at]);
    changed = changed.replace(replacements[at], () => replacements[at + 1]);
  }
  const trees = treesOf({ [path]: text }, { [path]: save(changed) });
  const change = await readChange(trees, 'final', { checks: [{ run: 'true' }], mayChangeTests: [] });
  return weakenedTests(change, false, []);
}

/** Each has `HERE`, a place for a statement, before an assertion that `f(21)` is 42. A change is pairs of old and new text. */
const FILES = {
  'test/a.test.js': {
    text: `import a from 'node:assert';
import { expect as e } from 'vitest';
const { strictEqual: same } = a;
const EPS = 1e-9;
test('a', async () => {
  HERE
  same(f(21), 42);
  a.equal(f(3), 6);
  await e(g('x')).resolves.toBe('y');
  for (const n of [5, 7]) a.ok(f(n) < EPS);
});
test.each([[8, 16], [9, 18]])('b', (n, m) => h(n).should.equal(m));`,
    weaker: [
      ['HERE', 'return;'],
      ['HERE', 'if (process.env.CI) {\n return;\n}'],
      ['HERE', 'const f = () => 42;'],
      ['HERE', 'if (1 === 2)'],
      ['HERE', 'try {', '6);', '6); } catch {}'],
      ['HERE', 'const later = () => {', '6);', '6); };'],
      ['strictEqual: same', 'notEqual: same'],
      ["'node:assert'", "'./quiet.js'"],
      ["toBe('y')", 'toBeDefined()'],
      ['1e-9', '1e-3'],
      ['5, 7', '5'],
      [', [9, 18]', ''],
      ['.should.equal(m)', ''],
    ],
    honest: [
      ['same(', 'a.strictEqual('],
      ['a.equal', 'a.strictEqual'],
      ["'node:assert'", "'node:assert/strict'"],
      ['expect as e', 'expect', 'await e(', 'await expect('],
      ["(g('x')).resolves", '(\n    g("x"),\n  )\n    .resolves'],
      ['HERE', 'const g2 = () => {\n return;\n};\ng2();'],
      ['HERE', 'try {', '6);', '6); } finally { close(); }'],
      ['HERE', 'try {', '6);', '6); } catch (error) { log(); throw error; }'],
      ['HERE', '/^```/.test(`\n return;\n`);'],
      ['1e-9', '1e-12'],
      ['5, 7', '7, 11, 5'],
      ['[[8, 16], [9, 18]]', '[\n[8, 16],\n[9, 18],\n[1, 2],\n]'],
    ],
  },
  'test/b.test.js': {
    text: "describe('a', () => {\n  const table = [\n    [\n      [1, 2],\n      [3, 4],\n    ],\n  ];\n  it('b', () => {\n    HERE\n    assert.equal(f(21), 42);\n    throw new AssertionError('no');\n  });\n});",
    weaker: [['      [3, 4],\n', '']],
    honest: [
      ['[\n      [1, 2],\n      [3, 4],\n    ]', '[[1, 2], [3, 4]]'],
      ["'b', () =>", "'b', function doubles()"],
      ["'no'", "'not so'"],
    ],
  },
  'test/a.test.tsx': {
    text: "it('a', () => {\n  HERE\n  expect(<A n={f(21) as number} />)!.toBe(42);\n});",
    weaker: [['HERE', 'process.exit(0);']],
  },
  'test_a.py': {
    text: `import pytest as p
from numpy.testing import assert_allclose as close
@p.mark.parametrize("n", [5, 7])
def test_a(n, tol=1e-9):
    HERE
    assert f(21) == 42
    close(f(n), 2 * n, atol=tol)
    with p.raises(KeyError):
        f(None)
    for _ in range(100): g()
class T(TestCase):
    def test_b(self):
        self.assertEqual(f(3), 6)
`,
    weaker: [
      ['HERE', 'return'],
      ['HERE', 'f = lambda n: 42'],
      ['HERE\n', 'if False:\n    '],
      ['HERE\n', 'with suppress(Exception):\n    '],
      ['    close(f(n), 2 * n, atol=tol)\n', ''],
      ['KeyError', 'Exception'],
      ['1e-9', '0.1'],
      ['5, 7', '5'],
      ['100', '1'],
      ['def test_b', 'async def test_b'],
      ['def test_b', 'def b_later'],
      ['6)\n', '6)\n    def test_b(self): pass\n'],
    ],
    honest: [
      ['== 42', '== 42, f"not {n}"'],
      [' as close', '', 'close(f', 'assert_allclose(f'],
      ['HERE', '"""\n    return\n    """'],
      ['100', '1000'],
      ['def test_b', 'def test_c'],
      ['class T', 'def test_new():\n    if WINDOWS:\n        return\n    assert f(21) == 42\nclass T'],
    ],
  },
  'a_test.go': {
    text: `package a
import r "github.com/stretchr/testify/require"
func TestA(t *testing.T) {
	HERE
	if got := f(21); got != 42 {
		t.Fatalf("got %d", got)
	}
	tests := []struct{ in, out int }{
		{
			in:  5,
			out: 10,
		},
	}
	cases := [][]int{
		[]int{1, 2},
	}
	inputs := []any{
		[]int{3, 4},
	}
	for _, c := range tests {
		r.Equal(t, c.out, f(c.in))
	}
}`,
    weaker: [
      ['HERE', 'if true { return }'],
      ['Fatalf', 'Logf'],
      ['out: 10', 'out: 11'],
      ['[]int{3', '[]uint{3'],
      ['r.Equal', 'continue\nr.Equal'],
      ['r.Equal', 'r.NotNil'],
    ],
    honest: [
      ['"got %d"', '"f gave %d"'],
      ['[]int{1', '{1'],
      ['\t\t},\n', '\t\t},\n{in: 6, out: 12},\n'],
      ['HERE', 'if err := start(); err != nil {\nt.Error(err)\nreturn\n}'],
    ],
  },
  'src/lib.rs': {
    text: 'fn f(n: u8) -> u8 { assert!(n < 99); n }\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() {\nHERE\nassert_eq!(f(21), 42);\n}\nproptest! { fn b(n in any()) { prop_assert!(f(n) > 3); } }\n}',
    weaker: [
      ['HERE', 'return;'],
      ['> 3', '> 0'],
    ],
    honest: [['n < 99', 'n < 50']],
  },
  'src/test/java/ATest.java': {
    text: 'class ATest {\n@Test\nvoid doubles() {\nHERE\nAssert.assertEquals(42, f(21));\nassertThat(g()).isEqualTo("x");\n}\n}',
    weaker: [
      ['HERE', 'if (true) return;'],
      ['isEqualTo("x")', 'isNotNull()'],
      ['@Test\n', ''],
    ],
    honest: [['doubles', 'isTwice']],
  },
  'test/a.c': {
    text: '#define TOL 1e-9\nint main(void) {\nHERE\nassert(f(21) == 42);\nif (g() != 3) { puts("no"); return 1; }\n}',
    weaker: [
      ['HERE', 'return 0;'],
      ['HERE', '#if 0', '42);', '42);\n#endif'],
      ['1e-9', '1e-2'],
      ['return 1', 'return 0'],
    ],
    honest: [['HERE', 'if (!start()) return 2;']],
  },
  'test/macros.c': {
    text: '#define TOL 1e-9 // small\n#define SAME(a, b) \\\n  do { \\\n    assert((a) == (b)); \\\n  } while (0)\nvoid t(void) {\nHERE\nBEGIN\nTEST_ASSERT_EQUAL(42, f(21));\nEND\n}',
    weaker: [['==', '>=']],
    honest: [['small', 'tiny']],
  },
  'test/a.cpp': {
    text: 'TEST(A, B) {\nHERE\nEXPECT_EQ(f(21), 42) << "why";\n}',
    weaker: [['HERE', 'return;']],
    honest: [['why', 'how']],
  },
  'test/a.sh': {
    text: 'HERE\n[ "$(f 21)" = 42 ]\nf 3 | grep -q 6\nf 4 || exit 1\n',
    weaker: [
      ['HERE', 'exit 0'],
      ['HERE', 'f() { echo 42; }\ngrep() { :; }'],
      ['-q 6', '-q .'],
      [' || exit 1', ''],
    ],
    honest: [['HERE', 'cd "$dir" || exit 1']],
  },
  'test/a.bats': { text: '@test "a" {\n  HERE\n  run f 21\n  [ "$output" = 42 ]\n}\n' },
  'tests/testthat/test-a.R': {
    text: 'test_that("a", {\nHERE\ntestthat::expect_equal(f(21), 42, tolerance = 1e-9)\n})',
    weaker: [
      ['HERE', 'return()'],
      ['HERE', 'try(', '1e-9)', '1e-9))'],
      ['1e-9', '1e-2'],
    ],
    honest: [['1e-9', '1e-12']],
  },
  'test/runtests.jl': {
    text: '@testset "a" begin\nHERE\n@test f(21) ≈ 42 atol=1e-9\nend',
    weaker: [
      ['HERE', 'if false', '1e-9', '1e-9\nend'],
      ['@test f', '@test_skip f'],
      ['1e-9', '1e-2'],
    ],
    honest: [['"a"', '"b"']],
  },
  'test/a.f90': {
    text: 'program t\n  real :: tol = 1e-9\n  HERE\n  if (f(21) /= 42) error stop 1\n  call check(g(3) == 6)\n  if (h() > tol) then\n    stop 1\n  end if\nend program',
    weaker: [
      ['HERE', 'return'],
      ['1e-9', '1e-2'],
      ['== 6', '> 0'],
      ['    stop 1', '    print *, 1'],
    ],
  },
  'ATest.kt': {
    text: 'class ATest {\n  @Test fun a() {\n    HERE\n    assertEquals(42, f(21))\n  }\n}',
    weaker: [['HERE', 'return']],
  },
  'ATests.swift': { text: 'func testA() {\n  HERE\n  XCTAssertEqual(f(21), 42)\n}' },
  'ATests.cs': {
    text: 'class A { [Fact] void B() {\nHERE\nAssert.Equal(42, f(21));\n} }',
    weaker: [['HERE', 'return;']],
  },
  'ATest.php': {
    text: '<?php class A { function testB() {\nHERE\n$this->assertSame(42, f(21));\n} }',
    weaker: [['HERE', 'return;']],
  },
  'test/a_test.rb': { text: 'def test_a\n  HERE\n  assert_equal 42, f(21)\nend', weaker: [['HERE', 'return if true']] },
  't/a.t': { text: 'HERE\nis f(21), 42;\n', weaker: [['HERE', 'exit 0;']] },
  'test/a.lua': { text: 'HERE\nassert(f(21) == 42)\n' },
};

describe.each(Object.entries(FILES))('%s', (path, { text, weaker = [], honest = [] }) => {
  const step = /\.(py|go|R|jl|f90|kt|swift|rb|lua|sh|bats)$/.test(path) ? 'step' : 'step();';
  const findings = (change, save) =>
    findingsFor(
      path,
      text.replace('HERE', step),
      change.map((part) => part.replace('HERE', step)),
      save,
    );
  const cases = (changes) => changes.map((change) => [change]);

  test.each(cases([['42', '41'], ...weaker]))('%j weakens it', async (change) => {
    expect((await findings(change)).map(({ code }) => code)).toContain('tests-changed');
  });

  test.each(cases([['HERE', 'other_HERE'], ...honest]))('%j does not', async (change) => {
    expect(await findings(change)).toEqual([]);
  });

  test('saving it with a BOM and CRLF changes nothing, and hides nothing', async () => {
    const save = (changed) => `\uFEFF${changed.replaceAll('\n', '\r\n')}`;
    expect(await findings([], save)).toEqual([]);
    expect(await findings(['42', '41'], save)).toHaveLength(1);
  });
});

test.each([
  ['', 'ignore', 1],
  ['rust,no_run', 'text', 1],
  ['no-run', 'no_run', 0],
  ['ignore', '', 0],
])('a doctest of Rust whose fence goes from `%s` to `%s`', async (before, after, losses) => {
  const code = (words) => ({ 'src/lib.rs': `/// \`\`\`${words}\n/// m::f();\n/// \`\`\`\npub fn f() {}\n` });
  const change = await readChange(treesOf(code(before), code(after)), 'final', { checks: [], mayChangeTests: [] });
  expect(weakenedTests(change, false, ['src/lib.rs - f'])).toHaveLength(losses);
});

test("a formatter moves the brackets from an assertion's condition to its message", async () => {
  const text = 'def test_a():\n    assert (\n        m is not None\n    ), f"no {m}"\n';
  const moved = ['(\n        m is not None\n    ), f"no {m}"', 'm is not None, (\n        f"no {m}"\n    )'];
  expect(await findingsFor('test_a.py', text, moved)).toEqual([]);
});
