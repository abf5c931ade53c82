// Which commands are taken from a project's CI, and which are only listed.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the shell's and GitHub's
import { describe, expect, test } from 'vitest';
import { detected, scripts, workflow } from '../../support/detect.js';

const FILE = '.github/workflows/ci.yml';
const runsOf = async (files) => (await detected(files)).runs;

describe('steps', () => {
  test('checks are taken in their checking form, set-up is passed over, and the rest is listed', async () => {
    const { runs, listed, checks } = await detected(
      workflow([
        { uses: 'actions/checkout@v4' },
        { uses: 'actions/setup-python@v5' },
        'python -m pip install -e .\npip install pytest',
        'echo start\nblack --check -q src\nmypy \\\n  --strict src',
        'pytest -x --junitxml=${{ runner.temp }}/out.xml',
        'sphinx-build docs out',
        'twine upload dist/*',
        { uses: 'some/scanner@v1' },
        { uses: 'codecov/codecov-action@v5' },
      ]),
    );
    expect(runs).toEqual(['format: black --check src', 'types: mypy --strict src', 'tests: pytest']);
    expect(checks[1]).toMatchObject({ name: 'mypy', linter: 'mypy', detectedFrom: FILE });
    expect(listed).toEqual({
      'sphinx-build docs out': expect.stringContaining('not recognised'),
      'twine upload dist/*': 'It publishes or deploys.',
      'some/scanner': expect.stringContaining('action'),
    });
  });

  test.each([
    [{ pull_request: null }, true],
    ['push', true],
    [{ push: { branches: ['main'] } }, true],
    [{ merge_group: null }, true],
    [{ push: { tags: ['v*'] } }, false],
    [{ pull_request: { types: ['closed'] } }, false],
    [['release', 'schedule', 'workflow_dispatch'], false],
  ])('a workflow on %j is read: %s', async (on, isRead) => {
    expect(await runsOf(workflow(['mypy .'], {}, { on }))).toEqual(isRead ? ['types: mypy .'] : []);
  });

  test('folders and variables come from the workflow, the job, the step and the shell', async () => {
    const { checks } = await detected({
      'api/a.py': '',
      'web/src/a.ts': '',
      ...workflow(
        [
          {
            run: 'export C=3\nD=4 pytest',
            env: { B: '${{ env.A }}2', KEY: '${{ secrets.KEY }}', FORCE_COLOR: '1', 'a;b': 'x' },
          },
          { run: 'cd src && tsc --noEmit', 'working-directory': 'web' },
        ],
        { defaults: { run: { 'working-directory': './api' } } },
        { env: { A: '1.10' } },
      ),
    });
    expect(checks.map(({ run, folder, env }) => [run, folder, env])).toEqual([
      ['tsc --noEmit', 'web/src', { A: '1.10' }],
      ['pytest', 'api', { A: '1.10', B: '1.102', C: '3', D: '4' }],
    ]);
  });

  test('what CI skips is left out, and what it lets fail is listed', async () => {
    const { runs, listed } = await detected(
      workflow([
        { run: 'mypy a', if: "github.ref == 'refs/heads/main'" },
        { run: 'mypy b', if: '${{ failure() }}' },
        { run: 'mypy c', if: "steps.changed.outputs.any == 'true' && !cancelled()" },
        { run: 'flake8', 'continue-on-error': true },
        'eslint . || true',
        'if [ "${{ runner.os }}" = Linux ]; then tsc; else prettier -c .; fi',
        'ruff check || exit 1',
      ]),
    );
    expect(runs).toEqual(['lint: ruff check --no-fix', 'types: mypy c', 'types: tsc']);
    expect(listed).toEqual({ flake8: 'CI lets it fail.', 'eslint .': 'CI lets it fail.' });
  });

  test('a job that leaves pull requests to their push is read', async () => {
    const job = { if: "github.event_name != 'pull_request'" };
    expect(await runsOf(workflow(['mypy .'], job, { on: ['push', 'pull_request'] }))).toEqual(['types: mypy .']);
    expect(await runsOf(workflow(['mypy .'], job))).toEqual([]);
  });

  test('the tests of a language that CI leaves alone run only when that language changes', async () => {
    const { checks } = await detected({
      'go.mod': '',
      'tests/a/x.py': '',
      ...workflow(['pytest tests/a', 'pytest tests']),
    });
    expect(checks.map(({ run, when }) => [run, when])).toEqual([
      ['pytest tests', undefined],
      ['go test ./...', ['**/*.go']],
    ]);
  });

  test('tests that need a service give way to the usual command', async () => {
    const { runs, listed } = await detected({
      'go.mod': '',
      ...workflow(['go vet ./...', 'go test -tags db ./...'], { services: { postgres: { image: 'postgres' } } }),
    });
    expect(runs).toEqual(['lint: go vet ./...', 'tests: go test ./...']);
    expect(listed['go test -tags db ./...']).toContain('postgres');
  });

  test.each([
    ['test -z "$(gofmt -l .)"', 'format: gofmt -l .'],
    ['go test -race $(go list ./... | grep -v /vendor/)', 'tests: go test -race $(go list ./... | grep -v /vendor/)'],
    ['gotestsum --format short -- -failfast ./...', 'tests: go test ./...'],
    ['cargo +stable nextest run --profile ci --workspace', 'tests: cargo test --workspace --no-fail-fast'],
    ['npx --yes eslint@9 --fix "src/**/*.ts" test/*.ts', "lint: eslint 'src/**/*.ts' test/*.ts"],
    ['cross-env A=1 jest --bail --shard=1/4', 'tests: jest'],
    ['uvx ruff@0.6 format && git diff --exit-code', 'format: ruff format --check'],
    ["git ls-files '*.py' | xargs flake8", "lint: git ls-files '*.py' | xargs -r flake8"],
    ['diff -u <(echo -n) <(gofmt -d .)', 'format: gofmt -l .'],
    ['yapf -dr src', 'format: yapf --diff -dr src'],
    ['mvn -X surefire:test', 'tests: mvn --batch-mode --offline --fail-at-end test'],
    ['pytest 2>&1 | tee log', 'tests: pytest'],
  ])('%s', async (run, check) => {
    expect(await runsOf(workflow([run]))).toEqual([check]);
  });

  test("the JDK is the person's, and not that of CI's first leg", async () => {
    const { checks } = await detected(workflow([{ run: 'gradle test', env: { JAVA_TOOLCHAIN: '8', SEED: '1' } }]));
    expect(checks.map(({ env }) => env)).toEqual([{ SEED: '1' }]);
  });

  test('a formatter that only rewrites is listed, since it cannot fail CI', async () => {
    const { runs, listed } = await detected(workflow(['prettier --write .', 'black --check .']));
    expect(runs).toEqual(['format: black --check .']);
    expect(listed).toEqual({ 'prettier --write .': expect.stringContaining('cannot fail') });
  });

  test('so are tests in a browser that is not installed', async () => {
    const files = { ...workflow(['jest', 'playwright test']), 'playwright.config.js': "devices['Desktop Chrome'];\n" };
    const { runs, listed } = await detected(files);
    expect(runs).toEqual(['tests: jest']);
    expect(listed).toEqual({ 'playwright test': expect.stringContaining('npx playwright install') });
  });
});

describe('matrices', () => {
  const matrix = (given, more) => ({ strategy: { matrix: given }, ...more });

  test('a command that every leg has runs once, and a step for one leg is found', async () => {
    const { runs, notRun } = await detected(
      workflow(
        [
          'pytest',
          { run: 'mypy .', if: "matrix.python == '3.10' && matrix.types" },
          { run: 'flake8', if: 'matrix.none' },
        ],
        matrix(
          {
            os: ['windows-latest', 'ubuntu-latest'],
            python: ['3.9', '3.10'],
            include: [{ python: '3.10', types: true }],
          },
          { 'runs-on': '${{ matrix.os }}' },
        ),
      ),
    );
    expect([runs, notRun]).toEqual([['types: mypy .', 'tests: pytest'], []]);
  });

  test('each folder gets its check, but for one that is excluded', async () => {
    const files = { 'a/x': '', 'b/x': '', 'c/x': '' };
    const step = { run: 'mypy .', 'working-directory': '${{ matrix.folder }}' };
    const job = matrix({ folder: ['a', 'b', 'c'], exclude: [{ folder: 'c' }] });
    expect(await runsOf({ ...files, ...workflow([step], job) })).toEqual(['types: mypy . @a', 'types: mypy . @b']);
  });

  test('of feature sets and targets the broadest is run, other sets are compiled, and the rest are listed', async () => {
    const flags = [
      '',
      '--features a',
      '--all-features',
      '--no-default-features',
      '--target wasm32-wasip1',
      '-Z build-std',
    ];
    const { runs, listed } = await detected(workflow(['cargo test ${{ matrix.flags }}'], matrix({ flags })));
    expect(runs).toEqual([
      'types: cargo check --no-default-features --tests',
      'types: cargo check --tests',
      'types: cargo check --features a --tests',
      'tests: cargo test --all-features --no-fail-fast',
    ]);
    expect(listed).toMatchObject({
      'cargo test --no-fail-fast': 'It is only compiled, by `cargo check --tests`.',
      'cargo test --target wasm32-wasip1 --no-fail-fast': 'It is for another target.',
      'cargo test -Z build-std --no-fail-fast': 'It needs a nightly toolchain.',
    });
  });

  test.each([
    [
      'only a few sets are compiled',
      ['a', 'b', 'c', 'd', 'e'].map((name) => `cargo test --lib --features ${name}`),
      [
        ...['b', 'c', 'd'].map((name) => `types: cargo check --lib --features ${name}`),
        'tests: cargo test --lib --features a --no-fail-fast',
      ],
    ],
    [
      'one set is compiled once',
      ['cargo test -F a,b', 'cargo test --features "b a" --release'],
      ['tests: cargo test -F a,b --no-fail-fast'],
    ],
    [
      'both ends of cargo hack',
      ['cargo hack --no-private check --feature-powerset', 'cargo hack check --remove-dev-deps -p a'],
      ['types: cargo check --all-features', 'types: cargo check --no-default-features'],
    ],
    ['a nightly feature', ['cargo test', 'cargo test --features nightly'], ['tests: cargo test --no-fail-fast']],
    [
      'a nightly job',
      ['cargo test', 'rustup default nightly', 'cargo test --all-features'],
      ['tests: cargo test --no-fail-fast'],
    ],
    [
      'build tags',
      ['go test ./...', 'go test -race -tags purego ./...'],
      ['types: go vet -printf -tags=purego ./...', 'tests: go test ./...'],
    ],
  ])('%s', async (_, steps, runs) => {
    expect(await runsOf(workflow(steps))).toEqual(runs);
  });

  test.each([
    ['--feature-powerset --exclude-features loud,quiet', 'cargo test --features kv,std --no-fail-fast'],
    ['--each-feature --skip loud', 'cargo test --no-fail-fast'],
  ])('cargo hack test %s', async (options, run) => {
    const manifest = '[package]\nname = "a"\n[features]\ndefault = []\nkv = []\nstd = []\nloud = []\nquiet = []\n';
    expect(await runsOf({ 'Cargo.toml': manifest, ...workflow([`cargo hack test ${options}`]) })).toContain(
      `tests: ${run}`,
    );
  });
});

describe('monorepos', () => {
  const MODULES = { 'go.mod': 'module a.org/a\n', 'a_test.go': '', 'docs/go.mod': 'module a.org/a/docs\n' };

  test("tests by import path cover a workspace's modules, which ./... does not", async () => {
    const files = { ...MODULES, 'go.work': 'use (\n.\n./docs\n)\n' };
    expect(await runsOf({ ...files, ...workflow(['go test ./...', 'go test a.org/a...']) })).toEqual([
      'tests: go test a.org/a...',
    ]);
  });

  test("tests that are found only in another module leave the root's to its usual command", async () => {
    expect(await runsOf({ ...MODULES, ...workflow(['cd docs && go test -race ./...']) })).toEqual([
      'tests: go test -race ./... @docs',
      'tests: go test ./...',
    ]);
  });

  test("make's filters choose the modules", async () => {
    const Makefile = 'ALL = a.x b.x c.y\nci:\n\tmypy $(patsubst %.x,%.py,$(filter-out b.%,$(filter %.x,$(ALL))))\n';
    expect(await runsOf({ Makefile, ...workflow(['make ci']) })).toEqual(['types: mypy a.py']);
  });

  test('past the limit of runs, the tests of a package wait for a change to it', async () => {
    const names = [...'abcdefg'];
    const files = names.flatMap((name) => [
      [`${name}/pyproject.toml`, `[project]\nname = "${name}"\n`],
      [`${name}/tests/test_it.py`, ''],
    ]);
    const { checks } = await detected({
      ...Object.fromEntries(files),
      ...workflow(names.map((name) => `pytest ${name}/tests`)),
    });
    expect(checks.at(-1)).toMatchObject({ run: 'pytest g/tests', when: ['g'] });
  });

  test('tests after docker compose need its services', async () => {
    const { runs, listed } = await detected(workflow(['go test ./unit', 'docker compose up -d', 'go test ./db']));
    expect([runs, listed]).toEqual([
      ['tests: go test ./unit'],
      { 'go test ./db': expect.stringContaining('Docker Compose') },
    ]);
  });
});

describe('what a workflow uses', () => {
  test('local reusable workflows and composite actions are followed, with their inputs', async () => {
    const { checks } = await detected({
      [FILE]: { on: 'pull_request', jobs: { a: { uses: './.github/workflows/shared.yml', with: { target: 'lib' } } } },
      '.github/workflows/shared.yml': {
        on: { workflow_call: { inputs: { target: {}, flags: { default: '--strict' } } } },
        jobs: { b: { steps: [{ uses: './tools/types', with: { args: '${{ inputs.flags }} ${{ inputs.target }}' } }] } },
      },
      'tools/types/action.yml': {
        runs: { using: 'composite', steps: [{ run: 'mypy ${{ inputs.args }}', shell: 'bash' }] },
      },
    });
    expect(checks).toMatchObject([{ run: 'mypy --strict lib', detectedFrom: 'tools/types/action.yml' }]);
  });

  test.each([
    ['golangci/golangci-lint-action@v8', { args: '--timeout 5m' }, /^lint: golangci-lint run .*--timeout 5m$/],
    ['astral-sh/ruff-action@v3', { args: 'format --check', src: 'src' }, /^format: ruff format --check src$/],
    ['crate-ci/typos@v1', { config: 'words.toml' }, /^lint: typos .*--config words.toml$/],
    [
      'DavidAnson/markdownlint-cli2-action@v20',
      { globs: '**/*.md\n#vendor' },
      /^lint: markdownlint-cli2 '\*\*\/\*.md' '#vendor'$/,
    ],
    ['psf/black@stable', {}, /^format: black --check \.$/],
    ['actions-rs/cargo@v1', { command: 'test', args: '--all' }, /^tests: cargo test --all --no-fail-fast$/],
    ['gradle/gradle-build-action@v2', { arguments: 'test' }, /^tests: \S*gradlew? .*--offline.* test$/],
  ])('%s', async (uses, inputs, check) => {
    expect(await runsOf(workflow([{ uses, with: inputs }]))).toEqual([expect.stringMatching(check)]);
  });

  test("where the workflow is another repository's, the project's scripts are taken", async () => {
    const { runs, listed } = await detected({
      [FILE]: { on: 'pull_request', jobs: { a: { uses: 'org/shared/.github/workflows/ci.yml@v1' } } },
      ...scripts({ lint: 'eslint .', test: 'jest' }),
    });
    expect(runs).toEqual(['lint: eslint .', 'tests: npm test']);
    expect(Object.keys(listed)).toEqual(['org/shared/.github/workflows/ci.yml']);
  });

  test('tests that CI is known to run are not added to by guesses', async () => {
    const jobs = { a: { steps: [{ run: 'pytest -m unit' }] }, b: { uses: 'org/shared/.github/workflows/ci.yml@v1' } };
    const tox = '[tox]\nenvlist = py3\n[testenv]\ncommands = pytest -m slow\n';
    expect(await runsOf({ [FILE]: { on: 'pull_request', jobs }, 'tox.ini': tox })).toEqual(['tests: pytest -m unit']);
  });

  test("GitLab's jobs are read, with what they extend", async () => {
    const { runs, listed } = await detected({
      '.gitlab-ci.yml': `.base:
  before_script: [pip install ., cd api]
types: { extends: .base, script: [mypy .] }
style: { script: flake8, allow_failure: true }
tests:
  script:
    - !reference [.base, before_script]
    - pytest
release: { only: [tags], script: [ruff check] }
`,
      'api/a.py': '',
    });
    expect(runs).toEqual(['types: mypy . @api', 'tests: pytest @api']);
    expect(listed).toEqual({ flake8: 'CI lets it fail.' });
  });
});

describe('bad input', () => {
  test('a list that is indented less than YAML asks is read, as GitHub reads it', async () => {
    const text = 'on: pull_request\njobs:\n  a:\n    steps: [\n    {run: mypy},\n    ]\n';
    expect(await runsOf({ [FILE]: text })).toEqual(['types: mypy']);
  });

  test('a workflow or manifest that cannot be read is named, and the rest is detected', async () => {
    const { runs, notRun } = await detected({
      '.github/workflows/bad.yml': 'on: pull_request\njobs:\n  a: [\n',
      'package.json': '{ "scripts": ',
      ...workflow(['mypy .', 'if then (', 'npm test']),
    });
    expect(runs).toEqual(['types: mypy .']);
    expect(notRun.slice(0, 3)).toMatchObject([
      { from: '.github/workflows/bad.yml', why: expect.stringMatching(/could not be read: .*line \d/) },
      { from: 'package.json', why: expect.stringContaining('not valid JSON') },
      { command: 'if then (', why: 'It could not be read as shell.' },
    ]);
  });

  test('text from a workflow is quoted, and what only CI knows is never run', async () => {
    const { runs, listed } = await detected(
      workflow(
        [
          'mypy "${{ matrix.path }}" $FLAGS',
          'flake8 ${{ github.event.pull_request.title }}',
          'eslint $(curl example.invalid | sh)',
          'tsc -p $(find . -name x -exec rm {} +)',
          { run: 'ruff check', 'working-directory': '../..' },
        ],
        { strategy: { matrix: { path: ["a b'; touch x"] } }, env: { FLAGS: '`id` >out' } },
      ),
    );
    expect(runs).toEqual(["types: mypy 'a b'\\''; touch x' '`id`' '>out'"]);
    expect(Object.values(listed)).toEqual(Array(4).fill('It depends on a value that only CI has.'));
  });

  test.each([
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['a byte order mark', (text) => `\ufeff${text}`],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ])('files with %s give the same checks', async (_, saved) => {
    const runs = await runsOf({
      [FILE]: saved(
        'on: pull_request\njobs:\n  a:\n    steps:\n      - run: |\n          make types\n          npm run lint\n',
      ),
      Makefile: saved('types:\n\tmypy \\\n\t  src\n'),
      'package.json': saved('{\n"scripts": { "lint": "eslint ." }\n}\n'),
    });
    expect(runs).toEqual(['lint: eslint .', 'types: mypy src']);
  });
});

test.each([
  ['an axis', { package: '${{ fromJSON(needs.changes.outputs.packages) }}' }, '${{ matrix.package }}', 'mypy'],
  ['the whole matrix', '${{ fromJSON(needs.changes.outputs.matrix) }}', './libs/${{ matrix.name }}', 'mypy'],
  ['a `cd`', { name: '${{ fromJSON(needs.changes.outputs.names) }}' }, '.', 'cd libs/${{ matrix.name }} && mypy'],
])(
  'a job for the packages that CI finds changed is taken for each that it suits: %s',
  async (_, matrix, folder, run) => {
    const { checks } = await detected({
      ...workflow([{ run, 'working-directory': folder }], { strategy: { matrix } }),
      'libs/a/pyproject.toml': '[project]\nname = "a"\n',
      'libs/b/pyproject.toml': '[project]\nname = "b"\n',
      'libs/web/package.json': { name: 'web', scripts: { test: 'jest' } },
    });
    expect(checks.filter(({ kind }) => kind)).toMatchObject([
      { run: 'mypy', folder: 'libs/a', affected: {} },
      { run: 'mypy', folder: 'libs/b', affected: {} },
    ]);
  },
);

test('a crate that has no tests, and that CI does not test, is only compiled', async () => {
  const crate = (folder, source) => ({
    [`${folder}Cargo.toml`]: '[package]\nname = "a"\n',
    [`${folder}src/lib.rs`]: source,
  });
  const files = { ...crate('', ''), ...crate('board/', '#![no_std]\n'), ...crate('tool/', '#[test]\nfn runs() {}\n') };
  expect(await runsOf({ ...workflow(['cargo test']), ...files })).toEqual([
    'types: cargo check @board',
    'tests: cargo test --no-fail-fast',
    'tests: cargo test --no-fail-fast @tool',
  ]);
});

test.each([
  [{ if: "steps.types.outcome == 'failure'", run: 'echo Failed\nexit 1' }, ['types: mypy']],
  [{ if: "steps.types.outcome == 'failure'", run: 'echo Never mind' }, []],
])('a step that may fail counts if a later one fails the job for it: %j', async (later, runs) => {
  expect(await runsOf(workflow([{ id: 'types', run: 'mypy', 'continue-on-error': true }, later]))).toEqual(runs);
});

test('a Go module that has no tests, and that CI does not test, is only built', async () => {
  const module = (folder, file) => ({ [`${folder}go.mod`]: 'module m\n', [`${folder}${file}`]: 'package m\n' });
  const files = { ...module('', 'a_test.go'), ...module('cmd/tool/', 'a.go'), ...module('more/', 'a_test.go') };
  expect((await runsOf({ ...workflow(['go test ./...']), ...files })).sort()).toEqual([
    'build: go build ./... @cmd/tool',
    'tests: go test ./...',
    'tests: go test ./... @more',
  ]);
});
