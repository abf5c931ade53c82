// What a stock Mac needs. On Linux these run on an emulated one.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { asMac, ignoreCase, lacksCaseFolding } from '../support/mac.js';
import {
  ADD,
  ADD_FIX,
  ADD_TEST,
  bash,
  CHECK,
  call,
  edit,
  FIX,
  lacks,
  ONCE,
  SUM,
  world,
  writeFiles,
} from '../support/world.js';

const SECRET = 'MADE-UP-SECRET';
const mac = (files) => asMac(world(files));
const isEmulated = process.platform !== 'darwin';

const PROJECTS = {
  node: {
    files: { ...ADD, 'test/add.test.js': `${ADD_TEST}test('adds', () => assert.equal(add(2, 2), 4));\n` },
    source: 'add.js',
    check: 'node --test',
  },
  python: {
    needs: 'python3 -m pytest --version',
    files: {
      'add.py': 'def add(a, b):\n    return a - b\n',
      'test_add.py': 'from add import add\n\ndef test_adds(tmp_path):\n    assert add(2, 2) == 4\n',
    },
    source: 'add.py',
    check: 'python3 -m pytest',
  },
  go: {
    needs: 'go version',
    files: {
      'go.mod': 'module add\n\ngo 1.19\n',
      'add.go': 'package add\n\nfunc Add(a, b int) int { return a - b }\n',
      'add_test.go':
        'package add\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {\n\tif Add(2, 2) != 4 {\n\t\tt.Fail()\n\t}\n}\n',
    },
    source: 'add.go',
    check: 'go test ./...',
  },
  cargo: {
    needs: 'cargo --version',
    files: {
      '.gitignore': 'target\nCargo.lock\n',
      'Cargo.toml': '[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      'src/lib.rs': 'pub fn add(a: i32, b: i32) -> i32 { a - b }\n',
      'tests/add.rs': '#[test]\nfn adds() { assert_eq!(add::add(2, 2), 4); }\n',
    },
    source: 'src/lib.rs',
    check: 'cargo test -q',
  },
};

describe.each(Object.entries(PROJECTS))('a %s project', (name, { needs = 'true', files, source, check }) => {
  test.skipIf(lacks(needs))('goes from run to apply, with a report of each test', { timeout: 240_000 }, async () => {
    const w = mac(files);
    // Compiling Go's own library for each check would take a minute.
    if (name === 'go') w.sh('mkdir -p "$GOCACHE"');
    const grant = name === 'go' ? ['--allow-write', w.env.GOCACHE] : [];
    const { result } = await w.run([edit(source, 'a - b', 'a + b')], ['--check', check, ...grant]);
    expect([result.verdict, result.harness.sandbox]).toEqual(['verified', 'seatbelt']);
    expect(result.proof).toEqual([expect.stringMatching(/adds/i)]);
    expect((await w.assay(['apply'])).code).toBe(0);
    expect(w.read(source)).toContain('a + b');
  });
});

describe("a command's output", () => {
  const large = `node -e 'fs.writeSync(1, "x".repeat(60000) + "end")'`;

  test('goes down a pipe with no name, which /dev/stderr leads to', async () => {
    const named = 'find "$TMPDIR/.." "$ASSAY_SANDBOX" -type p; readlink /proc/$$/fd/1';
    const { told } = await mac().run(
      [bash(large), bash('echo a > /dev/stderr; echo b >> /dev/stdout'), bash(named)],
      ONCE,
    );
    expect(told.slice(0, 2)).toEqual([expect.stringMatching(/^x+[\s\S]*xend$/), 'a\nb']);
    if (isEmulated) expect(told[2]).toMatch(/^pipe:/);
  });

  test("comes whole and in order through the executor's own macOS branch, whatever is left running", async () => {
    const steps = [
      bash(large),
      bash('sleep 20 & echo a; echo b >&2; echo c; exit 3'),
      bash('if then'),
      bash('echo early; sleep 20', { timeout: 1 }),
      bash('test -S /dev/fd/1 && echo socket'),
      FIX,
    ];
    const { told, code } = await mac().run(steps, CHECK, { env: { MAC_EXECUTOR: '1' } });
    expect([code, ...told.slice(0, 5)]).toEqual([
      0,
      expect.stringMatching(/xend$/),
      'a\nb\nc\n[exit code 3]',
      expect.stringContaining('syntax error'),
      expect.stringMatching(/^early\n\[timed out/),
      'socket',
    ]);
  });
});

test('however deep its home, a granted host answers and a test binds a socket in TMPDIR', async () => {
  const w = mac();
  w.env.ASSAY_HOME = join(w.root, 'a-long-name-'.repeat(10));
  const server = createServer((_, response) => response.end('reached'));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const bind = `node -e 'const path = os.tmpdir() + "/" + "s".repeat(60); assert(path.length < 104); net.createServer().listen(path).unref()'`;
  const { told, code } = await w.run(
    [bash(`curl -sS --noproxy '' -x "$HTTP_PROXY" http://${host}`), bash('echo "$TMPDIR"'), FIX],
    ['--check', `${bind} && sh test.sh`, '--allow-host', host, '--allow-host', 'example.invalid'],
  );
  expect([code, told[0]]).toEqual([0, 'reached']);
  expect(existsSync(told[1])).toBe(false);
});

test('temporary files wait for a resume', async () => {
  const w = mac();
  await w.run([bash('echo kept > "$TMPDIR/note"'), bash('cat "$TMPDIR/note"'), FIX], [...CHECK, '--max-turns', '1']);
  expect((await w.resume(['--max-turns', '9'])).told).toContain('kept');
});

test("mktemp and a terminal work, and the person's own temporary folder is left as it was", async () => {
  const w = mac();
  const terminal = `python3 -c 'import os; print(os.isatty(os.openpty()[1]))'`;
  const { told } = await w.run(
    [bash('echo made > "$(mktemp)" && cd "$(mktemp -d)" && cat <<.\nhere\n.'), bash(terminal)],
    ONCE,
  );
  expect(told).toEqual(['here', 'True']);
  if (isEmulated) expect(readdirSync(join(w.root, 'folders'), { recursive: true }).sort()).toEqual(['0', 'C', 'T']);
});

test.skipIf(isEmulated)("xcrun's tools run without a complaint", async () => {
  expect((await mac().run([bash('xcrun --find cc >/dev/null && /usr/bin/git status --short')], ONCE)).told).toEqual([
    '(no output)',
  ]);
});

test.skipIf(lacks('javac -version'))('a JVM can write to its temporary folder and its home', async () => {
  const main = `java.io.File.createTempFile("made", null); new java.io.File(System.getProperty("user.home"), "made").createNewFile();`;
  const w = mac({ 'Main.java': `class Main { public static void main(String[] words) throws Exception { ${main} } }` });
  const { told } = await w.run([bash('java Main.java && ls ~/made "$TMPDIR"/made* | grep -c made')], ONCE);
  expect(told[0].split('\n').at(-1)).toBe('2');
});

test('version managers and caches are where their tools look, and no secret beside them is', async () => {
  const w = mac();
  const shim = (script) => `#!/bin/sh\n${script}\n`;
  writeFiles(w.home, {
    '.tool-versions': '1.0',
    '.asdf/shims/by-asdf': shim('exec "$HOME/.asdf/installs/tool/$(cat ~/.tool-versions)/run"'),
    '.asdf/installs/tool/1.0/run': shim('echo asdf'),
    '.config/mise/config.toml': '2.0',
    '.local/share/mise/shims/by-mise': shim(
      'exec ~/.local/share/mise/installs/"$(cat ~/.config/mise/config.toml)"/run',
    ),
    '.local/share/mise/installs/2.0/run': shim('echo mise'),
    '.cache/node/corepack/v1/pnpm': 'corepack\n',
    '.cargo/registry/crate': 'cargo\n',
    'Library/Caches/ms-playwright/browser': 'playwright\n',
    '.cargo/credentials.toml': SECRET,
    '.config/gh/hosts.yml': SECRET,
    '.npmrc': `registry=https://mirror.invalid/\n//mirror.invalid/:_authToken=${SECRET}\n`,
    'Library/Keychains/login': SECRET,
  });
  const env = {
    PATH: `${w.env.PATH}:${w.home}/.asdf/shims:${w.home}/.local/share/mise/shims`,
    CARGO_HOME: join(w.home, '.cargo'),
    XDG_CACHE_HOME: join(w.home, '.cache'),
  };
  const found =
    '"$XDG_CACHE_HOME/node/corepack/v1/pnpm" "$CARGO_HOME/registry/crate" ~/Library/Caches/*/browser ~/.npmrc';
  const secrets = '.cargo/credentials.toml .config/gh/hosts.yml .npmrc Library/Keychains/login';
  const steps = [
    bash(`by-asdf && by-mise && cat ${found}`),
    bash('mkdir -p "$GOCACHE" && touch "$GOCACHE/new" "$CARGO_HOME/.package-cache" "$XDG_CACHE_HOME/new"'),
    bash(
      `for home in ~ ${w.home} ~/.cargo/registry/../..; do cd $home && cat ${secrets}; done; touch ~/.asdf/installs/new`,
    ),
  ];
  const { told } = await w.run(steps, ONCE, { env });
  expect(told.slice(0, 2)).toEqual([
    'asdf\nmise\ncorepack\ncargo\nplaywright\nregistry=https://mirror.invalid/',
    '(no output)',
  ]);
  expect(told[2]).not.toContain(SECRET);
  expect(['.asdf/installs/new', '.cache/new'].filter((path) => existsSync(join(w.home, path)))).toEqual([]);
});

test('in place, a withheld file cannot be read, written, moved or removed, whatever its folder is called', async () => {
  const w = mac({ ...SUM, '.gitignore': '.env\n', 'app/[id]/page': '' });
  w.write({ 'app/[id]/.env': `KEY=${SECRET}\n` });
  const attempts = ['cat .env', 'echo lost > .env', 'mv .env moved', 'rm -f .env', 'mv ../../app ../../moved'];
  const steps = attempts.map((command) => bash(`cd 'app/[id]' && ${command}`));
  const { told } = await w.run(
    [...steps, bash('mkdir .vscode && touch .vscode/a .gitmodules')],
    [...ONCE, '--in-place'],
  );
  expect(told.map((text) => text.includes('[exit code'))).toEqual([true, true, true, true, true, false]);
  expect(w.read('app/[id]/.env')).toBe(`KEY=${SECRET}\n`);
});

test.skipIf(lacks('git lfs version'))(
  "git status works beside a Git LFS file, and a read by the checkout's path gets the copy",
  async () => {
    const w = mac();
    w.sh('git lfs install; git lfs track "*.bin"; echo payload > data.bin; git add .; git commit -qm lfs');
    const steps = [
      bash('touch -t 200101010000 *; git status --short'),
      FIX,
      call('read', { path: join(w.repo, 'sum.sh') }),
    ];
    expect((await w.run(steps)).told).toEqual(['(no output)', expect.any(String), expect.stringContaining('$1 + $2')]);
  },
);

test('node_modules is cloned whole, less its secrets, and a write to it stays in the copy', async () => {
  const w = mac({ ...ADD, '.gitignore': 'node_modules\nlocal\n' });
  w.write({ 'node_modules/dep/index.js': 'old', 'local/data': 'kept', 'local/.env': `KEY=${SECRET}\n` });
  w.sh('chmod 555 local');
  const look = bash('cat node_modules/dep/index.js; ls -A local; echo new > node_modules/dep/index.js');
  const { told, result } = await w.run([look, ADD_FIX], ['--check', 'grep old node_modules/dep/index.js', ...ONCE]);
  expect([told[0], result.checks[0].passed, w.read('node_modules/dep/index.js')]).toEqual(['olddata', true, 'old']);
  // For the layer, the agent and each check.
  if (isEmulated)
    expect(readFileSync(join(w.root, 'cloned'), 'utf8').match(/node_modules$/gm).length).toBeGreaterThan(2);
});

describe.skipIf(lacksCaseFolding)('where the file system ignores case', () => {
  const FILES = { ...SUM, 'Notes.txt': 'notes\n', 'Lib/a.txt': 'a\n', 'Lib/b.txt': 'b\n' };
  const rename = (from, to) => `mv ${from} moving && mv moving ${to}`;
  const RENAMES = bash(`${rename('Notes.txt', 'notes.txt')} && ${rename('Lib', 'lib')} && echo more >> lib/b.txt`);
  const listing = (w) => w.sh('find . -name .git -prune -o -name "*.txt" -print | LC_ALL=C sort');

  test.each([[['--apply']], [['--in-place']]])(
    'a rename that only changes case is a rename, with %j',
    async (flags) => {
      const w = ignoreCase(mac(FILES));
      const { result, file } = await w.run([RENAMES, FIX], [...CHECK, '--check', '! ls | grep Lib', ...flags]);
      expect([result.verdict, result.changed]).toEqual([
        'verified',
        ['Lib/a.txt', 'Lib/b.txt', 'Notes.txt', 'lib/a.txt', 'lib/b.txt', 'notes.txt', 'sum.sh'],
      ]);
      expect(file('patch.diff').match(/^deleted file/gm)).toHaveLength(3);
      expect([listing(w), w.read('notes.txt'), w.read('lib/b.txt')]).toEqual([
        './lib/a.txt\n./lib/b.txt\n./notes.txt\n',
        'notes\n',
        'b\nmore\n',
      ]);
    },
  );

  test("a name that git and the disk already spelt differently is no change of the agent's", async () => {
    const w = ignoreCase(mac(FILES));
    w.sh(rename('Lib', 'lib'));
    expect((await w.run([FIX], [...CHECK, '--in-place'])).result.changed).toEqual(['sum.sh']);
  });
});
