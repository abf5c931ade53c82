import type { Fault } from '../core/model.ts';
import { count, formatSeconds } from '../core/text.ts';

/** Seconds to wait before each further try in a row. A kind that is not here is final. */
const WAITS: Partial<Record<Fault['kind'], number[]>> = {
  busy: [1, 4, 10, 25, 45], // with any jitter, these outlast a limit for the minute
  dropped: [0.25, 0.5, 1, 2, 4],
  malformed: [0, 0, 0],
  overflow: [0, 0, 0],
  adjusted: [0, 0, 0, 0, 0, 0, 0, 0],
};
const LONGEST_WAIT = 300;

/** `earlier` lists the faults in a row before this one. Each kind has its own allowance. */
export function afterFault(fault: Fault, earlier: Fault['kind'][]): { wait: number } | { giveUp: string } {
  const waits = WAITS[fault.kind];
  const wait = waits?.[earlier.filter((kind) => kind === fault.kind).length];
  if (wait === undefined)
    return {
      giveUp: waits
        ? `${fault.message} Gave up after ${count(earlier.length + 1, 'request')} in a row.`
        : fault.message,
    };
  const asked = fault.retryAfterSeconds;
  // Jitter keeps runs that were refused together from coming back together.
  if (asked === undefined) return { wait: Number((wait * (1 - Math.random() / 4)).toFixed(2)) };
  return asked <= LONGEST_WAIT
    ? { wait: asked }
    : { giveUp: `${fault.message} It asks for a wait of ${formatSeconds(asked)}, so try again then.` };
}
