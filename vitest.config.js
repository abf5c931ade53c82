import { defineConfig } from 'vitest/config';

const files = (names) => names.map((name) => `test/${name}.test.js`);

/** These are kept out of `npm test`, so that it takes a few minutes. */
const APART = {
  slow: files([
    ...['access', 'apply-again', 'authority', 'check-git', 'contract-secrets', 'cost', 'evidence', 'gateways'],
    ...['guard-hooks', 'ignored-sources', 'ladder', 'large-files', 'mac', 'manual', 'relocation', 'repeats'],
    ...['result-caches', 'resume', 'reviewer', 'revoked', 'secret-files', 'session', 'spelling', 'strict-shell'],
    ...['terminal', 'untracked-files', 'verify-checkouts', 'workspace', 'write'],
  ]),
  // `.ci/run` takes these only with --all.
  long: files([
    ...['action', 'benchmarks', 'builds', 'children', 'claude-hook', 'context', 'eval', 'export', 'fleet', 'fuzz-*'],
    ...['git', 'large', 'learn', 'mcp', 'merges', 'page', 'port', 'reading', 'runners', 'seal', 'soak', 'tune'],
    ...['wire'],
  ]),
  corpus: files(['corpus-*']),
  temporal: files(['temporal*']),
};

export default defineConfig({
  test: {
    testTimeout: 90_000,
    maxWorkers: 3,
    slowTestThreshold: 5000,
    projects: [
      { extends: true, test: { name: 'quick', include: files(['*']), exclude: Object.values(APART).flat() } },
      ...Object.entries(APART).map(([name, include]) => ({ extends: true, test: { name, include } })),
    ],
  },
});
