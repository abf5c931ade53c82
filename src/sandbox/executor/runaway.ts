// Notices when a sandbox's processes swarm, or take the machine's memory. It needs a /proc that shows only those.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { LIMITS } from '../../schema/limits.ts';
import { attempt } from '../../util/errors.ts';
import { formatBytes, KB } from '../../util/units.ts';

const POLL_MS = 250;

export function watchForRunaway(maxBytes: number, onRunaway: (excess: string) => void): void {
  // Commands inherit this, so if the kernel runs out first it ends them, and not assay or the person's programs.
  attempt(() => writeFileSync('/proc/self/oom_score_adj', '1000'));
  setInterval(() => {
    const pids = readdirSync('/proc').filter(Number);
    if (pids.length > LIMITS.processes) return onRunaway(`${LIMITS.processes} processes`);
    // The first sum is quick, but counts the pages that forked workers share once for each of them.
    if (sum(pids, 'status', 'Rss') > maxBytes && sum(pids, 'smaps_rollup', 'Pss_') > maxBytes)
      onRunaway(`${formatBytes(maxBytes)} of memory`);
  }, POLL_MS);
}

/** Mapped files are left out, as the kernel can drop those pages. */
function sum(pids: string[], file: string, prefix: string): number {
  const field = new RegExp(`^${prefix}(?:Anon|Shmem):\\s*(\\d+)`, 'gm');
  return pids
    .flatMap((pid) => [...(attempt(() => readFileSync(`/proc/${pid}/${file}`, 'latin1')) ?? '').matchAll(field)])
    .reduce((bytes, [, kilobytes]) => bytes + Number(kilobytes) * KB, 0);
}
