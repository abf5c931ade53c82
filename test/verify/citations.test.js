import { expect, test } from 'vitest';
import { serve } from '../support/server.js';
import { world } from '../support/world.js';

const FILES = ['src/a.js', 'app/(shop)/[id]/page.tsx', 'routes/$id.tsx', 'lib/node.js'];

test('a citation is read in the forms that models write, and with the paths that routers use', async () => {
  const w = world(Object.fromEntries(FILES.map((path) => [path, '1\n2\n3\n4\n5\n'])));
  const server = await serve([
    {
      text: `See **src/a.js**:1, line 2 of src/a.js, src/a.js (L3) and lines 4-5 in \`src/a.js\` (${FILES[1]}:1, ${FILES[2]}:2). It runs on node.js:18 or Node.js:2, from bitnami/node:18 or ghcr.io/a/b:1, with db.internal:5432.`,
    },
  ]);
  const { code, stdout } = await w.assay([
    'ask',
    'Where?',
    '-m',
    'openai-compatible/test',
    '--base-url',
    server.url,
    '--json',
  ]);
  const cited = JSON.parse(stdout).citations.map(({ path, line }) => `${path}:${line}`);
  expect([code, cited]).toEqual([0, [...[1, 2, 3, 4].map((n) => `src/a.js:${n}`), `${FILES[1]}:1`, `${FILES[2]}:2`]]);
});
