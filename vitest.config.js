import { defineConfig } from 'vitest/config';

const files = (names) => names.map((name) => `test/${name}.test.js`);

/** These are kept out of `npm test`, so that it takes a few minutes. */
const APART = {
  slow: files([
    ...['access', 'action', 'apply-again', 'authority', 'benchmarks', 'builds', 'check-git', 'children'],
    ...['claude-hook', 'context', 'contract-secrets', 'cost', 'eval', 'evidence', 'export', 'fleet', 'fuzz-*'],
    ...['gateways', 'git', 'guard-hooks', 'ignored-sources', 'ladder', 'large', 'large-files', 'learn', 'mac'],
    ...['manual', 'mcp', 'merges', 'page', 'port', 'reading', 'relocation', 'repeats', 'result-caches', 'resume'],
    ...['reviewer', 'revoked', 'runners', 'seal', 'secret-files', 'session', 'soak', 'spelling', 'strict-shell'],
    ...['terminal', 'tune', 'untracked-files', 'verify-checkouts', 'wire', 'workspace', 'write'],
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
