// Two harnesses on the same tasks, pair by pair.

import { byTask, isScored } from './report.ts';
import {
  type Comparison,
  type Difference,
  type Harness,
  type Report,
  SIGNIFICANT,
  type Trial,
  tokensIn,
} from './schema.ts';
import { mean, signFlipP } from './statistics.ts';

export const MEASURES = {
  solved: ({ outcome }: Trial): number => Number(outcome === 'solved'),
  tokens: tokensIn,
  cost: ({ usage }: Trial): number => usage.costUsd ?? 0,
};

/** Of each task's mean, over the tasks that both scored. */
export function differenceOf(before: Trial[], after: Trial[], measure: (trial: Trial) => number): Difference {
  const [old, now] = [byTask(before.filter(isScored)), byTask(after.filter(isScored))];
  const pairs = [...old].flatMap(([name, trials]) => {
    const others = now.get(name);
    return others ? { name, before: mean(trials.map(measure)), after: mean(others.map(measure)) } : [];
  });
  return {
    before: mean(pairs.map((pair) => pair.before)),
    after: mean(pairs.map((pair) => pair.after)),
    higher: pairs.flatMap((pair) => (pair.after > pair.before ? pair.name : [])),
    lower: pairs.flatMap((pair) => (pair.after < pair.before ? pair.name : [])),
    p: signFlipP(pairs.map((pair) => pair.after - pair.before)),
  };
}

/** Failing work is longer, and so likelier to meet a provider's failure. A gain must not come from leaving that out. */
export const unexcused = (trials: Trial[]): Trial[] =>
  trials.map((trial) => (isScored(trial) ? trial : { ...trial, outcome: 'unsolved' }));

export function compare(before: Report, after: Report): Comparison {
  const scoredIn = ({ tasks }: Report): Map<string, string> =>
    new Map(tasks.flatMap(({ name, digest, trials, unscored }) => (trials > unscored ? [[name, digest]] : [])));
  const [old, now] = [scoredIn(before), scoredIn(after)];
  const isPaired = (name: string): boolean => old.has(name) && old.get(name) === now.get(name);
  const names = [...new Set([...before.tasks, ...after.tasks].map(({ name }) => name))];
  const shared = before.results.filter(({ task }) => isPaired(task));
  const solved = differenceOf(shared, after.results, MEASURES.solved);
  const isAhead = (behind: Trial[], ahead: Trial[]): boolean => {
    const { before, after, p } = differenceOf(behind, unexcused(ahead), MEASURES.solved);
    return after > before && p < SIGNIFICANT;
  };
  return {
    paired: names.filter(isPaired).length,
    unpaired: names.filter((name) => !isPaired(name)),
    solved,
    tokens: differenceOf(shared, after.results, MEASURES.tokens),
    word: isAhead(shared, after.results) ? 'better' : isAhead(after.results, shared) ? 'worse' : 'within noise',
    changes: changesBetween(before.harness, after.harness),
  };
}

function changesBetween(before: Harness, after: Harness): Comparison['changes'] {
  const flat = ({ settings, model: _, prompts, ...rest }: Harness): Record<string, unknown> => ({
    ...rest,
    prompts: [prompts.system, prompts.tools]
      .map((hashes) =>
        hashes
          .toSorted()
          .map((hash) => hash.slice(0, 12))
          .join(' '),
      )
      .join('; '),
    ...settings,
  });
  const [old, now] = [flat(before), flat(after)];
  return Object.keys({ ...old, ...now })
    .filter((setting) => JSON.stringify(old[setting]) !== JSON.stringify(now[setting]))
    .map((setting) => ({ setting, before: old[setting] ?? null, after: now[setting] ?? null }));
}
