// A `Run`: it takes the ladder's steps until one of them is the last.

import { whenAborted } from '../core/abort.ts';
import { type Allow, isEmpty } from '../core/access.ts';
import { messageOf, Stranded } from '../core/errors.ts';
import type { Workers } from '../core/leading.ts';
import { once } from '../core/once.ts';
import type { Baselines, Run, RunRecord, Workspace } from '../core/ports.ts';
import { keepsItsCopy, type Reason, type Result } from '../core/result.ts';
import { isAttended, type Session } from '../core/session.ts';
import type { State } from '../core/state.ts';
import type { Tool } from '../core/tool.ts';
import { outOfTime } from '../policy/budget.ts';
import type { Bench } from '../verify/trials.ts';
import { actor } from './act.ts';
import { checkTool } from './check-tool.ts';
import { Controls } from './controls.ts';
import { finish } from './finish.ts';
import { fire } from './hooks.ts';
import type { Journal } from './journal.ts';
import { next } from './ladder.ts';
import { maskedLedger, maskedWorkspace } from './masked.ts';
import { type OpeningParts, openJournal } from './opening.ts';
import { Purse } from './purse.ts';
import type { Authority, Rig } from './rig.ts';
import { report } from './safeguard.ts';
import { take } from './take.ts';

export interface RunParts extends OpeningParts, Pick<Rig, 'secrets'> {
  workspace: Workspace;
  baselines: Baselines;
  /** How many checks may run at once. */
  width: number;
  /** Is given the tools that `use` reaches and only a run can make. */
  tools(own: Record<string, () => Promise<Tool>>): Tool[];
  workers(): Promise<Workers>;
  /** The parent's. */
  purse?: Rig['purse'];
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
  const openedBench = once(async () =>
    (await import('./bench.ts')).openBench({ ...parts, journal, trees: workspace, controls }),
  );
  const bench: Bench = async (...args) => (await openedBench()).bench(...args);
  const own = {
    request_access: async () => (await import('./authority.ts')).requestAccessTool(rig),
    delegate: async () => (await import('./delegate.ts')).delegateTool(rig),
  };
  const tools = [...parts.tools(own), checkTool(contract, workspace, bench)];
  const wasCutOff = parts.earlier?.state.acting !== undefined;
  const journal: Journal = openJournal(
    { ...parts, openLedger: () => maskedLedger(parts.openLedger(), secrets) },
    tools.map((tool) => tool.spec),
  );
  const { state, ledger } = journal;

  const controls: Controls = new Controls(journal, models.work);
  whenAborted(parts.deadline, () => controls.stop(outOfTime(contract.budget)));
  const authority = { ...parts.authority, enforce: enforceGrants, person: parts.canAsk ? controls.answer : undefined };
  const rig: Rig = {
    journal,
    workspace,
    bench,
    models,
    authority,
    secrets,
    purse: new Purse(state, parts.purse),
    foreman: once(async () => (await import('./foreman.ts')).foreman(journal, rig.purse, await parts.workers())),
    get signal() {
      return controls.signal;
    },
  };
  const hands = actor(rig, tools);
  const settled = async (): Promise<unknown> => (await openedBench()).settled();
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
      report(rig, state.resumes > 0 ? await workspace.catchUp() : undefined);
      if (wasCutOff && state.session) await (await import('./exchange.ts')).recordCutOffCall(rig, session);
      if (state.crew.children.size > 0) (await rig.foreman()).giveUpOrphans();
      for (let step = next(state); step.do !== 'finish'; step = next(state)) {
        const isBetweenExchanges = isAttended(state) && (session.phase === 'resting' || step.do === 'rest');
        try {
          if (controls.stopped || !isBetweenExchanges) controls.signal.throwIfAborted();
          const enforcing = enforceGrants();
          if (enforcing) {
            // A command may come meanwhile, and a wait that was chosen before it would never end.
            await enforcing;
            continue;
          }
          await take({ rig, hands, controls, settled }, step);
          workspace.assertRoom();
          const { plan, rungs } = state.course;
          if (plan !== filed[0] || rungs.length !== filed[1]) ledger.attach('plan.md', parts.planFile(state));
          filed = [plan, rungs.length];
        } catch (error) {
          const failure: Reason = { code: 'interrupted', message: `assay could not go on: ${messageOf(error)}` };
          const reason = controls.stopped ?? (controls.signal.aborted ? controls.signal.reason : failure);
          if (isAttended(state) && (controls.stopped || isBetweenExchanges))
            await (await import('./exchange.ts')).leave(rig, session, reason);
          else if (!state.halted) journal.halt(reason);
        }
      }
    } finally {
      // A baseline that no verdict has waited for is of no more use.
      controls.stop();
      await Promise.all([settled(), hands.close(), parts.guidance.directory?.close()]);
    }
    await fire(rig, 'SessionEnd', { reason: 'other', verdict: (state.halted ?? state.judgement)?.verdict }).catch(
      () => {},
    );
    await workspace.quiet();
    report(rig, await workspace.catchUp());
    return finish(journal, workspace);
  }

  /** Whoever needs the sandbox or a baseline hears of its failure. */
  async function warmUp(): Promise<void> {
    if (models.work && !contract.ask && !controls.stopped) await workspace.sandbox();
    // With a grant, a baseline must see the outside as the final tree will. And the other checks may never be needed.
    if (!isEmpty(state.grants.lasting)) return;
    const eager = contract.checks.filter(({ when, last }) => !when && !last && !controls.signal.aborted);
    await Promise.all(eager.map((check) => bench(check, workspace.base, 'baseline')));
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
        await workspace.quiet();
        const remedy = facts.judging ? '' : ` Once that is mended, go on with: assay resume ${facts.run}`;
        throw new Stranded(
          `The record could not be finished: ${messageOf(error)}. The agent's files are kept in ${workspace.folder}.${remedy}`,
        );
      },
    )
    .finally(() => journal.end());
  const patch = async (): Promise<Buffer> => workspace.patch(await workspace.snapshot());
  return { ...record, events: () => journal.events(), send: controls.send, patch, done };
}
