// A plan's steps: each is handed out in turn, and checked before the next.

import { NO_PLAN, stepNote } from '../agent/context/feedback.ts';
import type { RunContext } from '../agent/run-context.ts';
import type { Plan, PlanStep } from '../schema/events.ts';
import { verifyTree } from '../verify/verify-tree.ts';
import { ruleContextOf } from './claim.ts';
import { freshContext } from './recover.ts';

export function askForPlan({ eventLog: { state, log } }: RunContext): void {
  const { wasAskedForPlan } = state.progress;
  if (wasAskedForPlan)
    log({ type: 'caveat', text: 'The planner gave no plan, so the work was not checked step by step.' });
  log({ type: 'unplanned', text: wasAskedForPlan ? NO_PLAN.goOn : NO_PLAN.remind });
}

export async function beginPlanStep(context: RunContext, index: number): Promise<void> {
  const { state, log } = context.eventLog;
  // Whoever takes over starts from the plan, and not from another model's turns.
  const fresh =
    state.lastAsked.role === 'work' ? undefined : await freshContext(context, await context.workspace.snapshot());
  log({ type: 'step', index, text: stepNote(state.progress.plan as Plan, index), fresh });
}

export async function verifyPlanStep(context: RunContext, index: number): Promise<void> {
  const { eventLog, workspace } = context;
  const step = eventLog.state.progress.plan?.steps[index] as PlanStep;
  const verdict = await verifyTree(ruleContextOf(context), await workspace.snapshot(), { step, index });
  workspace.assertRoom();
  eventLog.log({ type: 'stepped', index, ...verdict });
}
