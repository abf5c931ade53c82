// A fix for an endless loop comes with a test that never ends on the starting code. Its run is not given a whole timeout.

import type { ExecResult, Sandbox } from '../sandbox/sandbox.ts';
import type { CheckRun } from '../schema/evidence.ts';

/** Seconds, which are known only once the runs that they go by have ended. */
export type Patience = Promise<number>;

/** For the final tests on the starting code. They go by the slower side, so that code which was only slow has time to pass. */
export function secondsForProof(name: string, runs: CheckRun[]): number {
  const usual = runs.filter((run) => run.name === name && (run.role === 'final' || run.role === 'baseline'));
  return usual.length === 0 ? Infinity : Math.ceil(Math.max(...usual.map(({ seconds }) => seconds)) * 10 + 30);
}

/** The command times out when its `patience` is spent, if that is sooner. The `timeout` that is given back is the one that held. */
export async function execWithin(
  sandbox: Sandbox,
  command: string,
  { timeout, signal, patience }: { timeout: number; signal: AbortSignal; patience?: Patience },
): Promise<ExecResult & { timeout: number }> {
  const started = performance.now();
  const overdue = new AbortController();
  const running = sandbox.exec(command, { timeout, signal: AbortSignal.any([signal, overdue.signal]) });
  const seconds = await Promise.race([running.then(() => timeout), patience ?? timeout]);
  if (seconds >= timeout) return { ...(await running), timeout };

  const timer = setTimeout(() => overdue.abort(), Math.max(0, started + seconds * 1000 - performance.now()));
  const result = await running.finally(() => clearTimeout(timer));
  const isOverdue = result.ending.how === 'cancelled' && !signal.aborted;
  return { ...result, ending: isOverdue ? { how: 'timeout' } : result.ending, timeout: seconds };
}
