import { createHash } from 'node:crypto';

/** Numbers from 0 to 1, the same for the same seed. */
export function seeded(seed) {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Runs `job` for each number below `total`, two at a time. */
export async function inPairs(total, job) {
  const results = [];
  let next = 0;
  const work = async () => {
    for (let at = next++; at < total; at = next++) results[at] = await job(at);
  };
  await Promise.all([work(), work()]);
  return results;
}
