// What passes through a queue of jobs. Whoever runs its server can read this, so it holds no content.

export interface Ticket {
  fleet: string;
  /** The commit on the remote that holds the job. */
  commit: string;
  /** For a worker that names no remote. Left out if it has a credential. */
  remote?: string;
  /** Decrypts the job, whose contract can hold credentials. It never reaches the remote, nor the job the queue. */
  key?: string;
}

export interface Spent {
  turns: number;
  cost: number;
}

export const sumOf = (...parts: Spent[]): Spent =>
  parts.reduce((sum, { turns, cost }) => ({ turns: sum.turns + turns, cost: sum.cost + cost }), { turns: 0, cost: 0 });

export interface Heartbeat {
  turn: number;
  /** By this try and all before it. The server hands the last heartbeat to the next try. */
  spent?: Spent;
  /** The work is done, and the remote will not take it. */
  isHeldUp?: boolean;
}

export interface JobContext {
  signal: AbortSignal;
  /** After a cancel: whether the fleet still waits for the record. */
  isAwaited(): boolean;
  heartbeat: Heartbeat;
  /** What earlier tries spent, whose workers died or were stopped. */
  lost: Spent;
  /** What this try has spent so far. The job sets it. */
  meter(): Spent;
  /** Sends the heartbeat now. */
  beat(): void;
}

/** The server or the remote cannot be reached. A job that was sent may well be going on. */
export class Unreachable extends Error {}

/** No worker handed in an answer. */
export class Abandoned extends Error {
  readonly lost: Spent;

  constructor(message: string, lost: Spent) {
    super(message);
    this.lost = lost;
  }
}
