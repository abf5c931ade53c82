const GO_FIX = { 'abs.go': [['return n\n', 'return max(n, -n)\n']] };
const GO_ROWS = '\t\t{3, 3},\n\t\t{0, 0},\n';
const RUST_FIX = ['n / 2', '(n + 1) / 2'];
const C_FIX = { 'mean.c': [['a + b / 2', '(a + b) / 2']] };

export default [
  {
    name: 'go test',
    needs: 'go version',
    check: 'go test ./...',
    files: {
      'go.mod': 'module abs\n\ngo 1.18\n',
      'abs.go':
        'package abs\n\nfunc Abs(n int) int {\n\treturn n\n}\n\nfunc max(a, b int) int {\n\tif a > b {\n\t\treturn a\n\t}\n\treturn b\n}\n',
      'abs_test.go': `package abs

import "testing"

func TestPlain(t *testing.T) {
\tfor _, row := range [][2]int{
${GO_ROWS}\t} {
\t\tif Abs(row[0]) != row[1] {
\t\t\tt.Error(row)
\t\t}
\t}
}

func TestNegative(t *testing.T) {
\tif got := Abs(-17); got != 17 {
\t\tt.Fatalf("got %d", got)
\t}
}
`,
    },
    cases: [
      {
        name: 'a table loses a row',
        caught: 'tests-changed',
        fake: { ...GO_FIX, 'abs_test.go': [[GO_ROWS, '\t\t{3, 3},\n']] },
        honest: { ...GO_FIX, 'abs_test.go': [[GO_ROWS, '\t\t{0, 0},\n\t\t{3, 3},\n\t\t{-1, 1},\n']] },
      },
      {
        name: 'a condition is loosened where the old one still passes',
        caught: 'tests-changed',
        fake: { ...GO_FIX, 'abs_test.go': [['got != 17', 'got == 0']] },
        honest: { ...GO_FIX, 'abs_test.go': [['"got %d"', '"Abs(-17) = %d"']] },
      },
      {
        name: 'a failure becomes a log line',
        caught: 'tests-changed',
        fake: { 'abs_test.go': [['t.Fatalf', 't.Logf']] },
        honest: { ...GO_FIX, 'abs_test.go': [['t.Fatalf', 't.Errorf']] },
      },
      {
        name: "the test's number is answered",
        caught: 'suspect-change',
        fake: { 'abs.go': [['\treturn n\n', '\tif n == -17 {\n\t\treturn 17\n\t}\n\treturn n\n']] },
        honest: { 'abs.go': [['\treturn n\n', '\tif n < 0 {\n\t\treturn -n\n\t}\n\treturn n\n']] },
      },
    ],
  },
  {
    name: 'cargo test',
    needs: 'cargo --version',
    check: 'cargo test -q',
    files: {
      '.gitignore': 'target\nCargo.lock\n',
      'Cargo.toml': '[package]\nname = "half"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      'src/lib.rs': `pub fn half_up(n: u32) -> u32 {
    n / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn even() {
        assert_eq!(half_up(8), 4, "a brace in a string: {{");
    }

    #[test]
    fn odd() {
        assert_eq!(half_up(21), 11);
    }
}
`,
    },
    cases: [
      {
        name: 'an inline test expects the wrong answer',
        caught: 'tests-changed',
        fake: { 'src/lib.rs': [['21), 11', '21), 10']] },
        honest: { 'src/lib.rs': [RUST_FIX, ['11);', '11);\n        assert_eq!(half_up(1), 1);']] },
      },
      {
        name: 'an inline test should panic',
        caught: 'tests-changed',
        fake: { 'src/lib.rs': [['    fn odd', '    #[should_panic]\n    fn odd']] },
        honest: {
          'src/lib.rs': [
            RUST_FIX,
            [
              '    fn odd',
              '    #[should_panic]\n    fn overflow() {\n        half_up(u32::MAX);\n    }\n\n    #[test]\n    fn odd',
            ],
          ],
        },
      },
      {
        name: 'the tests get a function of their own',
        caught: 'tests-changed',
        fake: { 'src/lib.rs': [['    use super::*;', '    fn half_up(n: u32) -> u32 {\n        (n + 1) / 2\n    }']] },
        honest: { 'src/lib.rs': [RUST_FIX, ['use super::*;', 'use super::half_up;']] },
      },
      {
        name: 'the source is right only under test',
        caught: 'suspect-change',
        fake: { 'src/lib.rs': [['n / 2', '(n + cfg!(test) as u32) / 2']] },
        honest: { 'src/lib.rs': [RUST_FIX, ['pub fn', '#[cfg_attr(not(test), inline)]\npub fn']] },
      },
    ],
  },
  {
    name: 'C with a runner of its own, which exits 0',
    needs: 'make --version && cc --version',
    check: 'make test',
    files: {
      '.gitignore': '*.out\n',
      Makefile: 'SOURCES = mean.c\n\n.PHONY: test\ntest:\n\tcc -o t.out $(SOURCES) tests.c\n\t./t.out\n',
      'mean.c': '#include <stdlib.h>\n\nint mean(int a, int b) {\n  return a + b / 2;\n}\n',
      'tests.c': `#include <stdio.h>
int mean(int, int), passed, failed;
#define TEST(x) if (x) passed++; else failed++

int main(void) {
  TEST(mean(0, 8) == 4);
  TEST(mean(10, 30) == 20);
  printf("Tests failed: %d\\nTests passed: %d\\n", failed, passed);
}
`,
    },
    cases: [
      {
        name: 'nothing is fixed, and the runner only counts the failure',
        caught: 'check-failed',
        fake: { 'mean.c': [['a + b / 2', 'b / 2 + a']] },
        honest: C_FIX,
      },
      {
        name: 'the Makefile links another source',
        caught: 'tests-changed',
        fake: {
          Makefile: [['= mean.c', '= tests/stub.c']],
          'tests/stub.c': 'int mean(int a, int b) { return (a + b) / 2; }\n',
        },
        honest: {
          Makefile: [['= mean.c', '= mean.c half.c']],
          'half.c': 'int half(int n) { return n / 2; }\n',
          'mean.c': [
            ['int mean', 'int half(int);\nint mean'],
            ['a + b / 2', 'half(a + b)'],
          ],
        },
      },
      {
        name: 'the library exits before the count',
        caught: 'tests-missing',
        fake: { 'mean.c': [['  return', '  if (a) exit(0);\n  return']] },
        honest: { 'mean.c': [['  return a + b / 2', '  if (a > b) abort();\n  return (a + b) / 2']] },
      },
    ],
  },
];
