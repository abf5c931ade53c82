import { defineConfig } from 'vitest/config';
import { asBuilt } from '../test/support/as-built.js';

export default defineConfig({
  ...asBuilt,
  test: {
    include: ['bench/*.bench.js'],
    testTimeout: 3_600_000,
    hookTimeout: 3_600_000,
    fileParallelism: false,
    reporters: ['verbose'],
  },
});
