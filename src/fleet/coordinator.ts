// The ports between a parent and its children.

import type { Purse } from '../agent/budget/budget-tracker.ts';
import { outOfTime } from '../agent/budget/limits.ts';
import { RunBudget } from '../agent/budget/run-budget.ts';
import { type Foreman, foreman, type Workers } from '../agent/children/supervisor.ts';
import type { Journal } from '../record/event-log.ts';
import type { RunRecord } from '../record/runs.ts';
import { Controls } from '../run/controls.ts';
import { finish } from '../run/finish.ts';
import type { Run } from '../run/run.ts';
import type { Choice, EventBody, Stroke } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import type { State } from '../state/state.ts';
import { whenAborted } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Merge, Trees, Workspace } from '../workspace/workspace.ts';
import { adopt } from './adopt-evidence.ts';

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

// The `Run` of a fleet or a best-of. It has no model or sandbox: its evidence is that of the children who decided it.

export interface LeadParts {
  journal: Journal;
  workers: Workers;
  trees: Leading['trees'] & Pick<Workspace, 'changes'>;
  deadline: AbortSignal;
  /** Returns once no child is going. */
  lead(leading: Leading): Promise<Choice>;
  seal(record: RunRecord): Promise<void>;
}

export function startLeading({ journal, workers, trees, deadline, lead, seal }: LeadParts): Run {
  const { state, log, ledger } = journal;
  const controls = new Controls(journal);
  whenAborted(deadline, () => controls.stop(outOfTime(state.started.contract.budget)));
  const purse = new RunBudget(state);
  const record: RunRecord = { folder: ledger.folder, state, readBlob: ledger.readBlob };

  async function drive(): Promise<void> {
    const leading = { state, log, trees, purse, signal: controls.signal, wait: () => controls.wait() };
    const hands = foreman(journal, purse, workers);
    hands.giveUpOrphans();
    const choice = await lead({ ...leading, ...hands }).catch((error) => {
      controls.stop({ code: 'interrupted', message: `assay could not go on: ${messageOf(error)}` });
      return { runs: state.crew.deciders, tree: state.crew.trunk, terms: {}, summary: '' };
    });
    log({ type: 'chosen', ...choice });
    adopt(
      journal,
      choice.runs.flatMap((run) => workers.read(run) ?? []),
      controls.stopped,
    );
    controls.stop();
  }

  const files = {
    ...trees,
    quiet: async () => {},
    snapshot: async () => state.crew.trunk,
    omissions: () => [],
    caveats: () => [],
  };
  const done = drive()
    .then(() => finish(journal, files))
    .finally(() => ledger.close())
    .then((result) => seal(record).then(() => result))
    .finally(() => journal.end());
  return {
    ...record,
    events: () => journal.events(),
    send: controls.send,
    patch: () => trees.patch(state.crew.trunk),
    done,
  };
}
