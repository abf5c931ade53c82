// Real toolchains with a warm build folder: a change is rebuilt, and nothing else is.
import { describe, expect, test } from 'vitest';
import { bash, edit, fingerprint, lacks, MACHINES, world } from '../support/world.js';

const C = {
  'add.c': 'int add(int a, int b) { return a + b; }\n',
  'other.c': 'int other(void) { return 0; }\n',
  'test.c': 'int add(int, int), other(void);\nint main(void) { return add(2, 3) != 5 || other(); }\n',
};

/** Each is green, with `a + b` in `source`. `rebuilt` is what its output would hold if more than that were rebuilt. */
const PROJECTS = {
  go: {
    needs: 'go version',
    source: 'add/add.go',
    warm: 'go test -json ./...',
    rebuilt: /m\/other\s+\d/,
    files: {
      'go.mod': 'module m\n\ngo 1.18\n',
      'add/add.go': 'package add\n\nfunc Add(a, b int) int { return a + b }\n',
      'add/add_test.go':
        'package add\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n',
      'other/other_test.go': 'package other\n\nimport "testing"\n\nfunc TestOther(t *testing.T) {}\n',
    },
  },
  cargo: {
    needs: 'cargo --version',
    source: 'src/lib.rs',
    warm: 'cargo test',
    rebuilt: /Compiling other/,
    files: {
      'Cargo.toml':
        '[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n[dependencies]\nother = { path = "other" }\n',
      'src/lib.rs': 'pub fn add(a: i32, b: i32) -> i32 { a + b }\n#[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n',
      'other/Cargo.toml': '[package]\nname = "other"\nversion = "0.1.0"\nedition = "2021"\n',
      'other/src/lib.rs': '',
    },
  },
  cmake: {
    needs: 'cmake --version && cc --version',
    source: 'add.c',
    warm: 'cmake -S . -B build && cmake --build build',
    rebuilt: /Building.*other\.c|compiler identification/,
    files: {
      ...C,
      'CMakeLists.txt':
        'cmake_minimum_required(VERSION 3.16)\nproject(add C)\nenable_testing()\nadd_executable(t add.c other.c test.c)\nadd_test(NAME adds COMMAND t)\n',
    },
  },
  make: {
    needs: 'make --version && cc --version',
    source: 'add.c',
    warm: 'make test',
    rebuilt: /-c .*other\.c/,
    files: { ...C, Makefile: '.PHONY: test\ntest: t.out\n\t./t.out\nt.out: add.o other.o test.o\n\tcc -o $@ $^\n' },
  },
  // The path in the environment is absolute and leads to the checkout, as an editable install's does.
  pytest: {
    needs: 'python3 -m pytest --version',
    source: 'src/add.py',
    warm: 'python3 -m venv --without-pip --system-site-packages .venv && echo $PWD/src > $(echo .venv/lib/*/site-packages)/add.pth && .venv/bin/python -m pytest',
    files: {
      'src/add.py': 'def add(a, b):\n    return a + b\n',
      'tests/test_add.py': 'from add import add\n\ndef test_add():\n    assert add(2, 3) == 5\n',
    },
  },
  npm: {
    needs: 'npm --version',
    source: 'add.js',
    warm: 'true',
    files: {
      'package.json': { scripts: { test: 'node test.js' } },
      'add.js': 'exports.add = (a, b) => a + b;\n',
      'test.js': "require('assert').equal(require('./add').add(2, 3), 5);\n",
    },
  },
};

const CASES = [
  ...Object.keys(PROJECTS).map((name) => [name, 'this bubblewrap']),
  ['cargo', 'no overlays at all'],
  ['cmake', 'no overlays at all'],
];

describe.each(CASES)('%s, on %s', (name, machine) => {
  const { needs, source, warm, rebuilt, files } = PROJECTS[name];

  test.skipIf(lacks(needs))(
    'the detected check passes good code and fails broken code',
    { timeout: 240_000 },
    async () => {
      const w = world({ ...files, '.gitignore': 'target\nbuild\n*.o\n*.out\n.venv\n' });
      MACHINES[machine](w);
      w.sh(warm);
      const before = fingerprint(w.repo);

      const good = await w.run([edit(source, 'a + b', 'b + a')], ['--no-prove']);
      expect(good.result).toMatchObject({ verdict: 'verified', changed: [source] });
      if (rebuilt)
        expect(
          good.file(`blobs/${good.events.find(({ type, role }) => type === 'checked' && role === 'final').output}`),
        ).not.toMatch(rebuilt);

      // The same size and an old time, so that only its bytes show the change.
      const broken = await w.run(
        [edit(source, 'a + b', 'a - b'), bash(`touch -d 2001-01-01 ${source}`)],
        ['--attempts', '1'],
      );
      expect([broken.result.verdict, broken.codes]).toEqual(['failed', ['check-failed']]);
      expect(fingerprint(w.repo)).toEqual(before);
    },
  );
});
