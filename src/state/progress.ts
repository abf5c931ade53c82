// Where a run stands on its ladder and in its plan: the part of the state that `next` reads.

import type { EventOf, Plan, RunEvent, Started, Stroke } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import type { Reason } from '../schema/result.ts';

export interface Course {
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
  setback?: EventOf<'stepped'>;
  /** When the latest step began, in milliseconds. */
  stepBegan?: number;
  /** The tree after the last step that passed. */
  goodTree: TreeId;
  /** In place, what the agent has done to the files since. */
  strokes: Stroke[];
  /** Claims on the step in hand, or with none on the whole task. */
  tries: number;
  /** The kinds of doubt that the agent has been told of. */
  told: Reason['code'][];
  /** The turns at which it was found stuck, since the work last changed hands. */
  ruts: number[];
  rungs: EventOf<'rung'>[];
  /** The ladder is spent. These reasons join the verdict on the files as they are. */
  gaveUp?: Reason[];
}

const MOST_REPLANS = 2;

export const openCourse = ({ contract, base }: Pick<Started, 'contract' | 'base'>): Course => ({
  isStaged: false,
  isPlanning: contract.plan === true,
  isReminded: false,
  mayReplan: contract.plan === true,
  replans: 0,
  isEscalated: false,
  goodTree: base,
  strokes: [],
  tries: 0,
  told: [],
  ruts: [],
  rungs: [],
});

export const canReplan = ({ replans }: Course): boolean => replans < MOST_REPLANS;

/** The index of the first step that assay has not seen pass. */
export function stepDue({ isStaged, plan }: Course): number | undefined {
  const index = isStaged ? (plan?.steps.findIndex(({ done }) => !done) ?? -1) : -1;
  return index < 0 ? undefined : index;
}

export function advance(course: Course, event: RunEvent): void {
  const handOver = (more: Partial<Course>): unknown =>
    Object.assign(course, { tries: 0, ruts: [], setback: undefined, isEscalated: false, mayReplan: false }, more);
  switch (event.type) {
    case 'plan':
      course.plan = { steps: event.steps, notes: event.notes };
      if (event.staged)
        handOver({ isStaged: true, isPlanning: false, step: undefined, replans: course.replans + +course.isEscalated });
      break;
    case 'unplanned':
      if (course.isReminded) Object.assign(course, { isPlanning: false, mayReplan: false });
      course.isReminded = true;
      break;
    case 'step':
      course.step = event.index;
      course.stepBegan = Date.parse(event.time);
      break;
    case 'stepped': {
      const steps = course.plan?.steps.map((step, index) => (index === event.index ? { ...step, done: true } : step));
      if (event.reasons.length > 0) Object.assign(course, { tries: course.tries + 1, setback: event });
      else
        handOver({
          plan: { ...course.plan, steps: steps ?? [] },
          goodTree: event.tree,
          strokes: [],
          step: undefined,
        });
      break;
    }
    case 'stroke':
      course.strokes.push(event);
      break;
    case 'rung':
      if (event.rolledBack) Object.assign(course, { goodTree: event.rolledBack.to, strokes: [] });
      course.rungs.push(event);
      course.setback = undefined;
      course.told.push(...event.reasons.map(({ code }) => code));
      if (event.isStuck) course.ruts.push(event.turn);
      if (event.rung === 'stop') course.gaveUp = event.step !== undefined || event.isStuck ? event.reasons : [];
      else if (event.rung === 'stronger' && event.rolledBack)
        handOver({ isEscalated: true, mayReplan: canReplan(course) });
      else if (event.rung === 'stronger') Object.assign(course, { isEscalated: true, ruts: [] });
      else if (event.rolledBack)
        handOver({ isPlanning: true, isReminded: false, mayReplan: true, replans: course.replans + 1 });
      break;
    case 'note':
      course.setback = undefined;
      // The person's words may have made the rest of the plan wrong.
      if (event.by === 'person')
        Object.assign(course, {
          gaveUp: undefined,
          ruts: [],
          mayReplan: stepDue(course) !== undefined || course.isPlanning,
        });
      break;
    case 'resumed':
      // The step is checked again, and counted then.
      if (event.rechecks && course.setback) Object.assign(course, { setback: undefined, tries: course.tries - 1 });
      if (event.message !== undefined) Object.assign(course, { tries: 0, replans: 0 });
      if (event.isReopened) course.gaveUp = undefined;
      break;
  }
}
