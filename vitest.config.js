import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/*.test.js'], testTimeout: 90_000, maxWorkers: 3, slowTestThreshold: 5000 },
});
