// The variables that commands get: a short list from the person's, so that no key or token comes along.

import type { Allow } from '../schema/access.ts';
import { CREDENTIAL_HINT } from '../secrets/masking.ts';

/** Name folders that toolchains live in. Those folders are mounted too. */
export const FOLDER_VARIABLES = [
  ...[
    'JAVA_HOME',
    'M2_HOME',
    'MAVEN_HOME',
    'GRADLE_HOME',
    'GOROOT',
    'RUSTUP_HOME',
    'DOTNET_ROOT',
    'R_HOME',
    'ANDROID_HOME',
  ],
  ...[
    'VIRTUAL_ENV',
    'CONDA_PREFIX',
    'PYENV_ROOT',
    'RBENV_ROOT',
    'NVM_DIR',
    'VOLTA_HOME',
    'ASDF_DATA_DIR',
    'MISE_DATA_DIR',
  ],
  ...['UV_PYTHON_INSTALL_DIR', 'PLAYWRIGHT_BROWSERS_PATH', 'CUDA_HOME', 'CUDA_PATH', 'MKLROOT', 'MPI_HOME', 'GEM_HOME'],
  ...[
    'LD_LIBRARY_PATH',
    'LIBRARY_PATH',
    'CPATH',
    'C_INCLUDE_PATH',
    'CPLUS_INCLUDE_PATH',
    'PKG_CONFIG_PATH',
    'CMAKE_PREFIX_PATH',
  ],
  ...['PYTHONPATH', 'NODE_PATH', 'PERL5LIB', 'R_LIBS', 'R_LIBS_USER', 'GEM_PATH', 'JULIA_DEPOT_PATH', 'MODULEPATH'],
];

const NAMES = new Set([
  ...FOLDER_VARIABLES,
  ...[
    'PATH',
    'HOME',
    'USER',
    'LOGNAME',
    'LANG',
    'LANGUAGE',
    'TZ',
    'XDG_CACHE_HOME',
    'LOADEDMODULES',
    'SDKROOT',
    'DEVELOPER_DIR',
  ],
  ...[
    'CC',
    'CXX',
    'FC',
    'F77',
    'F90',
    'AR',
    'LD',
    'CPP',
    'CFLAGS',
    'CXXFLAGS',
    'FFLAGS',
    'CPPFLAGS',
    'LDFLAGS',
    'CMAKE_ARGS',
    'CMAKE_GENERATOR',
  ],
  ...[
    'GOPATH',
    'GOMODCACHE',
    'GOCACHE',
    'GOFLAGS',
    'GOTOOLCHAIN',
    'CGO_ENABLED',
    'CARGO_HOME',
    'RUSTUP_TOOLCHAIN',
    'RUSTFLAGS',
    'GRADLE_USER_HOME',
  ],
  ...[
    'CONDA_DEFAULT_ENV',
    'CONDA_BUILD_SYSROOT',
    'PYENV_VERSION',
    'RBENV_VERSION',
    'PYTHONDONTWRITEBYTECODE',
    'PYTHONHASHSEED',
  ],
  ...['npm_config_cache', 'PIP_CACHE_DIR', 'UV_CACHE_DIR', 'COREPACK_HOME', 'YARN_CACHE_FOLDER'],
]);
/** Passed only if they hold nothing like a credential. */
const OPTION_LISTS = /^(MAVEN_OPTS|MAVEN_ARGS|GRADLE_OPTS|JAVA_TOOL_OPTIONS)$/;
const MIRRORS =
  /^(npm_config_registry|NPM_CONFIG_REGISTRY|PIP_(EXTRA_)?INDEX_URL|PIP_TRUSTED_HOST|UV_(DEFAULT_INDEX|INDEX|(EXTRA_)?INDEX_URL)|GO(PROXY|SUMDB|PRIVATE|NOSUMDB|NOPROXY|INSECURE)|CARGO_REGISTRIES_\w+_INDEX)$/;
/** Name the certificates that a mirror or a company's proxy needs. Those files are mounted too. */
export const CERTIFICATE_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
  'GIT_SSL_CAINFO',
];
const FAMILIES = /^(LC|OMP|OPENBLAS|MKL)_/;

/** Nothing may wait for a person, and package managers should use their caches instead of retrying the network. */
const UNATTENDED = {
  CI: 'true',
  TERM: 'dumb',
  SHELL: '/bin/bash',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_TERMINAL_PROMPT: '0',
  GIT_OPTIONAL_LOCKS: '0',
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
};
const OFFLINE = {
  npm_config_prefer_offline: 'true',
  npm_config_fetch_retries: '0',
  pnpm_config_fetch_retries: '0',
  pnpm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  PIP_RETRIES: '0',
  UV_OFFLINE: '1',
  CARGO_NET_OFFLINE: 'true',
};

export function commandEnvironment(host: NodeJS.ProcessEnv): Record<string, string> {
  const passed = Object.entries(host).filter(
    ([name, value]) =>
      value !== undefined &&
      (NAMES.has(name) ||
        FAMILIES.test(name) ||
        CERTIFICATE_VARIABLES.includes(name) ||
        ((OPTION_LISTS.test(name) || MIRRORS.test(name)) && !CREDENTIAL_HINT.test(value))),
  );
  return {
    PATH: '/usr/local/bin:/usr/bin:/bin',
    ...(Object.fromEntries(passed) as Record<string, string>),
    ...UNATTENDED,
  };
}

/** Git LFS writes even to answer `git status`, and the agent's `.git` is read-only. */
export const lfsScratch = (folder: string): Record<string, string> => ({
  GIT_CONFIG_COUNT: '1',
  GIT_CONFIG_KEY_0: 'lfs.storage',
  GIT_CONFIG_VALUE_0: folder,
});

export const variablesNamed = (host: NodeJS.ProcessEnv, names: string[]): Record<string, string> =>
  Object.fromEntries(names.flatMap((name) => (host[name] === undefined ? [] : [[name, host[name]]])));

/** What a sandbox's grants add to the variables. */
export function grantedEnvironment(host: NodeJS.ProcessEnv, { hosts, env }: Allow): Record<string, string> {
  const { UV_OFFLINE: _uv, CARGO_NET_OFFLINE: _cargo, ...unhurried } = OFFLINE;
  return { ...(hosts.length > 0 ? unhurried : OFFLINE), ...variablesNamed(host, env) };
}

/** A value may build on its own variable, as in `PATH: bin:$PATH`. Nothing else is expanded. */
export function withContract(base: Record<string, string>, contract: Record<string, string>): Record<string, string> {
  const expanded = Object.entries(contract).map(([name, value]) => [
    name,
    value.replace(new RegExp(`\\$(${name}\\b|\\{${name}\\})`, 'g'), () => base[name] ?? ''),
  ]);
  return { ...base, ...Object.fromEntries(expanded) };
}
