import * as fs from 'node:fs';
import modules from 'node:module';
import { expect, test } from 'vitest';
import { FIX, world } from '../support/world.js';

test.skipIf(!modules.enableCompileCache)("Node's compile cache is kept in assay's home, until gc", async () => {
  const w = world();
  const verdicts = [(await w.run([FIX])).result.verdict, (await w.run([FIX])).result.verdict];
  const cached = () => fs.readdirSync(w.state, { recursive: true }).filter((name) => /^compiled\/.+\/./.test(name));
  expect(verdicts).toEqual(['verified', 'verified']);
  expect(cached()).not.toEqual([]);
  expect([(await w.assay(['gc'])).code, cached()]).toEqual([0, []]);
});
