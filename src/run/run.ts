// A `Run`: it takes the ladder's steps until one of them is the last.

import { outOfTime } from '../agent/budget/limits.ts';
import { RunBudget } from '../agent/budget/run-budget.ts';
import { childSupervisor, type Workers } from '../agent/children/supervisor.ts';
import { runHooks } from '../agent/hooks/run-hooks.ts';
import type { Authority, RunContext } from '../agent/run-context.ts';
import { toolExecutor } from '../agent/tool-executor.ts';
import { checkTool } from '../agent/tools/check.ts';
import { delegateTool } from '../agent/tools/delegate.ts';
import { requestAccessTool } from '../agent/tools/request-access.ts';
import type { Tool } from '../agent/tools/tool.ts';
import { logUntrackedChanges } from '../agent/untracked-guard.ts';
import type { Baselines } from '../record/baselines.ts';
import type { EventLog, Streamed } from '../record/event-log.ts';
import type { RunRecord } from '../record/runs.ts';
import { type Allow, allowsNothing } from '../schema/access.ts';
import type { Command } from '../schema/commands.ts';
import type { RunEvent } from '../schema/events.ts';
import type { Reason, Result } from '../schema/result.ts';
import { isVerifyOnly } from '../schema/run-kind.ts';
import { mayHaveWritten } from '../state/seen-files.ts';
import { isAttended } from '../state/session.ts';
import { keepsItsCopy, type Session, type State } from '../state/state.ts';
import { whenAborted } from '../util/async.ts';
import { isBug, messageOf, UnfinishedRecord } from '../util/errors.ts';
import { once } from '../util/once.ts';
import { openCheckRunner } from '../verify/check-runner.ts';
import type { CheckRunner } from '../verify/comparison.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Controls } from './controls.ts';
import { finish } from './finish.ts';
import { maskedLedger, maskedWorkspace } from './masking.ts';
import { nextStep } from './next-step.ts';
import { type OpenLogParts, openEventLog } from './open-log.ts';
import { leave, recordCutOffCall } from './session.ts';
import { takeStep } from './take-step.ts';

/** The one handle on a run, whichever surface holds it. */
export interface Run extends RunRecord {
  /** Every event from `started` or `resumed` on, ending with `finished`. For one reader. */
  events(): AsyncIterable<RunEvent | Streamed>;
  /** Gives the reason, if the command cannot be taken. */
  send(command: Command): string | undefined;
  /** From the starting tree to the agent's files as they are now. */
  patch(): Promise<Buffer>;
  done: Promise<Result>;
}

export interface RunParts extends OpenLogParts, Pick<RunContext, 'secrets'> {
  workspace: Workspace;
  baselines: Baselines;
  /** How many checks may run at once. */
  width: number;
  /** Is given the tools that `use` reaches and only a run can make. */
  tools(own: Record<string, () => Tool>): Tool[];
  workers(): Promise<Workers>;
  /** The parent's. */
  budgetTracker?: RunContext['budgetTracker'];
  authority: Omit<Authority, 'person' | 'enforce'>;
  /** Whoever holds the run will answer its questions. */
  canAsk: boolean;
  /** Fires when the time budget is spent. */
  deadline: AbortSignal;
  /** The plan and what was tried, for a person to read. */
  planFile(state: State): string;
  /** Completes the folder of a finished run. */
  seal(record: RunRecord): Promise<void>;
}

export function startRun(parts: RunParts): Run {
  const { facts, models, secrets } = parts;
  const { contract } = facts;
  const workspace = maskedWorkspace(parts.workspace, secrets);
  // The verifier is loaded only after the first request has left.
  const openedCheckRunner = once(async () => openCheckRunner({ ...parts, eventLog, trees: workspace, controls }));
  const checkRunner: CheckRunner = async (...args) => (await openedCheckRunner()).checkRunner(...args);
  const own = {
    request_access: () => requestAccessTool(context),
    delegate: () => delegateTool(context),
  };
  const tools = [...parts.tools(own), checkTool(contract, workspace, checkRunner)];
  const cutOff = parts.earlier?.state.runningCall;
  const eventLog: EventLog = openEventLog(
    { ...parts, openLedger: () => maskedLedger(parts.openLedger(), secrets) },
    tools.map((tool) => tool.spec),
  );
  const { state, ledger } = eventLog;

  const controls: Controls = new Controls(eventLog, models.work);
  whenAborted(parts.deadline, () => controls.stop(outOfTime(contract.budget)));
  const authority = { ...parts.authority, enforce: enforceGrants, person: parts.canAsk ? controls.answer : undefined };
  const context: RunContext = {
    eventLog,
    workspace,
    checkRunner,
    models,
    authority,
    secrets,
    budgetTracker: new RunBudget(state, parts.budgetTracker),
    supervisor: once(async () => childSupervisor(eventLog, context.budgetTracker, await parts.workers())),
    get signal() {
      return controls.signal;
    },
  };
  const executor = toolExecutor(context, tools);
  const settled = async (): Promise<unknown> => (await openedCheckRunner()).settled();
  const session = state.session as Session;
  let inForce: Allow | undefined;
  function enforceGrants(): Promise<void> | undefined {
    const { now, lasting } = state.grants;
    if (now === inForce) return undefined;
    inForce = now;
    for (const name of now.env) secrets.add(name, parts.authority.variable(name));
    return workspace.grant(now, lasting);
  }

  async function drive(): Promise<Result> {
    let filed = [undefined, 0] as unknown[];
    try {
      logUntrackedChanges(context, state.resumes > 0 ? await workspace.catchUp() : undefined);
      if (cutOff && mayHaveWritten(cutOff) && state.session) await recordCutOffCall(context, session);
      if (state.children.byId.size > 0) (await context.supervisor()).giveUpOrphans();
      for (let step = nextStep(state); step.do !== 'finish'; step = nextStep(state)) {
        const isBetweenExchanges = isAttended(state) && (session.phase === 'resting' || step.do === 'endUserTurn');
        try {
          if (controls.stopped || !isBetweenExchanges) controls.signal.throwIfAborted();
          const enforcing = enforceGrants();
          if (enforcing) {
            // A command may come meanwhile, and a wait that was chosen before it would never end.
            await enforcing;
            continue;
          }
          await takeStep({ context, executor, controls, settled }, step);
          workspace.assertRoom();
          const { plan, recoveries: rungs } = state.progress;
          if (plan !== filed[0] || rungs.length !== filed[1]) ledger.attach('plan.md', parts.planFile(state));
          filed = [plan, rungs.length];
        } catch (error) {
          if (!controls.signal.aborted || isBug(error)) eventLog.logError('step', error);
          const failure: Reason = { code: 'interrupted', message: `assay could not go on: ${messageOf(error)}` };
          const reason = controls.stopped ?? (controls.signal.aborted ? controls.signal.reason : failure);
          if (isAttended(state) && (controls.stopped || isBetweenExchanges)) await leave(context, session, reason);
          else if (!state.halted) eventLog.halt(reason);
        }
      }
    } finally {
      // A baseline that no verdict has waited for is of no more use.
      controls.stop();
      await Promise.all([settled(), executor.close(), parts.guidance.directory?.close()]);
    }
    await runHooks(context, 'SessionEnd', {
      reason: 'other',
      verdict: (state.halted ?? state.judgement)?.verdict,
    }).catch(() => {});
    await workspace.stopProcesses();
    logUntrackedChanges(context, await workspace.catchUp());
    return finish(eventLog, workspace);
  }

  /** Whoever needs the sandbox or a baseline hears of its failure. */
  async function warmUp(): Promise<void> {
    if (models.work && state.kind !== 'question' && !controls.stopped) await workspace.sandbox();
    // With a grant, a baseline must see the outside as the final tree will. And the other checks may never be needed.
    if (!allowsNothing(state.grants.lasting)) return;
    const eager = contract.checks.filter(({ when, last }) => !when && !last && !controls.signal.aborted);
    await Promise.all(eager.map((check) => checkRunner(check, workspace.base, 'baseline')));
  }
  // Beside the first request, once a turn of I/O has let that leave.
  setTimeout(() => setImmediate(() => warmUp().catch(() => {})), 1);
  const record: RunRecord = { folder: ledger.folder, state, readBlob: ledger.readBlob };
  const done = drive()
    .finally(() => ledger.close())
    .then((result) => parts.seal(record).then(() => result))
    // The private copy is removed only once the patch is safe.
    .then(
      (result) => workspace.close(keepsItsCopy(state.started, result.verdict) && state.turns > 0).then(() => result),
      async (error) => {
        await workspace.stopProcesses();
        const remedy = isVerifyOnly(state.kind) ? '' : ` Once that is mended, go on with: assay resume ${facts.run}`;
        throw new UnfinishedRecord(
          `The record could not be finished: ${messageOf(error)}. The agent's files are kept in ${workspace.folder}.${remedy}`,
          { cause: error },
        );
      },
    )
    .finally(() => eventLog.end());
  const patch = async (): Promise<Buffer> => workspace.patch(await workspace.snapshot());
  return { ...record, events: () => eventLog.events(), send: controls.send, patch, done };
}
