// Loaded into each Node process of a linter. Node writes to a pipe in the background, so one that calls `process.exit`
// would lose a part of its findings, and another part at each run.

interface WithHandle {
  _handle?: { setBlocking?(isBlocking: boolean): void };
}

for (const stream of [process.stdout, process.stderr]) (stream as WithHandle)._handle?.setBlocking?.(true);
