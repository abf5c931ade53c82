// Joins two connections, so that each lives as long as the other.
import type { Duplex } from 'node:stream';

export function splice(left: Duplex, right: Duplex): void {
  forward(left, right);
  forward(right, left);
}

function forward(from: Duplex, to: Duplex): void {
  if (from.destroyed) to.destroy();
  from.on('error', () => to.destroy());
  // An end in good order has been passed on by the pipe, and what is still being written must arrive.
  from.on('close', () => {
    if (!from.readableEnded) to.destroy();
  });
  from.pipe(to);
}
