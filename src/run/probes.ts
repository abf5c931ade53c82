import { endpointOf } from '../models/providers.ts';
import type { SandboxHost } from '../sandbox/sandbox.ts';
import { isScripted } from '../schema/messages.ts';
import { all } from '../util/async.ts';
import { type CheckResult, referenceFor, runCheck } from '../verify/check.ts';
import { briefly, lock, openFiles, openHost, snapshot } from './adapters.ts';
import type { Task } from './task.ts';

/** Where requests would go, without sending any or reading a key. */
export const modelAddress = ({ choices: { work: model }, env }: Task): string | undefined =>
  model && !isScripted(model.name) ? endpointOf(model, env).baseUrl : undefined;

export const trySandbox = (task: Task): Promise<SandboxHost> => briefly(task, (scratch) => openHost(task, scratch));

export const trySnapshot = (task: Task): Promise<number> =>
  briefly(task, async (scratch) => (await snapshot(task, scratch)).inventory.files.size);

/** Runs the contract's checks on the checkout as it stands, with no model and no record. */
export function tryChecks(task: Task, signal: AbortSignal): Promise<(CheckResult & { name: string })[]> {
  return briefly(task, async (scratch) => {
    const [host, checkout, checks] = await all([
      openHost(task, scratch),
      snapshot(task, scratch),
      lock(task, scratch, () => {}),
    ]);
    const trees = await openFiles({ ...task, inPlace: false }, scratch, host, { checkout }, signal);
    const options = { build: task.contract.build, signal };
    const results: (CheckResult & { name: string })[] = [];
    for (const check of checks) {
      const reference = await referenceFor(trees, check, options);
      results.push({ name: check.name, ...(await runCheck(trees, trees.base, check, { ...options, reference })) });
    }
    return results;
  });
}
