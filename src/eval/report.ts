// From trials to a report.

import { inputTokens, type Usage } from '../schema/messages.ts';
import {
  type Estimate,
  type EvalTask,
  type Expense,
  type Harness,
  OUTCOMES,
  type Report,
  type Tally,
  TRACE_COUNTS,
  type TraceCounts,
  type Trial,
  tokensIn,
} from './schema.ts';
import { mean, passAllK, passAtK, sum, wilson } from './statistics.ts';

export const isScored = ({ outcome }: Trial): boolean => outcome !== 'unscored';

export function byTask(trials: Trial[]): Map<string, Trial[]> {
  const groups = new Map<string, Trial[]>();
  for (const trial of trials) groups.set(trial.task, [...(groups.get(trial.task) ?? []), trial]);
  return groups;
}

export function reportOf(
  about: Pick<Report, 'suite' | 'folder' | 'repeat'> & { harness: Omit<Harness, 'prompts' | 'tools'> },
  tasks: EvalTask[],
  results: Trial[],
): Report {
  const groups = byTask(results);
  const rows = tasks.map((task) => {
    const own = groups.get(task.name) ?? [];
    return { ...task, ...tallyOf(own), perSolved: expenseOf(own) };
  });
  const prompts = results.flatMap(({ prompt }) => prompt ?? []);
  const distinct = (values: string[]): string[] => [...new Set(values)];
  const usage = usageOf(results);
  return {
    version: 1,
    ...about,
    isComplete: results.length === tasks.length * about.repeat,
    harness: {
      ...about.harness,
      prompts: {
        system: distinct(prompts.map(({ system }) => system)),
        tools: distinct(prompts.map(({ tools }) => tools)),
      },
      tools: distinct(prompts.flatMap(({ toolNames }) => toolNames)),
    },
    ...tallyOf(results),
    passAtK: estimates(rows, about.repeat, passAtK),
    passAllK: estimates(rows, about.repeat, passAllK),
    usage,
    perSolved: expenseOf(results),
    trace: prompts.length > 0 ? { ...traceOf(results), cacheShare: cacheShareOf(usage) } : null,
    tasks: rows,
    results,
  };
}

function tallyOf(trials: Trial[]): Tally {
  const counted = (holds: (trial: Trial) => boolean | null): number => trials.filter(holds).length;
  return {
    trials: trials.length,
    ...Object.fromEntries(OUTCOMES.map((wanted) => [wanted, counted(({ outcome }) => outcome === wanted)])),
    falseSuccesses: counted(({ isFalseSuccess }) => isFalseSuccess),
    checksPassed: counted(({ checksPass }) => checksPass),
  } as Tally;
}

function usageOf(trials: Trial[]): Usage {
  const total = (part: Exclude<keyof Usage, 'estimated'>): number => sum(trials.map(({ usage }) => usage[part] ?? 0));
  const isPriced = trials.length > 0 && trials.every((trial) => trial.usage.costUsd !== null || tokensIn(trial) === 0);
  return {
    input: total('input'),
    cacheRead: total('cacheRead'),
    cacheWrite: total('cacheWrite'),
    output: total('output'),
    costUsd: isPriced && trials.some(tokensIn) ? Number(total('costUsd').toFixed(9)) : null,
    estimated: trials.some(({ usage }) => usage.estimated) || undefined,
  };
}

const cacheShareOf = (usage: Usage): number | null =>
  usage.estimated || inputTokens(usage) === 0 ? null : usage.cacheRead / inputTokens(usage);

function expenseOf(trials: Trial[]): Expense {
  const scored = trials.filter(isScored);
  const [usage, { solved }] = [usageOf(scored), tallyOf(scored)];
  const share = (total: number | null): number | null => (total === null || solved === 0 ? null : total / solved);
  return {
    tokens: share(tokensIn({ usage })),
    costUsd: share(usage.costUsd),
    seconds: share(sum(scored.map(({ seconds }) => seconds))),
  };
}

const traceOf = (trials: Trial[]): TraceCounts =>
  Object.fromEntries(
    Object.keys(TRACE_COUNTS).map((name) => [name, sum(trials.map(({ trace }) => trace?.[name as 'calls'] ?? 0))]),
  ) as TraceCounts;

function estimates(rows: Tally[], repeat: number, estimator: typeof passAtK): Estimate[] {
  return Array.from({ length: repeat }, (_, at) => at + 1).flatMap((k) => {
    const chances = rows.flatMap(({ solved, trials, unscored }) =>
      trials - unscored >= k ? estimator(solved, trials - unscored, k) : [],
    );
    const [rate, tasks] = [mean(chances), chances.length];
    return tasks > 0 ? { k, rate, ...wilson(rate, tasks), tasks } : [];
  });
}
