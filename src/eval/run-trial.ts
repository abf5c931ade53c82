// One trial: the agent's run, and where that cannot score itself, a run that only judges its files.

import { join } from 'node:path';
import { newRunId, type RecordWithEvents, readRecord } from '../record/runs.ts';
import { launch } from '../run/launch.ts';
import type { Contract } from '../schema/contract.ts';
import { type TreeId, visibleChecks } from '../schema/evidence.ts';
import { whenAborted } from '../util/async.ts';
import { messageOf, SetupError } from '../util/errors.ts';
import { removeFolder } from '../workspace/files/transfer.ts';
import { inScratch } from '../workspace/scratch.ts';
import { runOther } from './other-agent.ts';
import { type Account, accountOf, NO_USAGE, type Score, score } from './score.ts';
import type { Stage, VariantSpec } from './variants.ts';

/** With `head`, there is no agent. */
async function runToEnd(
  entrant: VariantSpec,
  contract: Contract,
  stage: Stage,
  head?: TreeId,
): Promise<RecordWithEvents> {
  const { checkout, base } = entrant.prepared;
  const { signal, trialStore } = stage;
  const { task } = entrant;
  const places = { ...task.places, runs: trialStore.runs, baseFiles: head && task.places.repository };
  const comparison = { base, head: head ?? base, commits: head ? { base, head } : undefined };
  const [run, host] = [newRunId(), await stage.hostFor(entrant)];
  const started = await inScratch(places, run, (scratch) =>
    launch(
      { ...task, contract, places, ...(head && { choices: {}, guidance: undefined }) },
      { run, scratch, subject: Promise.resolve({ checkout, comparison }) },
      { signal, notify() {}, host },
    ),
  );
  const unhook = whenAborted(signal, () => started.send({ command: 'cancel', why: 'The evaluation was stopped.' }));
  const drain = async (): Promise<void> => {
    for await (const _ of started.events());
  };
  await Promise.all([started.done, drain()]).finally(unhook);
  await removeFolder(join(places.scratch, run));
  return readRecord(started.folder);
}

/** No model has a part in a score. */
export function judgeFiles(entrant: VariantSpec, tree: TreeId, stage: Stage): Promise<RecordWithEvents> {
  const { contract } = entrant.task;
  const bare = { models: {}, plan: undefined, hooks: undefined, afterEdit: undefined, seedBugs: 0 };
  return runToEnd(entrant, { ...contract, ...bare, budget: { turns: 1, attempts: 1 } }, stage, tree);
}

async function attemptOnce(entrant: VariantSpec, stage: Stage): Promise<Score> {
  const { variant, about, prepared } = entrant;
  const { contract } = entrant.task;
  if (variant.agent) {
    const { tree, account } = await runOther(entrant, variant.agent, stage);
    return score(about, account, await judgeFiles(entrant, tree, stage));
  }
  const checks = variant.isBlind ? visibleChecks(contract.checks) : contract.checks;
  const record = await runToEnd(entrant, { ...contract, checks }, stage);
  const { finished, judgement } = record.state;
  const account = accountOf(record);
  const isJudged = judgement !== undefined && checks.length === contract.checks.length;
  const needsJudge = !isJudged && finished && finished.tree !== prepared.base && account.end !== 'broken';
  return score(about, account, needsJudge ? await judgeFiles(entrant, finished.tree, stage) : record);
}

/** Nothing, if the evaluation was stopped meanwhile. */
export async function runTrial(entrant: VariantSpec, stage: Stage): Promise<Score | undefined> {
  const scored = await attemptOnce(entrant, stage).catch((error) => {
    if (!(error instanceof SetupError || stage.signal.aborted)) throw error;
    const reasons: Account['reasons'] = [{ code: 'interrupted', message: `It could not start: ${messageOf(error)}` }];
    const nothing = { hasClaimed: false, verdict: null, usage: NO_USAGE, turns: 0, seconds: 0 };
    return score(entrant.about, { end: 'broken', reasons, ...nothing });
  });
  return stage.signal.aborted && scored.outcome === 'unscored' ? undefined : scored;
}
