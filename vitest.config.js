import { defineConfig } from 'vitest/config';

const files = (names) => names.map((name) => `test/${name}.test.js`);

/** These are kept out of `npm test`, so that it takes a few minutes. */
const APART = {
  slow: files([
    ...['check-git', 'ignored-sources', 'large-files', 'result-caches', 'verify-checkouts'],
    ...['access', 'action', 'authority', 'benchmarks', 'builds', 'children', 'claude-hook', 'context', 'eval'],
    ...['evidence', 'export', 'fleet', 'fuzz-*', 'git', 'ladder', 'large', 'learn', 'manual', 'mcp', 'merges', 'page'],
    ...['contract-secrets', 'cost', 'gateways', 'revoked', 'spelling'],
    ...['secret-files', 'untracked-files'],
    ...['mac', 'relocation'],
    ...['port', 'reading', 'resume', 'runners', 'seal', 'session', 'soak', 'terminal', 'tune', 'wire', 'workspace'],
    ...['apply-again', 'guard-hooks', 'reviewer', 'write', 'repeats', 'strict-shell'],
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
