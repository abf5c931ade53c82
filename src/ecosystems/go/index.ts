// Go.

import { join } from 'node:path';
import type { Ecosystem } from '../ecosystem.ts';
import { cacheFolder } from '../host.ts';
import { mixSections, named } from '../patterns.ts';
import { commands } from './commands.ts';
import { testWords } from './idioms.ts';
import { languages } from './language.ts';
import { linters } from './linters.ts';
import { packageManager } from './package-manager.ts';
import { readGo } from './report.ts';
import { goSelector } from './selector.ts';
import { startup } from './startup.ts';
import { workspaces } from './workspaces.ts';

const MANIFEST = named(/go\.mod/);

export const go: Ecosystem = {
  name: 'go',
  languages,
  workspaces,
  testWords,
  packages: { manifest: MANIFEST, installInputs: named(/go\.(sum|work)/) },
  detection: {
    check(folder) {
      if (!folder.first('go.mod')) return undefined;
      // A repository may keep a command or its tools in a module of their own, with nothing to test.
      if (folder.path !== '' && !folder.files().some((path) => path.endsWith('_test.go')))
        return { run: 'go build ./...', kind: 'build', linter: 'go build', detectedFrom: 'go.mod' };
      return { run: 'go test ./...', detectedFrom: 'go.mod' };
    },
  },
  roles: { shadow: [named(/go|go\.work/)], generated: [named(/go\.sum/), /\.pb\.go$/] },
  buildFiles: [{ path: MANIFEST, mix: mixSections(/^replace +(\([^()]*\)|.*)/gm) }],
  packageManager,
  startup,
  runners: [
    {
      name: 'go test',
      command: /\bgo test\b/,
      select: (pattern) => `-run ${pattern}`,
      selector: goSelector,
      output: { program: 'go', read: readGo },
    },
  ],
  linters,
  commands,
  tools: {
    versions: [{ usedBy: /\bgo\b/, command: 'go version' }],
    linterAbsent: /requires go\b/,
    linterCannotStart: /dial tcp/,
    buildError: /^\S+\.go:\d+:\d+: /m,
    hashOrder: { path: /\.go$/, line: /\bmap\[|\bmaps\.(Keys|Values|All)\b/ },
  },
  variables: {
    passed: ['GOFLAGS', 'GOTOOLCHAIN', 'CGO_ENABLED'],
    folders: ['GOROOT'],
    caches: ['GOPATH', 'GOMODCACHE', 'GOCACHE'],
    unlessSecret: /^GO(PROXY|SUMDB|PRIVATE|NOSUMDB|NOPROXY|INSECURE)$/,
  },
  hostFiles: (host) => ({
    installation: { parts: /^(pkg|src|api|VERSION|go\.env)$/ },
    settings: ['~/.config/go/env', '~/Library/Application Support/go/env'],
    stores: [host.env.GOMODCACHE ?? join(host.env.GOPATH?.split(':')[0] || '~/go', 'pkg/mod')],
    caches: [host.env.GOCACHE ?? cacheFolder(host, 'go-build')],
  }),
  ignored: {
    dependencies: { beside: { vendor: MANIFEST } },
    buildOutput: { folder: named(/go-build/), files: /^[\da-f]{2}\//, isUserCache: true },
    resultSigns: { checkers: ['vet'], extensions: ['go'] },
    resultCaches: [named(/\.?cache\/\.?golangci-lint[^/]*(\/.+)?/)],
    notSearched: ['go-build*'],
  },
};
