// Cancellation, and limits on what runs at once.

/** Also if it has been aborted already, when a listener would never fire. Returns a function that stops listening. */
export function whenAborted(signal: AbortSignal, listener: () => unknown): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener);
  return () => signal.removeEventListener('abort', listener);
}

/** Somebody else's function may ignore the signal, and a run must still end. */
export function abortable<T>(signal: AbortSignal, work: () => T | Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new Error('It was cut off when the run was stopped; its effect is unknown.'));
    const stopListening = whenAborted(signal, abort);
    Promise.resolve().then(work).then(resolve, reject).finally(stopListening);
  });
}

/** Returns a function that runs jobs in the order given, at most `concurrency` at a time. */
export function limiter(concurrency: number): <T>(job: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let free = concurrency;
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
