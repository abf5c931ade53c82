// Makes the trials that a notebook lacks, a few at a time.

import type { Trial } from './schema.ts';
import type { Score } from './score.ts';

/** One task under one harness. `key` covers all that the two are made of. */
export interface Subject {
  task: string;
  key: string;
  /** Nothing, if it was interrupted. */
  perform(): Promise<Score | undefined>;
}

export interface TrialStore {
  find(key: string, nth: number): Trial | undefined;
  add(key: string, trial: Trial): void;
}

export interface Pace {
  parallel: number;
  mayStart(): boolean;
  onTrial(trial: Trial, done: number, all: number): void;
}

/** Trials `from` to `to` of each. Every task has its first before any has its second, so a part is still a fair sample. */
export async function runTrials(
  subjects: Subject[],
  [from, to]: [number, number],
  trialStore: TrialStore,
  { parallel, mayStart, onTrial }: Pace,
): Promise<Trial[]> {
  const wanted = Array.from({ length: to - from + 1 }, (_, at) =>
    subjects.map((subject) => ({ ...subject, nth: from + at })),
  ).flat();
  // What was no fault of the model's is tried again.
  const due = wanted.filter(({ key, nth }) => (trialStore.find(key, nth)?.outcome ?? 'unscored') === 'unscored');
  let done = wanted.length - due.length;
  async function lane(): Promise<void> {
    for (let next = due.shift(); next && mayStart(); next = due.shift()) {
      const score = await next.perform();
      if (!score) continue;
      const trial = { task: next.task, nth: next.nth, ...score };
      trialStore.add(next.key, trial);
      onTrial(trial, ++done, wanted.length);
    }
  }
  const lanes = Array.from({ length: Math.min(parallel, due.length) }, () =>
    lane().catch((error) => {
      due.length = 0;
      throw error;
    }),
  );
  await Promise.allSettled(lanes).then(() => Promise.all(lanes));
  return wanted.flatMap(({ key, nth }) => trialStore.find(key, nth) ?? []);
}
