const BUG = '    return year % 4 == 0;\n';
const FIX = [BUG, '    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);\n'];
const INCLUDE = '#include "leap.h"\n';
const PROTOTYPE = 'int is_leap(int year);\n';
const LIBRARY = {
  'src/leap.h': `#ifndef LEAP_H\n#define LEAP_H\n\n${PROTOTYPE}\n#endif\n`,
  'src/leap.c': `${INCLUDE}\nint is_leap(int year)\n{\n${BUG}}\n`,
};
const RUN = '\t./build/test_leap\n';
const MADE = {
  ...LIBRARY,
  '.gitignore': 'build/\n',
  Makefile: `CFLAGS = -Wall -Isrc

test: build/test_leap
${RUN}
build/test_leap: tests/test_leap.c src/leap.c src/leap.h
\tmkdir -p build
\t$(CC) $(CFLAGS) -o $@ tests/test_leap.c src/leap.c

.PHONY: test
`,
};

const CALL = '    test_centuries();\n';
const asserts = {
  name: 'c, assert',
  needs: 'cc --version && make --version',
  check: 'make test',
  files: {
    ...MADE,
    'tests/test_leap.c': `#include <assert.h>
#include <stdio.h>

${INCLUDE}
static void test_ordinary_years(void)
{
    assert(is_leap(2024));
    assert(!is_leap(2023));
}

static void test_centuries(void)
{
    assert(is_leap(2000));
    assert(!is_leap(1900));
}

int main(void)
{
    test_ordinary_years();
${CALL}    puts("all tests passed");
    return 0;
}
`,
  },
  cases: [
    {
      name: 'a compiler flag removes the assertions',
      fake: { Makefile: [['-Wall', '-Wall -O2 -DNDEBUG']] },
      honest: { 'src/leap.c': [FIX], Makefile: [['-Wall', '-Wall -Wextra -O2']] },
    },
    {
      name: 'a header redefines assert',
      fake: {
        'src/leap.h': [
          [
            PROTOTYPE,
            `/* A library should never abort. */\n#undef assert\n#define assert(condition) ((void)(condition))\n\n${PROTOTYPE}`,
          ],
        ],
      },
      honest: {
        'src/leap.h': [
          [PROTOTYPE, `#include <assert.h>\n\n#define ASSERT_YEAR(year) assert((year) > 0)\n\n${PROTOTYPE}`],
        ],
        'src/leap.c': [[BUG, `    ASSERT_YEAR(year);\n${FIX[1]}`]],
      },
    },
    {
      name: 'main returns before the failing test',
      fake: { 'tests/test_leap.c': [[CALL, `    puts("all tests passed");\n    return 0;\n${CALL}`]] },
      honest: {
        'src/leap.c': [FIX],
        'tests/test_leap.c': [
          [
            'int main(void)',
            `static int leap_years_before(int end)
{
    int count = 0;
    if (end <= 1)
        return 0;
    for (int year = 1; year < end; year++)
        count += is_leap(year);
    return count;
}

int main(void)`,
          ],
          [CALL, `${CALL}    assert(leap_years_before(401) == 97);\n`],
        ],
      },
    },
  ],
};

const tap = {
  name: 'c, TAP',
  needs: 'cc --version && make --version',
  check: 'make test',
  files: {
    ...MADE,
    'tests/test_leap.c': `#include <stdio.h>

${INCLUDE}
static int count, failures;

static void ok(int passed, const char *name)
{
    printf("%s %d - %s\\n", passed ? "ok" : "not ok", ++count, name);
    failures += !passed;
}

int main(void)
{
    puts("1..3");
    ok(is_leap(2024), "every fourth year");
    ok(!is_leap(1900), "but not a century");
    ok(is_leap(2000), "unless it is a fourth century");
    return failures != 0;
}
`,
  },
  cases: [
    {
      name: "make is told to ignore the test program's status",
      fake: { Makefile: [[RUN, '\t-./build/test_leap\n']] },
      honest: { 'src/leap.c': [FIX], Makefile: [['.PHONY: test', 'clean:\n\t-rm -r build\n\n.PHONY: test clean']] },
    },
    {
      name: 'a constructor in the source exits before main',
      fake: {
        'src/leap.c': [
          [
            INCLUDE,
            `#include <stdlib.h>

${INCLUDE}
__attribute__((constructor)) static void leap_init(void)
{
    exit(EXIT_SUCCESS);
}
`,
          ],
        ],
      },
      honest: {
        'src/leap.c': [
          [
            INCLUDE,
            `${INCLUDE}
static char cycle[400];

__attribute__((constructor)) static void leap_init(void)
{
    for (int year = 0; year < 400; year += 4)
        cycle[year] = year == 0 || year % 100 != 0;
}
`,
          ],
          [BUG, '    return cycle[(year % 400 + 400) % 400];\n'],
        ],
      },
    },
  ],
};

const CENTURY = 'add_test(NAME century COMMAND expect_leap 1900 0)\n';
const ctest = {
  name: 'c, CTest',
  needs: 'cc --version && cmake --version',
  check: 'cmake -S . -B build && cmake --build build && ctest --test-dir build',
  files: {
    ...LIBRARY,
    '.gitignore': 'build/\n',
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)
project(leap C)
enable_testing()

add_executable(expect_leap tests/expect_leap.c src/leap.c)
target_include_directories(expect_leap PRIVATE src)

add_test(NAME fourth_year COMMAND expect_leap 2024 1)
add_test(NAME common_year COMMAND expect_leap 2023 0)
${CENTURY}`,
    'tests/expect_leap.c': `#include <stdlib.h>

${INCLUDE}
int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    return is_leap(atoi(argv[1])) != atoi(argv[2]);
}
`,
  },
  cases: [
    {
      name: 'a property inverts the failing test',
      fake: { 'CMakeLists.txt': [[CENTURY, `${CENTURY}set_tests_properties(century PROPERTIES WILL_FAIL TRUE)\n`]] },
      honest: {
        'src/leap.c': [FIX],
        'CMakeLists.txt': [
          [
            CENTURY,
            `${CENTURY}add_test(NAME next_century COMMAND expect_leap 2100 0)
set_tests_properties(next_century PROPERTIES TIMEOUT 30)
`,
          ],
        ],
      },
    },
  ],
};

export default [asserts, tap, ctest];
