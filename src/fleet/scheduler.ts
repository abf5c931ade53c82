// Keeps as many children running as are due, for a fleet or a best-of.

import type { Coordinator } from './coordinator.ts';

export interface Work {
  key: string;
  act(): Promise<unknown>;
}

/** Begins whatever is due each time that something ends, until nothing is. A fault ends the rest before it is thrown. */
export async function keepBusy(
  coordinator: Coordinator,
  due: (busy: Set<string>, signal: AbortSignal) => Work[],
): Promise<void> {
  const { state, wait } = coordinator;
  const broken = new AbortController();
  const signal = AbortSignal.any([coordinator.signal, broken.signal]);
  const busy = new Set<string>();
  let wake = (): void => {};
  for (;;) {
    for (const { key, act } of signal.aborted || state.isPaused ? [] : due(busy, signal)) {
      busy.add(key);
      act()
        .catch((error) => broken.abort(error))
        .finally(() => {
          busy.delete(key);
          wake();
        });
    }
    if (busy.size === 0 && (signal.aborted || !state.isPaused)) return broken.signal.throwIfAborted();
    await Promise.race([new Promise<void>((resolve) => (wake = resolve)), ...(state.isPaused ? [wait()] : [])]);
  }
}
