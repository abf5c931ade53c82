// The only way that a run's state changes: an event is written, then reduced into the state, then shown.

import type { ErrorSite, EventBody, EventOf, RunEvent, Started } from '../schema/events.ts';
import type { Reason } from '../schema/result.ts';
import { initialState, reduce } from '../state/reduce.ts';
import type { State } from '../state/state.ts';
import { printStack } from '../util/debug.ts';
import { attempt, messageOf, stackOf } from '../util/errors.ts';
import type { Ledger } from './ledger.ts';

/** A piece of a reply that is still arriving. It is shown, and never recorded. */
export interface Streamed {
  type: 'streamed';
  text: string;
  /** A `child` piece is a line on what the child `name` is doing. */
  part: 'text' | 'reasoning' | 'call' | 'child';
  name?: string;
}

export class EventLog {
  readonly state: State;
  readonly ledger: Ledger;
  private unread: (RunEvent | Streamed)[] = [];
  private wake?: () => void;
  private ended = false;

  /** From the start of a new run, or from the state of what the ledger holds already. */
  constructor(ledger: Ledger, from: Started | State) {
    this.ledger = ledger;
    this.state = 'type' in from ? initialState(ledger.append(from) as EventOf<'started'>) : from;
    if ('type' in from) this.unread.push(this.state.started);
  }

  readonly log = (body: EventBody): void => {
    const event = this.ledger.append(body);
    reduce(this.state, event);
    this.show(event);
  };

  /** Keeps the stack of an error that the run goes on from, or ends with. */
  logError(where: ErrorSite, error: unknown): void {
    // The error may be that the ledger cannot be written. The next event then meets that too.
    const event = attempt(() =>
      this.ledger.append({ type: 'errored', where, message: messageOf(error), stack: stackOf(error) }),
    );
    if (event?.type !== 'errored') return;
    // As the ledger has it, with secrets masked.
    printStack(event.stack);
    reduce(this.state, event);
    this.show(event);
  }

  halt(reason: Reason): void {
    this.log({ type: 'halted', verdict: 'stopped', reasons: [reason] });
  }

  show(event: RunEvent | Streamed): void {
    this.unread.push(event);
    this.wake?.();
  }

  end(): void {
    this.ended = true;
    this.wake?.();
  }

  async *events(): AsyncGenerator<RunEvent | Streamed> {
    while (this.unread.length > 0 || !this.ended) {
      if (this.unread.length > 0) yield* this.unread.splice(0);
      else await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}
