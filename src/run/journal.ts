// The only way that a run's state changes: an event is written, then folded in, then shown.
import type { EventBody, EventOf, RunEvent, Started } from '../core/events.ts';
import type { Ledger, Streamed } from '../core/ports.ts';
import { absorb, initialState, type State } from '../core/state.ts';

export class Journal {
  readonly state: State;
  readonly ledger: Ledger;
  private unread: (RunEvent | Streamed)[] = [];
  private wake?: () => void;
  private ended = false;

  constructor(ledger: Ledger, started: Started) {
    const first = ledger.append(started) as EventOf<'started'>;
    this.ledger = ledger;
    this.state = initialState(first);
    this.unread.push(first);
  }

  readonly log = (body: EventBody): void => {
    const event = this.ledger.append(body);
    absorb(this.state, event);
    this.show(event);
  };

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
