import type { Duplex } from 'node:stream';

/** Joins two connections, so that each lives as long as the other. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as [Duplex, Duplex][]) {
    if (from.destroyed) to.destroy();
    // An end in good order has been passed on by the pipe, and what is still being written must arrive.
    from
      .on('error', () => to.destroy())
      .on('close', () => from.readableEnded || to.destroy())
      .pipe(to);
  }
}
