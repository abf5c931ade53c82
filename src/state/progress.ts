// Where a run stands on its ladder and in its plan: the part of the state that `next` reads.

import type { EventOf, Plan, RunEvent, Started, TreeDelta } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import type { Reason } from '../schema/result.ts';

export interface Progress {
  plan?: Plan;
  /** The plan is the planner's, and assay checks each step of it. */
  isStaged: boolean;
  isPlanning: boolean;
  /** The planner has been told that it gave no plan. */
  isReminded: boolean;
  /** The steps that are left may be replaced. */
  mayReplan: boolean;
  replans: number;
  /** The stronger model has the work. */
  isEscalated: boolean;
  /** The index of the step in hand, and its failure if that has not yet been answered. */
  step?: number;
  failedStep?: EventOf<'stepped'>;
  /** When the latest step began, in milliseconds. */
  stepBegan?: number;
  /** The tree after the last step that passed. */
  goodTree: TreeId;
  /** In place, what the agent has done to the files since. */
  deltas: TreeDelta[];
  /** Claims on the step in hand, or with none on the whole task. */
  tries: number;
  /** The kinds of doubt that the agent has been told of. */
  told: Reason['code'][];
  /** The turns at which it was found stuck, since the work last changed hands. */
  loopTurns: number[];
  recoveries: EventOf<'rung'>[];
  /** The ladder is spent. These reasons join the verdict on the files as they are. */
  gaveUp?: Reason[];
}

const MOST_REPLANS = 2;

export const initialProgress = ({ contract, base }: Pick<Started, 'contract' | 'base'>): Progress => ({
  isStaged: false,
  isPlanning: contract.plan === true,
  isReminded: false,
  mayReplan: contract.plan === true,
  replans: 0,
  isEscalated: false,
  goodTree: base,
  deltas: [],
  tries: 0,
  told: [],
  loopTurns: [],
  recoveries: [],
});

export const canReplan = ({ replans }: Progress): boolean => replans < MOST_REPLANS;

/** The index of the first step that assay has not seen pass. */
export function stepDue({ isStaged, plan }: Progress): number | undefined {
  const index = isStaged ? (plan?.steps.findIndex(({ done }) => !done) ?? -1) : -1;
  return index < 0 ? undefined : index;
}

export function reduceProgress(progress: Progress, event: RunEvent): void {
  const handOver = (more: Partial<Progress>): unknown =>
    Object.assign(progress, { tries: 0, ruts: [], setback: undefined, isEscalated: false, mayReplan: false }, more);
  switch (event.type) {
    case 'plan':
      progress.plan = { steps: event.steps, notes: event.notes };
      if (event.staged)
        handOver({
          isStaged: true,
          isPlanning: false,
          step: undefined,
          replans: progress.replans + +progress.isEscalated,
        });
      break;
    case 'unplanned':
      if (progress.isReminded) Object.assign(progress, { isPlanning: false, mayReplan: false });
      progress.isReminded = true;
      break;
    case 'step':
      progress.step = event.index;
      progress.stepBegan = Date.parse(event.time);
      break;
    case 'stepped': {
      const steps = progress.plan?.steps.map((step, index) => (index === event.index ? { ...step, done: true } : step));
      if (event.reasons.length > 0) Object.assign(progress, { tries: progress.tries + 1, setback: event });
      else
        handOver({
          plan: { ...progress.plan, steps: steps ?? [] },
          goodTree: event.tree,
          deltas: [],
          step: undefined,
        });
      break;
    }
    case 'stroke':
      progress.deltas.push(event);
      break;
    case 'rung':
      if (event.rolledBack) Object.assign(progress, { goodTree: event.rolledBack.to, deltas: [] });
      progress.recoveries.push(event);
      progress.failedStep = undefined;
      progress.told.push(...event.reasons.map(({ code }) => code));
      if (event.isStuck) progress.loopTurns.push(event.turn);
      if (event.rung === 'stop') progress.gaveUp = event.step !== undefined || event.isStuck ? event.reasons : [];
      else if (event.rung === 'stronger' && event.rolledBack)
        handOver({ isEscalated: true, mayReplan: canReplan(progress) });
      else if (event.rung === 'stronger') Object.assign(progress, { isEscalated: true, ruts: [] });
      else if (event.rolledBack)
        handOver({ isPlanning: true, isReminded: false, mayReplan: true, replans: progress.replans + 1 });
      break;
    case 'note':
      progress.failedStep = undefined;
      // The person's words may have made the rest of the plan wrong.
      if (event.by === 'person')
        Object.assign(progress, {
          gaveUp: undefined,
          ruts: [],
          mayReplan: stepDue(progress) !== undefined || progress.isPlanning,
        });
      break;
    case 'resumed':
      // The step is checked again, and counted then.
      if (event.rechecks && progress.failedStep)
        Object.assign(progress, { setback: undefined, tries: progress.tries - 1 });
      if (event.message !== undefined) Object.assign(progress, { tries: 0, replans: 0 });
      if (event.isReopened) progress.gaveUp = undefined;
      break;
  }
}
