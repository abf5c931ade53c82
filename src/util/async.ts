// Cancellation, and limits on what runs at once.

/** Also if it has been aborted already, which a listener would never hear. Gives what stops listening. */
export function whenAborted(signal: AbortSignal, act: () => unknown): () => void {
  if (signal.aborted) act();
  else signal.addEventListener('abort', act);
  return () => signal.removeEventListener('abort', act);
}

/** Somebody else's function may not heed the signal, and a run must still end. */
export function abortable<T>(signal: AbortSignal, act: () => T | Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new Error('It was cut off when the run was stopped; its effect is unknown.'));
    const unhook = whenAborted(signal, abort);
    Promise.resolve().then(act).then(resolve, reject).finally(unhook);
  });
}

/** Gives what runs jobs in the order given, at most `width` at a time. */
export function limiter(width: number): <T>(job: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let free = width;
  return async (job) => {
    if (--free < 0) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await job();
    } finally {
      free++;
      waiting.shift()?.();
    }
  };
}

/** Like Promise.all, but a failure waits for the rest, so that nothing is still writing when its folder is removed. */
export const allOrThrow = <T extends readonly unknown[] | []>(
  promises: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> =>
  Promise.allSettled(promises).then(() => Promise.all(promises));
