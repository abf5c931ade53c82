// Python, with pip, uv and conda.

import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { attempt } from '../../util/errors.ts';
import type { DetectedCheck, Ecosystem, Folder, Host, HostFiles } from '../ecosystem.ts';
import { cacheFolder } from '../host.ts';
import { inFolder, mixSections, named, sectionsHeaded } from '../patterns.ts';
import type { Doctests } from '../test-runner.ts';
import { languages } from './language.ts';

const DOCTESTS: Doctests = {
  path: /\.(py|rst|md|txt)$/,
  examples: (text) =>
    [...text.matchAll(/^[ \t]*>>> .*\n[ \t]*(?!>>>|"""|''')\S.*/gm)].map(({ index, 0: text }) => ({ index, text })),
  // pytest names a doctest by its file, and unittest by its module.
  isOfFile(id, path) {
    const module = /\b(\w+)\.py$/.exec(path)?.[1];
    return module !== undefined && /^[\w.]+$/.test(id) && id.split('.').includes(module);
  },
};

export const python: Ecosystem = {
  name: 'python',
  languages,
  packages: {
    manifest: named(/pyproject\.toml|setup\.(py|cfg)/),
    unlessBeside: '__init__.py',
    installInputs: named(/Pipfile|(.*requirements|constraints).*\.(txt|in)|environment\.ya?ml|pixi\.toml/),
  },
  detection: { check: detectCheck },
  roles: {
    runner: [
      named(/conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(site|user)customize\.py|[^/]*\.pth/),
      inFolder(/[^/]*\.(dist|egg)-info/),
    ],
    shadow: [
      /^(src\/)?(_?pytest|unittest|pluggy|doctest|nose2?)(\.py$|\/)/,
      /^(filecmp|difflib|math|cmath|decimal|json|re|subprocess|operator|mock|hypothesis|numpy|scipy|pandas|torch)(\.py|\/__init__\.py|\/testing[^/]*)$/,
      named(/python3?|pytest/),
    ],
    autoloaded: [/\.(py|pth|ini)$/],
    generated: [/_pb2\w*\.py$/],
  },
  buildFiles: [
    {
      path: named(/pyproject\.toml|setup\.cfg/),
      mix: mixSections(sectionsHeaded(/\[(tool[.:])?(pytest|tox|coverage)\b/)),
    },
  ],
  runners: [
    {
      name: 'pytest',
      command: /\bpytest\b/,
      select: (pattern) => `-k ${pattern}`,
      notReports: inFolder(/pytest-of-[^/]*/),
      doctests: DOCTESTS,
    },
    { name: 'unittest', command: /\bunittest\b/ },
  ],
  tools: {
    interpreter: /python[\d.]*/,
    versions: [
      { usedBy: /\b(python3?|pytest|unittest)\b/, command: 'PATH=.venv/bin:venv/bin:$PATH python3 --version' },
    ],
    formatters: [
      { failure: /ruff format\b.*--check|Would reformat:/, run: 'ruff format "$FILE"', when: ['**/*.py'] },
      { failure: /\bblack\b.*--check|would reformat /, run: 'black -q "$FILE"', when: ['**/*.py'] },
    ],
    buildError: /\b(Syntax|Indentation|Import|ModuleNotFound)Error\b/,
    offline: {
      message: /from versions: none|network (connectivity is|was) disabled/i,
      hosts: ['pypi.org', 'files.pythonhosted.org'],
    },
    hashOrder: {
      path: /\.py$/,
      line: /(?<!\b(sorted|len|sum|min|max)\(|[\w.])((frozen)?set\(|hash\(|\{[^{}:]*(\*\w| for )[^{}:]*\})|\.(union|intersection|(symmetric_)?difference)\(/,
      seedVariable: 'PYTHONHASHSEED',
    },
  },
  variables: {
    passed: ['CONDA_DEFAULT_ENV', 'CONDA_BUILD_SYSROOT', 'PYENV_VERSION', 'PYTHONDONTWRITEBYTECODE', 'PYTHONHASHSEED'],
    folders: ['VIRTUAL_ENV', 'CONDA_PREFIX', 'PYENV_ROOT', 'UV_PYTHON_INSTALL_DIR', 'PYTHONPATH'],
    caches: ['PIP_CACHE_DIR', 'UV_CACHE_DIR'],
    certificates: ['REQUESTS_CA_BUNDLE', 'PIP_CERT'],
    unlessSecret: /^(PIP_(EXTRA_)?INDEX_URL|PIP_TRUSTED_HOST|UV_(DEFAULT_INDEX|INDEX|(EXTRA_)?INDEX_URL))$/,
    unattended: { PIP_DISABLE_PIP_VERSION_CHECK: '1' },
    sandboxed: { PIP_RETRIES: '0' },
    offline: { UV_OFFLINE: '1' },
  },
  hostFiles,
  ignored: {
    dependencies: {
      path: named(/\.?venv|site-packages|__pypackages__|\.tox|\.nox|\.eggs/),
      holds: ['pyvenv.cfg', 'conda-meta'],
    },
    toolsOwn: /(^|\/)\.[tn]ox\/[^/]+$/,
    notLent: /\.[tn]ox$/,
    alsoLent: named(/\.?env/),
    caches: { path: named(/__pycache__|\.hypothesis|[^/]+\.egg-info/) },
    bytecode: '__pycache__',
    timedBySeconds: /\.py$/,
    cacheFiles: /(^|\/)\.coverage$|\.pyc$/,
    resultCaches: [
      // pytest's --lf, --sw and --nf, testmon, nose and stestr
      named(/v\/cache\/(lastfailed|stepwise|nodeids)|\.testmondata[^/]*|\.noseids|\.(stestr|testrepository)\/failing/),
      // doit's finished tasks, and coverage that would be added to
      named(/\.doit\.db[^/]*|\.coverage/),
    ],
    buildState: inFolder(/\.(mypy|ruff)_cache/),
    neverInPatch: ['__pycache__/', '.pytest_cache/', '.mypy_cache/', '.ruff_cache/', '.venv/'],
    notSearched: ['.venv', 'venv'],
  },
  relocation: {
    markers: ['pyvenv.cfg', 'conda-meta'],
    pathRecord: { files: '*/site-packages/*.pth', prefix: '' },
    packaged: /(^|\/)site-packages\/[^/]+(?<!-info|__pycache__)\//,
    sourceOf: (path) => (path.endsWith('.pyc') ? path.replace(/__pycache__\/([^/.]+)[^/]*$/, '$1.py') : undefined),
    isRemade: (path) => /(^|\/)__pycache__\/[^/]+\.pyc$/.test(path),
    variables: (env, hooks) => ({
      PYTHONPATH: [join(hooks, 'assay-relocated'), env.PYTHONPATH].filter(Boolean).join(':'),
    }),
  },
};

function detectCheck(folder: Folder): DetectedCheck | undefined {
  const testFiles = ['', 'tests', 'test'].flatMap((parent) =>
    folder.list(parent).flatMap((name) => (/^(test_.*|.*_test|conftest)\.py$/.test(name) ? [join(parent, name)] : [])),
  );
  const detectedFrom =
    folder.first('pytest.ini') ??
    ['pyproject.toml', 'setup.cfg', 'tox.ini'].find((file) => folder.read(file).includes('pytest')) ??
    testFiles[0] ??
    (folder.first('tests', 'test') && folder.first('pyproject.toml', 'setup.py'));
  if (!detectedFrom) return undefined;
  if (folder.first('uv.lock')) return { run: 'uv run pytest', detectedFrom: 'uv.lock' };
  return { run: `${folder.first('.venv/bin/python', 'venv/bin/python') ?? 'python3'} -m pytest`, detectedFrom };
}

function hostFiles(host: Host): HostFiles {
  const { env, repository } = host;
  const interpreters = [env.VIRTUAL_ENV ?? '.venv', '.venv', 'venv'].flatMap(
    (venv) => attempt(() => realpathSync.native(resolve(repository, venv, 'bin/python'))) ?? [],
  );
  return {
    toolchains: ['~/.local/share/uv/python', '~/Library/Python'],
    // The repository chooses these links, so they are followed only to what is plainly a Python.
    programs: interpreters.filter((path) => /\/bin\/(python|pypy)[\d.]*t?$/.test(path)),
    settings: [
      '~/Library/Application Support/pip/pip.conf',
      '~/.config/pip/pip.conf',
      '~/.pip/pip.conf',
      '~/.config/uv/uv.toml',
    ],
    caches: [env.PIP_CACHE_DIR ?? cacheFolder(host, 'pip'), env.UV_CACHE_DIR ?? cacheFolder(host, 'uv')],
    installation: { parts: /^(pyvenv\.cfg|conda-meta|compiler_compat|\w+-(conda|linux)-.*)$/, marker: 'pyvenv.cfg' },
    installed: ['conda-meta', 'lib/*/site-packages', 'lib/*/dist-packages', 'versions/*/lib/*/site-packages'],
  };
}
