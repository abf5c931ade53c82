// Loop detection. A repeat counts only if the call, its result and the files are all the same.

import type { EventOf } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import type { ToolResult } from '../schema/messages.ts';

export interface CallRecord {
  tool: string;
  /** The call and its result. */
  signature: string;
  kind: 'change' | 'wait' | 'other';
  /** The files after it. They are looked at only after a repeat. */
  tree?: TreeId;
}

export const REMEMBERED_CALLS = 48;
/** To fetch again what was evicted is no loop, but the shortest rounds must still be seen. */
export const CALLS_KEPT_PAST_EVICTION = 8;
const LONGEST_ROUND = 6;
const ROUNDS = { loop: 4, waiting: 20 };

/** These differ between two runs of a command that did the same. */
const TIMINGS = /\b\d[\d.]{0,20} ?(ms|s|secs?|seconds)\b|duration_ms:? [\d.]+/g;

/** These change the time, or a file that may lie outside the tree. */
const WAITING = /\b(sleep|wait)\b|>>/;

export function recordOfCall(call: EventOf<'call'>, { text, isError, image }: ToolResult): CallRecord {
  const { name, arguments: args, effects } = call;
  const signature = JSON.stringify([name, Object.entries(args).sort(), image?.blob]) + text.replace(TIMINGS, '');
  if (effects.writes !== undefined && !isError) return { tool: name, signature, kind: 'change' };
  return { tool: name, signature, kind: WAITING.test(effects.runs ?? '') ? 'wait' : 'other' };
}

export const endsInRepeat = (calls: CallRecord[]): boolean =>
  calls.findIndex(({ signature }) => signature === calls.at(-1)?.signature) < calls.length - 1;

/** What shows that the agent is going nowhere, if anything does. */
export function describeLoop(calls: CallRecord[]): string | undefined {
  const last = calls.at(-1);
  if (!last?.tree) return undefined;
  const returns = calls.filter(({ signature, tree }) => signature === last.signature && tree === last.tree).length;
  const hasMoved = calls.some(({ tree }) => tree && tree !== last.tree);
  if (last.kind === 'change' && hasMoved && returns >= ROUNDS.loop - 1)
    return `Edits went back and forth: the same ${last.tool} led to the same files ${ROUNDS.loop} times.`;

  for (let length = 1; length <= LONGEST_ROUND; length++) {
    const round = calls.slice(-length);
    const isWaiting = round.some(({ kind }) => kind === 'wait');
    const rounds = isWaiting ? Math.min(ROUNDS.waiting, Math.floor(REMEMBERED_CALLS / length)) : ROUNDS.loop;
    const run = calls.slice(-length * rounds);
    const recurs = ({ signature, tree }: CallRecord, at: number): boolean =>
      signature === round[at % length]?.signature && (at < length || tree === round[at % length]?.tree);
    if (run.length === length * rounds && run.every(recurs)) {
      const calls = length === 1 ? `${last.tool} call` : `round of ${length} calls`;
      return `The same ${calls} gave the same result ${rounds} times in a row, and left the same files.`;
    }
  }
  return undefined;
}
