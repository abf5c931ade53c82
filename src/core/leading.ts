// The ports between a parent and its children.
import type { Budget } from './contract.ts';
import type { Ending, Job } from './crew.ts';
import type { EventBody, Stroke, TreeId } from './events.ts';
import type { Merge, RunRecord, Trees } from './ports.ts';
import type { Reason } from './result.ts';
import type { State } from './state.ts';

export interface Purse {
  /** The purses of the children that are going, by id. */
  going: Map<string, Pick<Purse, 'used'> & Partial<Pick<Purse, 'reserved'>>>;
  /** What each model's latest turn cost, in any run of the family. */
  lastCosts: Map<string, number>;
  used(): { turns: number; cost: number };
  left(): Pick<Budget, 'turns' | 'cost'>;
  /** Why no further work may begin. */
  spent(): Reason | undefined;
  turnsSpent(): Reason | undefined;
  /** Why a request of this cost cannot be sent, even once those in flight are back. */
  shortOf(cost: number): Reason | undefined;
  /** The most that a request may cost: beside those in flight, and if those turn out to cost nothing. */
  room(): { now: number; atBest: number };
  /** Sets this much aside until the run's next request is charged. */
  reserve(cost: number): void;
  /** For the requests in flight, its children's included. */
  reserved(): number;
}

export interface Oversight {
  signal: AbortSignal;
  /** The parent's. */
  purse: Purse;
  /** How often this job has ended before. One that stopped is given again after a resume. */
  endings: number;
  onProgress(text: string): void;
}

/** Those who do jobs, on this machine or on others. */
export interface Workers {
  newId(): string;
  /** Begins the job, or carries on with it. Gives its sealed record, inside the parent's, with its trees in the store. */
  perform(job: Job, oversight: Oversight): Promise<RunRecord>;
  read(run: string): RunRecord | undefined;
}

export interface Foreman extends Pick<Workers, 'read'> {
  /** With no `run`, it is a new child. A child's failure is a value. */
  employ(job: Omit<Job, 'run'> & { run?: string }, signal: AbortSignal): Promise<Ending>;
  /** After a kill: ends the children that are never resumed. */
  giveUpOrphans(): void;
}

/** What the plan of a fleet or a best-of is handed. */
export interface Leading extends Foreman {
  state: State;
  log(event: EventBody): void;
  trees: Pick<Trees, 'patch'> & { merge(onto: TreeId, stroke: Stroke): Promise<Merge> };
  purse: Purse;
  signal: AbortSignal;
  /** Until the person's next command. */
  wait(): Promise<void>;
}
