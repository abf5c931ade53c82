// What every export starts from, and what it gives.

import type { RecordWithEvents } from '../../record/runs.ts';
import type { Usage } from '../../schema/messages.ts';

/** The whole run's. Where any request had no price, the rest are no total, and the cost is unknown. */
export function totalUsage({ state, events }: RecordWithEvents): Usage {
  const isPriced = events.every((event) => !('usage' in event) || event.usage?.costUsd !== null);
  return { ...state.usage, costUsd: isPriced ? state.usage.costUsd : null };
}

export interface Exported {
  run: string;
  content: Iterable<string> | AsyncIterable<Buffer>;
  /** What the person should know before they hand it on. */
  remark: string;
  /** For what is not fit for a terminal. */
  defaultFile?: string;
}
