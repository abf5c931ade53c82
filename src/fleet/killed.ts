// Finds a fleet that was killed, so that running the same command again resumes it.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lockHolders } from '../record/run-lock.ts';
import { readRun, runIds } from '../record/runs.ts';
import { SEAL_FILE } from '../record/seal.ts';
import { inTemporaryFolder, lockHeldOut, snapshotOf } from '../run/adapters.ts';
import type { Task } from '../run/task.ts';
import { type Contract, termsOf } from '../schema/contract.ts';
import { secretsOf } from '../secrets/in-contract.ts';
import { attempt } from '../util/errors.ts';

/** The latest run, if it is this same fleet on these same files, and was killed. */
export async function killedFleet(task: Task): Promise<string | undefined> {
  const { places, group } = task;
  const [run = ''] = runIds(places.runs);
  const isSealed = existsSync(join(places.runs, run, SEAL_FILE));
  const { started } = attempt(() => readRun(places.runs, run).state) ?? {};
  if (isSealed || started?.group?.kind !== 'fleet' || (await lockHolders(places.live, run)).length > 0)
    return undefined;
  return inTemporaryFolder(task, async (scratch) => {
    const secrets = await secretsOf(...(group?.members ?? []).map(({ task }) => task.contract));
    const gist = (name: string, after: string[], contract: Contract): string =>
      JSON.stringify([name, after, termsOf(secrets.maskValue(contract)), contract.models]);
    const now: string[] = [];
    for (const { name, after, task } of group?.members ?? [])
      now.push(gist(name, after, { ...task.contract, checks: await lockHeldOut(task, scratch, () => {}) }));
    const then = started.group?.members.map(({ name, after, contract }) => gist(name, after, contract));
    const isSame = now.join() === then?.join() && task.unsandboxed === (started.sandbox === 'none');
    return isSame && (await snapshotOf(task, scratch)).tree === started.base ? run : undefined;
  });
}
