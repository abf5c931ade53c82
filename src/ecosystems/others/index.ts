// The little that is known of tools whose ecosystem has no module of its own, and of those that serve many.

import type { Ecosystem } from '../ecosystem.ts';
import { inFolder, named } from '../patterns.ts';
import { languages } from './language.ts';

export const others: Ecosystem = {
  name: 'others',
  languages,
  packages: { manifest: named(/Gemfile|composer\.json/), installInputs: /[.-]lock(b|file|\.json|\.yaml|\.toml)?$/ },
  roles: {
    test: [/^t\//, /(Tests?|IT)\.(cs|swift|php)$/],
    runner: [named(/\.(rspec|proverc)[^/]*|phpunit\.xml[^/]*/)],
    generated: [
      inFolder(/dist|build|vendor|generated|third_party/),
      /[.-]lock(b|file|\.json|\.ya?ml|\.toml)?$|[._]generated\./,
    ],
  },
  buildFiles: [{ path: named(/Rakefile/) }],
  tools: { interpreter: /perl|ruby/ },
  variables: {
    passed: ['RBENV_VERSION', 'LOADEDMODULES'],
    folders: [
      ...['RBENV_ROOT', 'GEM_HOME', 'GEM_PATH'],
      ...['DOTNET_ROOT', 'PERL5LIB', 'ASDF_DATA_DIR', 'MISE_DATA_DIR', 'MODULEPATH'],
    ],
    caches: ['XDG_CACHE_HOME'],
    certificates: ['SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO'],
  },
  hostFiles: ({ env }) => ({
    toolchains: ['~/.asdf/installs', '~/.asdf/plugins', '~/.tool-versions', '~/.local/lib', '~/.local/share/mise'],
    settings: ['~/.asdfrc', '~/.config/mise/config.toml'],
    // After an install, a version manager rewrites its shims, and fails the install if it cannot.
    caches: (env.PATH ?? '').split(':').filter((folder) => folder.endsWith('/shims')),
    installed: ['version'],
  }),
  ignored: {
    dependencies: {
      path: named(/vendor\/bundle|\.terraform\/(providers|modules)|Pods|\.dart_tool/),
      beside: { vendor: /^(composer\.json|Gemfile)$/, deps: /^mix\.exs$/ },
    },
    alsoLent: named(/\.bundle/),
    caches: { path: named(/\.\w+[_-]cache|\.cache/), holds: ['CACHEDIR.TAG'] },
    cacheFiles: named(/\.DS_Store/),
    resultCaches: [
      // RSpec
      named(/\.rspec[_-](status|failures)|(spec|tmp)\/(rspec[_-])?examples\.txt/),
      // Cucumber, PHPUnit and prove
      named(/@?rerun\.txt|\.phpunit\.(result\.cache|cache\/.+)|\.prove/),
    ],
  },
  relocation: { markers: ['CACHEDIR.TAG'] },
};
