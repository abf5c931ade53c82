// A workspace's care for the person's untracked files. On a private copy, only their credentials need any.
import type { Allow } from '../core/access.ts';
import type { Safekeeper } from '../core/safekeeping.ts';
import type { Checkout } from './checkout.ts';
import { type RawPath, shown } from './raw-paths.ts';
import type { Sites } from './sites.ts';

/** The agent's sandbox and files, as they are now. */
export interface Agent {
  allow(): Allow;
  isInTree(path: RawPath): boolean;
  /** Its last command left a process running. */
  leftRunning(): boolean;
  restart(): Promise<void>;
}

export function safekeeper({ withheld, withheldFromTree }: Checkout, sites: Sites, agent: Agent): Safekeeper {
  const { guard } = sites;
  return {
    withheld: () => withheld.paths().map(shown),
    withheldFromTree: () => withheldFromTree.map(shown),
    readOnly: () => guard?.readOnly(agent.allow()).map(shown) ?? [],
    async beforeCall(isNewExchange) {
      const layer = await sites.ignoredLayer();
      const loss = await guard?.beforeCall(isNewExchange, agent.isInTree);
      // A copy's ignored files are hard links, which show what the person writes into their own.
      if (!guard) await withheld.reexamine();
      const wasExposed = layer.dropWithheld();
      const isRestarted = guard ? guard.areCoversOutdated(agent.allow()) : wasExposed;
      if (isRestarted) await agent.restart();
      return { loss, hasEndedProcesses: isRestarted && agent.leftRunning() };
    },
    watchCall(text) {
      if (!guard) return () => withheld.reexamine().then(() => undefined);
      withheld.beginCall(text);
      return () => guard.afterCall(agent.leftRunning(), agent.isInTree).finally(() => withheld.endCall());
    },
    screen: (output) => withheld.screen(output),
    catchUp: async () => guard?.catchUp(agent.isInTree),
    restoreSince: async (time) => (await guard?.undoSince(time)) ?? { restored: [], kept: [] },
  };
}
