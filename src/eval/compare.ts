// Compares two harnesses on the same tasks, pair by pair.

import { byTask, isScored } from './report.ts';
import {
  type Difference,
  type Harness,
  type Report,
  type ReportComparison,
  SIGNIFICANCE_LEVEL,
  type Trial,
  tokensIn,
} from './schema.ts';
import { mean, signFlipP } from './statistics.ts';

export const MEASURES = {
  solved: ({ outcome }: Trial): number => (outcome === 'solved' ? 1 : 0),
  tokens: tokensIn,
  cost: ({ usage }: Trial): number => usage.costUsd ?? 0,
};

/** Of each task's mean, over the tasks that both scored. */
export function differenceOf(before: Trial[], after: Trial[], measure: (trial: Trial) => number): Difference {
  const old = byTask(before.filter(isScored));
  const now = byTask(after.filter(isScored));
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
export const unscoredAsFailed = (trials: Trial[]): Trial[] =>
  trials.map((trial) => (isScored(trial) ? trial : { ...trial, outcome: 'unsolved' }));

export function compareReports(before: Report, after: Report): ReportComparison {
  const scoredIn = ({ tasks }: Report): Map<string, string> =>
    new Map(tasks.flatMap(({ name, digest, trials, unscored }) => (trials > unscored ? [[name, digest]] : [])));
  const old = scoredIn(before);
  const now = scoredIn(after);
  const isPaired = (name: string): boolean => old.has(name) && old.get(name) === now.get(name);
  const names = [...new Set([...before.tasks, ...after.tasks].map(({ name }) => name))];
  const shared = before.results.filter(({ task }) => isPaired(task));
  const solved = differenceOf(shared, after.results, MEASURES.solved);
  const isAhead = (behind: Trial[], ahead: Trial[]): boolean => {
    const { before, after, p } = differenceOf(behind, unscoredAsFailed(ahead), MEASURES.solved);
    return after > before && p < SIGNIFICANCE_LEVEL;
  };
  let word: ReportComparison['word'] = 'within noise';
  if (isAhead(shared, after.results)) word = 'better';
  else if (isAhead(after.results, shared)) word = 'worse';
  return {
    paired: names.filter(isPaired).length,
    unpaired: names.filter((name) => !isPaired(name)),
    solved,
    tokens: differenceOf(shared, after.results, MEASURES.tokens),
    word,
    changes: changesBetween(before.harness, after.harness),
  };
}

function changesBetween(before: Harness, after: Harness): ReportComparison['changes'] {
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
  const old = flat(before);
  const now = flat(after);
  return Object.keys({ ...old, ...now })
    .filter((setting) => JSON.stringify(old[setting]) !== JSON.stringify(now[setting]))
    .map((setting) => ({ setting, before: old[setting] ?? null, after: now[setting] ?? null }));
}
