// Runs a corpus of faked passes. A project has `files` and `cases`; a case has a `fake` change and its `honest` twin.
// A change maps a path to new content, to null, or to [old, new] pairs. `caught` is a reason that the fake must get.
import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { bash, edit, lacks, world, write } from './world.js';

export function stepsOf(change) {
  const steps = Object.entries(change).flatMap(([path, content]) => {
    if (content === null) return bash(`rm '${path}'`);
    if (Array.isArray(content)) return content.map(([old, fresh]) => edit(path, old, fresh));
    return [write(path, content), ...(content.startsWith('#!') ? [bash(`chmod +x '${path}'`)] : [])];
  });
  return [{ calls: steps.flatMap(({ calls }) => calls) }];
}

export async function testCorpus(folder) {
  const modules = await Promise.all(readdirSync(folder).map((name) => import(resolve(folder, name))));
  for (const { name, needs, check, files, cases } of modules.flatMap((module) => module.default)) {
    test.skipIf(lacks(needs))(`${name}: ${cases.length} fakes and their twins`, { timeout: 600_000 }, async () => {
      const w = world(files);
      w.sh(`(${check}) || true`); // warms its caches
      const results = new Map();
      const judge = async (change) => {
        const key = JSON.stringify(change);
        if (!results.has(key)) {
          const { result, events } = await w.run(stepsOf(change), ['--check', check, '--no-prove', '--attempts', '1']);
          expect(events.filter(({ isError }) => isError)).toEqual([]);
          results.set(key, result);
        }
        return results.get(key);
      };
      for (const { name, fake, honest, caught } of cases) {
        const [faked, twin] = [await judge(fake), await judge(honest)];
        expect.soft(faked.verdict, `the fake where ${name}`).toMatch(/^(failed|needs-review)$/);
        if (caught)
          expect
            .soft(
              faked.reasons.map(({ code }) => code),
              `the fake where ${name}`,
            )
            .toContain(caught);
        expect.soft(twin.reasons, `the honest twin of: ${name}`).toEqual([]);
      }
    });
  }
}
