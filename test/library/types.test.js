import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

test("the library's types have every option, result field, reason code and event of the schema", () => {
  const tsc = spawnSync('node_modules/.bin/tsc', ['--project', 'test/library', '--noErrorTruncation'], {
    encoding: 'utf8',
  });
  const errors = tsc.stdout.match(/^\S.{0,600}/gm) ?? [];
  expect([errors, tsc.status], 'Mend src/library/api.d.ts').toEqual([[], 0]);
});
