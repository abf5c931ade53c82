// Children on other machines: the job goes by a git remote, and its ticket by Temporal.

import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SharedBudget } from '../../agent/budget/budget-tracker.ts';
import type { ChildOptions, Workers } from '../../agent/children/supervisor.ts';
import type { RunRecord } from '../../record/runs.ts';
import { openStore } from '../../run/adapters.ts';
import { masked } from '../../run/models.ts';
import type { GroupTask, Task } from '../../run/task.ts';
import type { Job } from '../../schema/children.ts';
import type { Budget } from '../../schema/contract.ts';
import type { TreeId } from '../../schema/evidence.ts';
import type { State } from '../../state/state.ts';
import { attempt, messageOf, SetupError } from '../../util/errors.ts';
import { removeFolder } from '../../workspace/files/transfer.ts';
import { hasSome, leftAfter, shareOf, usedBy } from './budget-shares.ts';
import { openQueue } from './client.ts';
import { commitOf, maskRemote, openRemote } from './git-remote.ts';
import { Abandoned, sumOf, Unreachable } from './queue.ts';
import { addLost, addSegment, lostBy, readSegments, segmentsOf } from './segments.ts';
import { lostIn, packJob, unpackRecord, withScripts } from './transport.ts';

export interface RemoteWorkers {
  /** Merges stay with `local`, so that this machine judges every merged tree itself. */
  beside(local: Workers, fleet: State): Workers;
  close(): Promise<void>;
}

/** Kept in the record from before a workflow starts until its end is known, so that a resume finds that same one. */
type Sent = { id: string; budget: Budget };
const SENT = 'sent-';
const RELEASE_MS = 200;

/** Throws if the server or the remote cannot be used. */
export async function openRemoteWorkers(
  task: Task,
  fleet: string,
  origin: TreeId,
  notify: (text: string) => void,
): Promise<RemoteWorkers> {
  const { places, env } = task;
  const { temporal: at, members } = task.group as Required<GroupTask>;
  const [store, folder] = [openStore(places, env), join(places.runs, fleet)];
  const choices = new Map(members.map(({ name, task }) => [name, withScripts(masked(task.choices))]));
  const remote = openRemote(store, at.remote, fleet, env);
  const queue = await openQueue(at, env, notify);
  await remote.send(await commitOf(store, origin)).catch(async (error) => {
    await queue.close();
    throw new SetupError(`${messageOf(error)}\n--remote takes the URL of a repository that you can push to.`);
  });
  const sentFile = (run: string): string => join(folder, `${SENT}${run}.json`);
  const holders = new Set<string>();
  let outage: Error | undefined;

  async function runSegment(job: Job, sent: Sent, childOptions: ChildOptions): Promise<void> {
    const draft = mkdtempSync(join(store.dir, 'arriving-'));
    try {
      const segmentJob = { ...job, contract: { ...job.contract, budget: sent.budget } };
      const packed = await packJob(store, segmentJob, origin, choices.get(job.name) ?? {});
      await remote.send(packed.commit);
      writeFileSync(sentFile(job.run), JSON.stringify(sent));
      const ticket = { fleet, ...packed, remote: maskRemote(at.remote) === at.remote ? at.remote : undefined };
      const answer = await queue.submit(sent.id, ticket, childOptions);
      await remote.receive(answer);
      addLost(folder, job.run, sent.id, await lostIn(store, answer));
      addSegment(folder, job.run, await unpackRecord(store, answer, job, draft, places.home));
      rmSync(sentFile(job.run));
    } catch (error) {
      if (error instanceof Abandoned) addLost(folder, job.run, sent.id, error.lost);
      if (!(error instanceof Unreachable)) rmSync(sentFile(job.run), { force: true });
      else outage ??= new Error(`${error.message}\nFinished work is kept. \`assay resume\` goes on.`);
      throw error instanceof Unreachable ? outage : error;
    } finally {
      await removeFolder(draft);
    }
  }

  /** A job with no record is charged nothing when it ends, so what it lost stays counted against the budget. */
  function holdLost({ running }: SharedBudget, run: string): void {
    const lost = segmentsOf(folder, run).length > 0 ? sumOf() : lostBy(folder, run);
    running.set(`lost-${run}`, { used: () => lost });
  }

  async function perform(job: Job, childOptions: ChildOptions, state: State): Promise<RunRecord> {
    const { signal, budgetTracker, endings } = childOptions;
    const { run } = job;
    // After a resume, the budget tracker has forgotten what was lost.
    for (const child of state.children.keys())
      if (!budgetTracker.running.has(`lost-${child}`)) holdLost(budgetTracker, child);
    for (let wantsMore = true; ; ) {
      const record = readSegments(folder, run);
      const { result, tree: head = job.head } = record?.state.finished ?? {};
      const [own, used] = [leftAfter(job.contract.budget, record), usedBy(record)];
      budgetTracker.running.set(run, { used: () => used });
      if (record?.state.started.sandbox === 'none') notify('A worker runs its tasks with no sandbox.');
      const going: Sent | undefined = attempt(() => JSON.parse(readFileSync(sentFile(run), 'utf8')));
      const budget = going?.budget ?? shareOf(own, budgetTracker, state, holders.size);
      const isOver =
        !going && (!wantsMore || signal.aborted || !hasSome(own) || (result && result.verdict !== 'stopped'));
      if (!isOver && !hasSome(budget) && holders.size > 0) {
        await sleep(RELEASE_MS); // others may not use all of theirs
        continue;
      }
      if (isOver || !hasSome(budget)) return record ?? Promise.reject(new Error(budgetTracker.spent()?.message));
      if (outage && !going) throw outage;

      holders.add(run);
      budgetTracker.running.set(run, {
        used: () => ({ turns: used.turns + budget.turns, cost: used.cost + (budget.cost ?? 0) }),
      });
      const id = going?.id ?? `assay-${fleet}-${run}-${endings}-${segmentsOf(folder, run).length}`;
      await runSegment({ ...job, head }, { id, budget }, childOptions).finally(() => {
        holders.delete(run);
        holdLost(budgetTracker, run);
      });
      // One that has only run out of its share gets another, if there is one.
      const segment = readSegments(folder, run);
      const isShort = segment?.state.finished?.result.reasons.some(({ code }) => code === 'budget') === true;
      wantsMore = isShort && usedBy(segment).turns > used.turns;
    }
  }

  return {
    beside: (local, state) => ({
      newId: local.newId,
      read: (run) => readSegments(folder, run),
      perform: (job, childOptions) =>
        job.kind === 'merge' ? local.perform(job, childOptions) : perform(job, childOptions, state),
    }),
    async close() {
      await queue.close();
      // A job that is still out needs its refs.
      if (readdirSync(folder).some((name) => name.startsWith(SENT))) return;
      await remote.clear().catch((error) => notify(`refs/assay/${fleet}/ is left on the remote. ${messageOf(error)}`));
    },
  };
}
