// A workspace's care for the person's untracked files. On a private copy, only their credentials need any.

import type { Allow } from '../../schema/access.ts';
import type { FileLoss } from '../../schema/events.ts';
import { limiter } from '../../util/async.ts';
import type { Checkout } from '../checkout/checkout.ts';
import type { SandboxFactory } from '../copies/sandboxes.ts';
import { fromRaw, type RawPath } from '../files/raw-paths.ts';
import type { UntrackedFindings, UntrackedProtector } from '../workspace.ts';

/** The agent's sandbox and files, as they are now. */
export interface AgentHandle {
  allow(): Allow;
  isInTree(path: RawPath): boolean;
  /** Its last command left a process running. */
  leftRunning(): boolean;
  restart(): Promise<void>;
}

export function untrackedProtector(
  { withheld, withheldFromTree }: Checkout,
  sandboxes: SandboxFactory,
  agent: AgentHandle,
): UntrackedProtector {
  const { guard } = sandboxes;
  const enqueue = limiter(1);
  let isInCall = false;
  let hasEndedProcesses = false;

  const restartIf = (isDue: () => boolean): Promise<void> =>
    enqueue(async () => {
      if (!isDue()) return;
      hasEndedProcesses ||= isInCall || agent.leftRunning();
      guard?.uncover();
      await agent.restart();
    });
  const areCoversOutdated = (): boolean => guard?.areCoversOutdated(agent.allow()) ?? false;
  if (guard)
    guard.onSaved = () => {
      restartIf(areCoversOutdated).catch(() => {});
    };

  async function findings(loss: FileLoss | undefined): Promise<UntrackedFindings> {
    // A copy's ignored files are hard links, which show what the person writes into their own.
    if (!guard) await withheld.reexamine();
    const wasExposed = (await sandboxes.ignoredLayer()).dropWithheld();
    await restartIf(guard ? areCoversOutdated : () => wasExposed);
    const found = { loss, hasEndedProcesses };
    hasEndedProcesses = false;
    return found;
  }

  return {
    withheld: () => withheld.paths().map(fromRaw),
    withheldFromTree: () => withheldFromTree.map(fromRaw),
    readOnly: () => guard?.readOnly(agent.allow()).map(fromRaw) ?? [],
    async beforeCall(isNewTurn) {
      await sandboxes.ignoredLayer();
      return findings(await guard?.beforeCall(isNewTurn, agent.isInTree));
    },
    watchCall(text) {
      isInCall = true;
      if (guard) withheld.beginCall(text);
      const unwatch = guard?.watchForNew();
      return async () => {
        unwatch?.();
        isInCall = false;
        return findings(await guard?.afterCall(agent.leftRunning(), agent.isInTree).finally(() => withheld.endCall()));
      };
    },
    screen: (output) => withheld.screen(output),
    catchUp: async () => guard?.catchUp(agent.isInTree),
    restoreSince: async (time) => (await guard?.undoSince(time)) ?? { restored: [], kept: [] },
  };
}
