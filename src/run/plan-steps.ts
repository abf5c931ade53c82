// A plan's steps: each is handed out in turn, and checked before the next.

import { NO_PLAN, stepNote } from '../agent/context/feedback.ts';
import type { RunContext } from '../agent/run-context.ts';
import { type Check, DEFAULT_TIMEOUT } from '../schema/contract.ts';
import type { Plan, PlanStep } from '../schema/events.ts';
import { visibleChecks } from '../schema/evidence.ts';
import type { Reason } from '../schema/result.ts';
import { scopeFaults } from '../verify/selection.ts';
import { freshContext } from './recover.ts';

export function askForPlan({ eventLog: { state, log } }: RunContext): void {
  const { isReminded } = state.progress;
  if (isReminded) log({ type: 'caveat', text: 'The planner gave no plan, so the work was not checked step by step.' });
  log({ type: 'unplanned', text: isReminded ? NO_PLAN.goOn : NO_PLAN.remind });
}

export async function beginStep(context: RunContext, index: number): Promise<void> {
  const { state, log } = context.eventLog;
  // Whoever takes over starts from the plan, and not from another model's turns.
  const fresh =
    state.lastAsked.role === 'work' ? undefined : await freshContext(context, await context.workspace.snapshot());
  log({ type: 'step', index, text: stepNote(state.progress.plan as Plan, index), fresh });
}

export async function verifyStep(context: RunContext, index: number): Promise<void> {
  const { eventLog, workspace, checkRunner } = context;
  const { state, log } = eventLog;
  const tree = await workspace.snapshot();
  const checks = await checksOf(context, state.progress.plan?.steps[index] as PlanStep, index);
  const runs = await Promise.all(checks.map((check) => checkRunner(check, tree, 'step')));
  const failures = runs.flatMap(({ command, passed, ran, outcome }): Reason[] => {
    const message = `The check of step ${index + 1}, \`${command}\`, ${ran ? 'failed' : 'did not run'}: ${outcome}.`;
    return passed ? [] : [{ code: ran ? 'check-failed' : 'check-did-not-run', message }];
  });
  const reasons = [...scopeFaults(state.started.contract, await workspace.changes(tree)), ...failures];
  workspace.assertRoom();
  log({ type: 'stepped', index, tree, reasons, checks: checks.map(({ name, run }) => ({ name, run })) });
}

/** A step that names no check must break none of the contract's that passed at the start. */
async function checksOf(
  { eventLog, workspace, checkRunner }: RunContext,
  { check: run }: PlanStep,
  index: number,
): Promise<Check[]> {
  const known = visibleChecks(eventLog.state.started.contract.checks);
  if (run?.trim())
    return [
      known.find((check) => [check.name, check.run].includes(run)) ?? {
        name: `step ${index + 1}`,
        run,
        timeout: DEFAULT_TIMEOUT,
      },
    ];
  const quick = known.filter(({ last, when }) => !last && !when);
  const before = await Promise.all(quick.map((check) => checkRunner(check, workspace.base, 'baseline')));
  return quick.filter((_, at) => before[at]?.passed);
}
