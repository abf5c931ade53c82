// A run's budget, with all that its children are spending, inside the budgets of those above it.

import type { Budget } from '../../schema/contract.ts';
import type { Reason } from '../../schema/result.ts';
import { isGroup } from '../../schema/run-kind.ts';
import type { State } from '../../state/state.ts';
import type { BudgetTracker } from './budget-tracker.ts';
import { costCeiling, costSpent, turnsSpent } from './limits.ts';

export class RunBudget implements BudgetTracker {
  private readonly state: State;
  private readonly parent?: BudgetTracker;
  readonly going: BudgetTracker['going'] = new Map();
  readonly lastCosts: BudgetTracker['lastCosts'];
  /** `after` is how many requests had been charged when it was made. */
  private reservation = { cost: 0, after: 0 };
  /** Why a child's request did not fit. A fleet then starts no more of them. */
  private shortfall?: Reason;

  constructor(state: State, parent?: BudgetTracker) {
    this.state = state;
    this.parent = parent;
    this.lastCosts = parent?.lastCosts ?? new Map();
    parent?.going.set(state.started.run, this);
  }

  used(): { turns: number; cost: number } {
    const { turns, children, usage } = this.state;
    const total = { turns: turns + children.turns, cost: usage.costUsd ?? 0 };
    for (const [run, child] of this.going) {
      // One that is resumed has been charged for its earlier part.
      const { charged } = children.byId.get(run) ?? {};
      const paid = Object.values(charged?.usageByRole ?? {}).reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0);
      const { turns, cost } = child.used();
      total.turns += turns - (charged?.turns ?? 0);
      total.cost += cost - paid;
    }
    return total;
  }

  left(): Pick<Budget, 'turns' | 'cost'> {
    const [{ turns, cost }, used, above] = [this.state.started.contract.budget, this.used(), this.parent?.left()];
    const costs = [cost === undefined ? [] : cost - used.cost, above?.cost ?? []].flat();
    return {
      turns: Math.min(turns - this.turnsCounted(), above?.turns ?? Number.POSITIVE_INFINITY),
      cost: costs.length > 0 ? Math.min(...costs) : undefined,
    };
  }

  spent(): Reason | undefined {
    return this.turnsSpent() ?? this.shortOf(0) ?? this.shortfall;
  }

  turnsSpent(): Reason | undefined {
    return turnsSpent(this.state, this.turnsCounted()) ?? this.parent?.turnsSpent();
  }

  shortOf(cost: number): Reason | undefined {
    const own = costSpent(this.state, this.used().cost, cost);
    if (isGroup(this.state.kind)) this.shortfall ??= own;
    return this.parent?.shortOf(cost) ?? own;
  }

  room(): ReturnType<BudgetTracker['room']> {
    const atBest = costCeiling(this.state) - this.used().cost;
    const own = { now: atBest - this.reserved(), atBest };
    const above = this.parent?.room() ?? own;
    return { now: Math.min(own.now, above.now), atBest: Math.min(own.atBest, above.atBest) };
  }

  reserve(cost: number): void {
    this.reservation = { cost, after: this.requestsCharged() };
  }

  reserved(): number {
    const { cost, after } = this.reservation;
    const own = after === this.requestsCharged() && !this.state.halted ? cost : 0;
    return [...this.going.values()].reduce((sum, child) => sum + (child.reserved?.() ?? 0), own);
  }

  private requestsCharged(): number {
    return Object.values(this.state.usageByRole).reduce((sum, { requests }) => sum + requests, 0);
  }

  /** Each of a session's exchanges has its turns anew. */
  private turnsCounted(): number {
    return this.used().turns - (this.state.session?.before.turns ?? 0);
  }
}
