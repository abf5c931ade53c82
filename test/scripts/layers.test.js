// `npm run boundaries`, on small source folders.
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { world } from '../support/world.js';

test.each([
  [{ 'run/a.ts': "import { b } from '../verify/b.ts';" }, 0, 'hold in 1'],
  [{ 'schema/a.ts': "import type {\n  B,\n} from '../run/b.ts';" }, 1, 'schema may not import run'],
  [{ 'models/a.ts': "import { b } from '../sandbox/b.ts';" }, 1, 'models may not import sandbox'],
  [{ 'run/after/a.ts': "await import('../../fleet/b.ts');" }, 1, 'run may not import fleet'],
  [
    { 'run/a.ts': "import './b.ts';", 'run/b.ts': "import type { A } from './a.ts';" },
    1,
    'run/a.ts -> run/b.ts -> run/a.ts',
  ],
  [{ 'core/a.ts': '' }, 1, 'core is in no layer'],
  [{}, 1, 'no source files'],
])('the check of the layers on %j exits %i', (files, status, message) => {
  const checked = spawnSync(process.execPath, ['scripts/boundaries.js', world(files, { git: false }).repo], {
    encoding: 'utf8',
  });
  expect(checked).toMatchObject({ status, stdout: expect.stringContaining(message) });
});
