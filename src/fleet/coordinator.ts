// The `Run` of a fleet or a best-of. It has no model or sandbox: its evidence is that of the children who decided it.

import { BudgetTracker } from '../agent/budget/budget-tracker.ts';
import { outOfTime } from '../agent/budget/limits.ts';
import { type ChildSupervisor, childSupervisor, type Workers } from '../agent/children/supervisor.ts';
import type { EventLog } from '../record/event-log.ts';
import type { RunRecord } from '../record/runs.ts';
import { Controls } from '../run/controls.ts';
import { finish } from '../run/finish.ts';
import type { Run } from '../run/run.ts';
import type { EventBody, GroupOutcome, TreeDelta } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import type { State } from '../state/state.ts';
import { whenAborted } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Merge, Trees, Workspace } from '../workspace/workspace.ts';
import { adoptEvidence } from './adopt-evidence.ts';

/** What the plan of a fleet or a best-of is handed. */
export interface Coordinator extends ChildSupervisor {
  state: State;
  log(event: EventBody): void;
  trees: Pick<Trees, 'patch'> & { merge(onto: TreeId, delta: TreeDelta): Promise<Merge> };
  budgetTracker: BudgetTracker;
  signal: AbortSignal;
  /** Until the person's next command. */
  wait(): Promise<void>;
}

export interface CoordinatorParts {
  eventLog: EventLog;
  workers: Workers;
  trees: Coordinator['trees'] & Pick<Workspace, 'changes'>;
  deadline: AbortSignal;
  /** Returns once no child is going. */
  coordinate(coordinator: Coordinator): Promise<GroupOutcome>;
  seal(record: RunRecord): Promise<void>;
}

export function startCoordinator({ eventLog, workers, trees, deadline, coordinate, seal }: CoordinatorParts): Run {
  const { state, log, ledger } = eventLog;
  const controls = new Controls(eventLog);
  whenAborted(deadline, () => controls.stop(outOfTime(state.started.contract.budget)));
  const budgetTracker = new BudgetTracker(state);
  const record: RunRecord = { folder: ledger.folder, state, readBlob: ledger.readBlob };

  async function drive(): Promise<void> {
    const coordinator = { state, log, trees, budgetTracker, signal: controls.signal, wait: () => controls.wait() };
    const supervisor = childSupervisor(eventLog, budgetTracker, workers);
    supervisor.giveUpOrphans();
    const choice = await coordinate({ ...coordinator, ...supervisor }).catch((error) => {
      eventLog.logError('coordinator', error);
      controls.stop({ code: 'interrupted', message: `assay could not go on: ${messageOf(error)}` });
      return { runs: state.merging.deciders, tree: state.merging.mergedTree, terms: {}, summary: '' };
    });
    log({ type: 'chosen', ...choice });
    adoptEvidence(
      eventLog,
      choice.runs.flatMap((run) => workers.read(run) ?? []),
      controls.stopped,
    );
    controls.stop();
  }

  const files = {
    ...trees,
    stopProcesses: async () => {},
    snapshot: async () => state.merging.mergedTree,
    omissions: () => [],
    caveats: () => [],
  };
  const done = drive()
    .then(() => finish(eventLog, files))
    .finally(() => ledger.close())
    .then((result) => seal(record).then(() => result))
    .finally(() => eventLog.end());
  return {
    ...record,
    events: () => eventLog.events(),
    send: controls.send,
    patch: () => trees.patch(state.merging.mergedTree),
    done,
  };
}
