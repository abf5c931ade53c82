// A kind of trouble that a ledger can show, with the smallest remedy that would last; and what the signs are written with.

import type { RecordWithEvents } from '../../../record/runs.ts';
import type { RunEvent } from '../../../schema/events.ts';
import type { Reason } from '../../../schema/result.ts';
import { oneLine, shorten } from '../../../util/text.ts';
import { type Act, eventsOf } from '../../trace.ts';
import type { Remedy } from '../remedy.ts';

export type Area = 'context' | 'tools' | 'plan' | 'verification' | 'permissions' | 'model';

export interface Sighting {
  words: string;
  /** With the sign's name, this tells the same cause in another run. */
  subject?: string;
  events: { seq: number }[];
  remedy?: Remedy;
}

export interface Sign {
  area: Area;
  name: string;
  /** The ends that it can bring about. Beside any other, it only cost turns. */
  explains: Reason['code'][];
  find(record: RecordWithEvents, acts: Act[]): Sighting | false | undefined;
}

export const UNFINISHED: Reason['code'][] = ['no-change', 'stuck', 'budget', 'gave-up'];
export const TESTING = /\b(test|tests|pytest|unittest|vitest|jest|mocha|ctest|check)\b/;

export const quoted = (text: unknown): string => `\`${shorten(oneLine(String(text)), 200).replaceAll('`', "'")}\``;
export const rule = (text: string): Remedy => ({ kind: 'rule', text: shorten(text, 500) });
export const commandOf = (act?: Act): string => (act?.name === 'bash' ? String(act.arguments.command).trim() : '');
export const isChange = ({ name, end }: Act): boolean => (name === 'edit' || name === 'write') && end === 'done';
export const worked = (acts: Act[], like: RegExp): string | undefined =>
  acts
    .flatMap((act) => (act.end === 'done' ? commandOf(act) : []))
    .findLast((command) => like.test(command) && /^.{1,200}$/.test(command));

/** The events that give one of these reasons. */
export const citing = ({ events }: RecordWithEvents, ...codes: Reason['code'][]): RunEvent[] =>
  events.filter(
    (event) => event.type !== 'rung' && 'reasons' in event && event.reasons.some(({ code }) => codes.includes(code)),
  );

export const seen = (events: { seq: number }[], words: string, remedy?: Remedy, least = 1): Sighting | false =>
  events.length >= least && { events, words, remedy };

export const failedChecks = (record: RecordWithEvents): ReturnType<typeof eventsOf<'checked'>> =>
  eventsOf(record, 'checked').filter(({ passed, tree }) => !passed && tree === record.state.finished?.tree);
