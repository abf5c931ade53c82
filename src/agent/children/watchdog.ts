// Tells when a child has been silent for longer than whatever it is doing could explain.

import type { Streamed } from '../../record/event-log.ts';
import type { RunEvent } from '../../schema/events.ts';
import type { State } from '../../state/state.ts';

const DEFAULT_SILENCE = 600;
const LONGEST_MS = 2 ** 31 - 1;

export function watchdog(
  state: State,
  onSilence: (seconds: number) => void,
): { onEvent(event: RunEvent | Streamed): void; stop(): void } {
  const { silence = DEFAULT_SILENCE } = state.started.contract;
  let timer: NodeJS.Timeout | undefined;
  return {
    onEvent(event) {
      clearTimeout(timer);
      // A call and a check have time limits of their own, and a grandchild has its own watchdog.
      if (state.runningCall || state.claimed || state.isPaused) return;
      const wait = event.type === 'fault' ? (event.retryInSeconds ?? 0) : 0;
      timer = setTimeout(onSilence, Math.min(LONGEST_MS, (silence + wait) * 1000), silence);
    },
    stop: () => clearTimeout(timer),
  };
}
