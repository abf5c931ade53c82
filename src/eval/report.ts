// An evaluation's report: made from its trials, and read back from disk.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { inputTokens, type Usage } from '../schema/messages.ts';
import { attempt, messageOf, SetupError } from '../util/errors.ts';
import { decodeLeniently } from '../util/text.ts';
import {
  type CostPerSolved,
  type Estimate,
  type EvalTask,
  type Harness,
  OUTCOMES,
  type OutcomeCounts,
  type Report,
  TRACE_COUNTS,
  type TraceCounts,
  type Trial,
  tokensIn,
} from './schema.ts';
import { mean, passAllK, passAtK, sum, wilson } from './statistics.ts';
import { isTrialStore } from './trial-store.ts';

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
    const trials = groups.get(task.name) ?? [];
    return { ...task, ...countOutcomes(trials), perSolved: costPerSolved(trials) };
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
    ...countOutcomes(results),
    passAtK: estimates(rows, about.repeat, passAtK),
    passAllK: estimates(rows, about.repeat, passAllK),
    usage,
    perSolved: costPerSolved(results),
    trace: prompts.length > 0 ? { ...traceOf(results), cacheShare: cacheShareOf(usage) } : null,
    tasks: rows,
    results,
  };
}

function countOutcomes(trials: Trial[]): OutcomeCounts {
  const counted = (holds: (trial: Trial) => boolean | null): number => trials.filter(holds).length;
  return {
    trials: trials.length,
    ...Object.fromEntries(OUTCOMES.map((wanted) => [wanted, counted(({ outcome }) => outcome === wanted)])),
    falseSuccesses: counted(({ isFalseSuccess }) => isFalseSuccess),
    checksPassed: counted(({ checksPass }) => checksPass),
  } as OutcomeCounts;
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

function costPerSolved(trials: Trial[]): CostPerSolved {
  const scored = trials.filter(isScored);
  const usage = usageOf(scored);
  const { solved } = countOutcomes(scored);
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

function estimates(rows: OutcomeCounts[], repeat: number, estimator: typeof passAtK): Estimate[] {
  return Array.from({ length: repeat }, (_, index) => index + 1).flatMap((k) => {
    const chances = rows.flatMap(({ solved, trials, unscored }) =>
      trials - unscored >= k ? estimator(solved, trials - unscored, k) : [],
    );
    const rate = mean(chances);
    const tasks = chances.length;
    return tasks > 0 ? { k, rate, ...wilson(rate, tasks), tasks } : [];
  });
}

const anyObject = v.looseObject({});
const objects = v.array(anyObject);
/** The fields that its readers depend on. */
const StoredReport = v.object({
  harness: v.object({ model: v.string(), settings: anyObject, prompts: anyObject, tools: v.array(v.string()) }),
  usage: anyObject,
  perSolved: anyObject,
  passAtK: objects,
  passAllK: objects,
  tasks: v.array(v.object({ name: v.string(), perSolved: anyObject })),
  results: v.array(v.object({ task: v.string(), usage: anyObject, reasons: objects })),
});

export const isReport = (path: string): boolean => isTrialStore(path) || (path.endsWith('.json') && existsSync(path));

/** `path` is an evaluation's folder, or a file with its JSON. */
export async function readReport(path: string): Promise<Report> {
  const file = isTrialStore(path) ? join(path, 'report.json') : path;
  let text: string;
  try {
    text = await decodeLeniently(readFileSync(file));
  } catch (error) {
    throw new SetupError(`Cannot read the report ${file}: ${messageOf(error)}. An evaluation writes it when it ends.`);
  }
  const report = attempt(() => JSON.parse(text));
  if (typeof report?.version === 'number' && report.version > 1)
    throw new SetupError(`${file} was written by a newer assay. Upgrade to read it.`);
  if (!v.is(StoredReport, report as unknown))
    throw new SetupError(
      `${file} is not a report. Name an evaluation's folder, or what \`assay eval --json\` printed.`,
    );
  // It may have been moved.
  const folder = [path, join(path, '..')].find(isTrialStore) ?? report.folder;
  return { ...report, folder };
}
