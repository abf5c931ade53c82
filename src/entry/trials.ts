import { isScripted } from '../core/model.ts';
import type { SandboxHost } from '../core/ports.ts';
import { endpointOf } from '../models/providers.ts';
import type { CheckResult } from '../verify/check.ts';

import { all, briefly, lock, openFiles, openHost, snapshot, type Task } from './parts.ts';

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
    const { referenceFor, runCheck } = await import('../verify/check.ts');
    const options = { build: task.contract.build, signal };
    const results: (CheckResult & { name: string })[] = [];
    for (const check of checks) {
      const reference = await referenceFor(trees, check, options);
      results.push({ name: check.name, ...(await runCheck(trees, trees.base, check, { ...options, reference })) });
    }
    return results;
  });
}
