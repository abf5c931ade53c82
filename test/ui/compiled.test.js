import * as fs from 'node:fs';
import modules from 'node:module';
import { describe, expect, test } from 'vitest';
import { CHECK, FIX, world } from '../support/world.js';

describe.skipIf(!modules.enableCompileCache)('the compiled start', () => {
  const cachesOf = (w, ending) =>
    fs
      .readdirSync(w.state, { recursive: true })
      .filter((name) => name.startsWith('compiled/') && name.endsWith(ending))
      .map((name) => `${w.state}/${name}`);
  const verdictOf = async (w) => (await w.run([FIX], CHECK)).result.verdict;

  async function warmed() {
    const w = world();
    expect([await verdictOf(w), await verdictOf(w)]).toEqual(['verified', 'verified']);
    expect(cachesOf(w, '.run')).toHaveLength(1);
    return [w, cachesOf(w, '.run')[0]];
  }

  test('is written once, and then used', async () => {
    const [w, cache] = await warmed();
    const { mtimeMs } = fs.statSync(cache);
    expect([await verdictOf(w), fs.statSync(cache).mtimeMs]).toEqual(['verified', mtimeMs]);
  });

  test('is not taken from a refusal, and gc removes it', async () => {
    const [w] = await warmed();
    expect([(await w.assay(['list', '--no-such-flag'])).code, cachesOf(w, '.other').length]).toEqual([2, 0]);
    expect([(await w.assay(['list'])).code, cachesOf(w, '.other').length]).toEqual([0, 1]);
    expect([(await w.assay(['gc'])).code, cachesOf(w, '.run').length]).toEqual([0, 0]);
  });

  test('is written again when it is damaged, and done without when it cannot be', async () => {
    const [w, cache] = await warmed();
    const whole = fs.readFileSync(cache);
    for (const damaged of [Buffer.alloc(0), whole.subarray(0, 9000), Buffer.from(whole).fill(255, 9000, 90_000)]) {
      fs.writeFileSync(cache, damaged);
      expect([await verdictOf(w), fs.readFileSync(cache).equals(damaged)]).toEqual(['verified', false]);
    }
    fs.rmSync(cache);
    fs.mkdirSync(cache);
    expect(await verdictOf(w)).toBe('verified');
  });
});
