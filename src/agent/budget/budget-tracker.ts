// What a run may still spend, given its children and the runs above it.

import type { Budget } from '../../schema/contract.ts';
import type { Reason } from '../../schema/result.ts';

export interface BudgetTracker {
  /** The purses of the children that are going, by id. */
  going: Map<string, Pick<BudgetTracker, 'used'> & Partial<Pick<BudgetTracker, 'reserved'>>>;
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
