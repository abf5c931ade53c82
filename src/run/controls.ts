// How a run is reached from outside: the commands that it takes, and its waits for them.
import { tooLong } from '../context/window.ts';
import type { Grant } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import type { Command } from '../core/ports.ts';
import type { Reason } from '../core/result.ts';
import { LONGEST_PAUSE_MS, outOfPatience } from '../policy/budget.ts';
import type { Journal } from './journal.ts';

export class Controls {
  private readonly stopper = new AbortController();
  readonly signal: AbortSignal = this.stopper.signal;
  private readonly journal: Journal;
  private readonly model?: Model;
  private wake = (): void => {};
  private grant?: Grant;

  constructor(journal: Journal, model?: Model) {
    this.journal = journal;
    this.model = model;
  }

  stop(reason?: Reason): void {
    this.stopper.abort(reason);
    this.wake();
  }

  /** Until the next command. */
  wait(): Promise<void> {
    const timer = setTimeout(() => this.stop(outOfPatience), LONGEST_PAUSE_MS);
    return new Promise<void>((resolve) => (this.wake = resolve)).finally(() => clearTimeout(timer));
  }

  readonly answer = async (): Promise<Grant> => {
    this.grant = undefined;
    while (!this.grant && !this.signal.aborted) await this.wait();
    return this.grant ?? 'no';
  };

  readonly send = (command: Command): string | undefined => {
    const { state, log } = this.journal;
    if (this.signal.aborted || state.halted) return 'It is already ending.';
    if (command.command === 'message') {
      const refusal = this.model ? tooLong(state, this.model, command.text) : 'It has no model to tell.';
      if (refusal) return refusal;
    }
    if (command.command === 'cancel') this.stop({ code: 'interrupted', message: command.why });
    else if (command.command !== 'answer') log({ type: 'steered', ...command });
    else if (state.grants.question) this.grant = command.grant;
    else return 'It has asked nothing.';
    this.wake();
    return undefined;
  };
}
