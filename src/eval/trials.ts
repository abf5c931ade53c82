// Runs the trials that the store does not have yet, a few at a time.
import { allOrThrow } from '../util/async.ts';
import type { Trial } from './schema.ts';
import type { Score } from './score.ts';
import type { TrialStore } from './trial-store.ts';

/** One task under one harness. `key` covers all that the two are made of. */
export interface TrialJob {
  task: string;
  key: string;
  /** Nothing, if it was interrupted. */
  run(): Promise<Score | undefined>;
}

export interface Scheduling {
  parallel: number;
  mayStart(): boolean;
  onTrial(trial: Trial, done: number, all: number): void;
}

/** Trials `from` to `to` of each. Every task has its first before any has its second, so a part is still a fair sample. */
export async function runTrials(
  jobs: TrialJob[],
  [from, to]: [number, number],
  trialStore: TrialStore,
  { parallel, mayStart, onTrial }: Scheduling,
): Promise<Trial[]> {
  const wanted = Array.from({ length: to - from + 1 }, (_, index) =>
    jobs.map((job) => ({ ...job, nth: from + index })),
  ).flat();
  // What was no fault of the model's is tried again.
  const pending = wanted.filter(({ key, nth }) => (trialStore.find(key, nth)?.outcome ?? 'unscored') === 'unscored');
  let done = wanted.length - pending.length;
  async function worker(): Promise<void> {
    for (let next = pending.shift(); next && mayStart(); next = pending.shift()) {
      const score = await next.run();
      if (!score) continue;
      const trial = { task: next.task, nth: next.nth, ...score };
      trialStore.add(next.key, trial);
      onTrial(trial, ++done, wanted.length);
    }
  }
  const workers = Array.from({ length: Math.min(parallel, pending.length) }, () =>
    worker().catch((error) => {
      pending.length = 0;
      throw error;
    }),
  );
  await allOrThrow(workers);
  return wanted.flatMap(({ key, nth }) => trialStore.find(key, nth) ?? []);
}
