// What the model that proposes settings is shown. It is only ever given trials of the search's own tasks.

import type { RecordWithEvents } from '../../record/runs.ts';
import { MEASURES } from '../compare.ts';
import { traceDigestOf } from '../learn/causes.ts';
import { byTask, isScored } from '../report.ts';
import { type Trial, tokensIn } from '../schema.ts';
import type { Aim, Round } from './search.ts';

const MAX_TRACES = 6;
const TRACE_CHARS = 2000;

export function proposerPrompt(
  aim: Aim,
  best: Trial[],
  tried: Round[],
  read: (run: string) => RecordWithEvents | undefined,
): string {
  const worst = (trials: Trial[]): Trial =>
    trials.toSorted((a, b) => MEASURES.solved(a) - MEASURES.solved(b) || tokensIn(b) - tokensIn(a))[0] as Trial;
  const samples = [...byTask(best.filter(isScored)).values()]
    .map(worst)
    .filter((trial) => aim !== 'solved' || !MEASURES.solved(trial));
  // Each round is shown other tasks.
  const start = (tried.length * MAX_TRACES) % (samples.length || 1);
  const traces = [...samples.slice(start), ...samples.slice(0, start)]
    .slice(0, MAX_TRACES)
    .flatMap(({ run = '', outcome }) => {
      const record = read(run);
      return record ? { record, outcome } : [];
    });
  const { system, tools = [] } = traces[0]?.record.state.started.prefix ?? {};
  return [
    `The aim: ${aim === 'solved' ? 'solve more tasks' : `lower the ${aim}, and solve as many tasks`}.`,
    `The system prompt: ${JSON.stringify(system)}`,
    `The tools: ${JSON.stringify(tools.map(({ name, description }) => [name, description]))}`,
    ...tried.map(({ candidate, refusal, aim: figures }) =>
      figures
        ? `Tried ${JSON.stringify(candidate)}: ${aim} went from ${figures.before.toPrecision(3)} to ${figures.after.toPrecision(3)}.`
        : `A proposal was refused: ${refusal}`,
    ),
    ...traces.map(
      ({ record, outcome }) =>
        `<trace>\n${traceDigestOf(record, TRACE_CHARS)}\nScored by all checks: ${outcome}.\n</trace>`,
    ),
  ].join('\n\n');
}
