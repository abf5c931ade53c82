// Python, with pip, uv, Poetry, Hatch and conda.

import { join } from 'node:path';
import type { Ecosystem, Host, HostFiles } from '../ecosystem.ts';
import { cacheFolder } from '../host.ts';
import { inFolder, mixSections, named, sectionsHeaded } from '../patterns.ts';
import type { Doctests } from '../test-runner.ts';
import { commands } from './commands.ts';
import { coverageSettings } from './coverage-settings.ts';
import { detection } from './detection.ts';
import { environmentFiles, environments } from './environments.ts';
import { testWords } from './idioms.ts';
import { languages } from './language.ts';
import { linters } from './linters.ts';
import { packageManager } from './package-manager.ts';
import { pythonSelector } from './selector.ts';
import { startup } from './startup.ts';
import { taskRunners } from './tasks/index.ts';
import { workspaces } from './workspaces.ts';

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
  workspaces,
  testWords,
  packages: {
    manifest: named(/pyproject\.toml|setup\.(py|cfg)/),
    unlessBeside: '__init__.py',
    installInputs: named(/Pipfile|(.*requirements|constraints).*\.(txt|in)|environment\.ya?ml|pixi\.toml/),
  },
  detection,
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
    generated: [/_pb2\w*\.py$/, named(/versioneer\.py/)],
  },
  buildFiles: [
    {
      path: named(/pyproject\.toml|setup\.cfg/),
      mix: mixSections(sectionsHeaded(/\[(tool[.:])?(pytest|tox|coverage)\b/)),
    },
  ],
  packageManager,
  startup,
  runners: [
    {
      name: 'pytest',
      command: /\bpytest\b/,
      select: (pattern) => `-k ${pattern}`,
      selector: pythonSelector,
      notReports: inFolder(/pytest-of-[^/]*/),
      doctests: DOCTESTS,
    },
    { name: 'unittest', command: /\bunittest\b/, selector: pythonSelector },
  ],
  linters,
  coverageSettings,
  commands,
  taskRunners,
  tools: {
    belowCoverage: /^(FAIL Required test coverage of|(ERROR: )?Coverage failure: total of) /m,
    interpreter: /python[\d.]*/,
    versions: [{ usedBy: /\b(python3?|pytest|unittest)\b/, command: 'python3 --version' }],
    linterAbsent: /: No module named \w|requires python\b/,
    linterCannotStart: /No module named|Error importing plugin/,
    unknownOption: /(pytest|py\.test|__main__\.py): error: unrecognized arguments: --/,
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
    passed: [
      'CONDA_DEFAULT_ENV',
      'CONDA_BUILD_SYSROOT',
      'PYENV_VERSION',
      'PYTHONDONTWRITEBYTECODE',
      'PYTHONHASHSEED',
      'UV_PROJECT_ENVIRONMENT',
    ],
    folders: ['VIRTUAL_ENV', 'CONDA_PREFIX', 'PYENV_ROOT', 'UV_PYTHON_INSTALL_DIR', 'PYTHONPATH'],
    caches: ['PIP_CACHE_DIR', 'UV_CACHE_DIR'],
    certificates: ['REQUESTS_CA_BUNDLE', 'PIP_CERT'],
    unlessSecret: /^(PIP_(EXTRA_)?INDEX_URL|PIP_TRUSTED_HOST|UV_(DEFAULT_INDEX|INDEX|(EXTRA_)?INDEX_URL))$/,
    unattended: { PIP_DISABLE_PIP_VERSION_CHECK: '1' },
    sandboxed: { PIP_RETRIES: '0' },
    offline: { UV_OFFLINE: '1' },
  },
  environments,
  hostFiles,
  ignored: {
    dependencies: {
      path: named(/\.?venv|site-packages|__pypackages__|\.tox|\.nox|\.eggs/),
      holds: ['pyvenv.cfg', 'conda-meta'],
    },
    installFolder: 'site-packages',
    toolsOwn: /(^|\/)\.[tn]ox\/[^/]+$/,
    notLent: /\.[tn]ox$/,
    alsoLent: named(/\.?env/),
    versionStamp: named(/_{0,2}version_{0,2}\.py/),
    caches: { path: named(/__pycache__|\.hypothesis|[^/]+\.egg-info/) },
    bytecode: '__pycache__',
    timedBySeconds: /\.py$/,
    cacheFiles: /(^|\/)\.coverage$|\.pyc$/,
    buildOutput: { folder: named(/__pycache__/), files: /\.pyc$/ },
    resultSigns: {
      checkers: ['(py|unit)test(s|ed)?', 'mypy'],
      preparations: ['requirements', 'venv'],
      fetchers: ['venv'],
      extensions: ['py'],
    },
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

function hostFiles(host: Host): HostFiles {
  const { env } = host;
  const { programs, stores, toolchains = [], installed = [] } = environmentFiles(host);
  return {
    programs,
    stores,
    toolchains: [...toolchains, '~/.local/share/uv/python', '~/Library/Python'],
    settings: [
      '~/Library/Application Support/pip/pip.conf',
      '~/.config/pip/pip.conf',
      '~/.pip/pip.conf',
      '~/.config/uv/uv.toml',
    ],
    caches: [
      env.PIP_CACHE_DIR ?? cacheFolder(host, 'pip'),
      env.UV_CACHE_DIR ?? cacheFolder(host, 'uv'),
      cacheFolder(host, 'pypoetry/cache'),
      cacheFolder(host, 'pypoetry/artifacts'),
    ],
    installation: {
      parts: /^(pyvenv\.cfg|\.gitignore|\.lock|CACHEDIR\.TAG|conda-meta|compiler_compat|\w+-(conda|linux)-.*)$/,
      marker: 'pyvenv.cfg',
    },
    installed: [
      ...installed,
      'conda-meta',
      'lib/*/site-packages',
      'lib/*/dist-packages',
      'versions/*/lib/*/site-packages',
    ],
  };
}
