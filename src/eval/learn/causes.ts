// Why a run failed or was costly, from its ledger alone; and what recurs across runs.

import type { RecordWithEvents } from '../../record/runs.ts';
import { isVerifyOnly } from '../../schema/run-kind.ts';
import { headAndTail, oneLine, shorten } from '../../util/text.ts';
import { callsOf } from '../trace.ts';
import { BEHAVIOUR_DETECTORS } from './detectors/behaviour.ts';
import { CHECK_DETECTORS } from './detectors/checks.ts';
import type { Area } from './detectors/detector.ts';
import { ENDING_DETECTORS } from './detectors/endings.ts';
import { OBSTACLE_DETECTORS } from './detectors/obstacles.ts';
import type { Remedy } from './remedy.ts';

export interface Cause {
  area: Area;
  name: string;
  subject?: string;
  words: string;
  /** It can explain the verdict. Any other only cost turns. */
  isDecisive: boolean;
  /** Each event's `seq` in the ledger. */
  events: number[];
  remedy?: Remedy;
}

export interface Recurrence extends Pick<Cause, 'area' | 'name' | 'subject' | 'words'> {
  runs: string[];
  decided: number;
}

/** The likeliest root first. */
const DETECTORS = [...OBSTACLE_DETECTORS, ...CHECK_DETECTORS, ...BEHAVIOUR_DETECTORS, ...ENDING_DETECTORS];

export function causesOf(record: RecordWithEvents): Cause[] {
  const calls = callsOf(record);
  const codes = record.state.finished?.result.reasons.map(({ code }) => code) ?? [];
  const causes = DETECTORS.flatMap(({ area, name, explains, find }): Cause[] => {
    const found = find(record, calls);
    if (!found || (isVerifyOnly(record.state.kind) && area !== 'verification')) return [];
    const events = [...new Set(found.events.map(({ seq }) => seq))].sort((a, b) => a - b);
    return [{ area, name, ...found, events, isDecisive: explains.some((code) => codes.includes(code)) }];
  });
  // The last detector only says that nothing else was found.
  const isExplained = causes.filter(({ isDecisive }) => isDecisive).length > 1;
  return causes
    .filter(({ name }) => !isExplained || name !== 'no-answer')
    .sort((a, b) => Number(b.isDecisive) - Number(a.isDecisive));
}

/** The commonest first. */
export function recurrences(runs: { run: string; causes: Cause[] }[]): Recurrence[] {
  const groups = new Map<string, Recurrence>();
  for (const { run, causes } of runs)
    for (const { area, name, subject, words, isDecisive } of causes) {
      const group = groups.get(`${name} ${subject}`) ?? { area, name, subject, words, runs: [], decided: 0 };
      groups.set(`${name} ${subject}`, group);
      group.runs.push(run);
      if (isDecisive) group.decided++;
    }
  return [...groups.values()].sort((a, b) => b.runs.length - a.runs.length || b.decided - a.decided);
}

/** For a model to read. It holds nothing that the agent was not shown, so no held-out test or output. */
export function traceDigestOf(record: RecordWithEvents, chars: number): string {
  const { started, judgement, halted, summary } = record.state;
  const brief = (text: string): string => shorten(oneLine(text), 240);
  const calls = callsOf(record).map(
    (call) => `#${call.seq} ${call.name} ${brief(JSON.stringify(call.arguments))} -> ${call.end}: ${brief(call.text)}`,
  );
  const ending = [...(halted?.reasons ?? []), ...(judgement?.mendable ?? [])].map(({ message }) => brief(message));
  return [
    `Goal: ${brief(started.contract.goal)}`,
    headAndTail(calls.join('\n') || 'It made no call.', chars),
    `Its last words: ${brief(summary)}`,
    `End: ${record.state.finished?.result.verdict}. ${ending.join(' ')}`,
    ...causesOf(record).map(({ area, words }) => `Seen (${area}): ${brief(words)}`),
  ].join('\n');
}
