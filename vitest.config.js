import { defineConfig } from 'vitest/config';

const files = (names) => names.map((name) => `test/${name}.test.js`);

/** These are kept out of `npm test`, so that it takes a few minutes. */
const APART = {
  slow: files([
    ...['action', 'benchmarks', 'builds', 'children', 'context', 'eval', 'fleet', 'fuzz-*', 'large', 'learn'],
    ...['manual', 'merges', 'page', 'port', 'resume', 'runners', 'soak', 'terminal', 'tune'],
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
