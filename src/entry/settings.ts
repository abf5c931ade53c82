// What the commands that read and change settings take from the rest.
import { projectGrants, vetAllow } from '../config/allow.ts';
import type { Places } from '../config/places.ts';
import { type Project, readProject } from '../config/project.ts';
import { readUserConfig } from '../config/sources.ts';
import { revokeTrust, trustPin } from '../config/trust.ts';
import type { Allow } from '../core/access.ts';
import * as pins from '../mcp/pins.ts';

export { addClaudeHook, STOP_HOOK_SECONDS } from '../config/claude-hook.ts';
export { keepTurn, keptTurn, turnFromNow } from '../config/claude-turn.ts';
export { readFleet } from '../config/fleet.ts';
export { initProject } from '../config/init.ts';
export * as lessonFiles from '../config/lessons.ts';
export { readVariables } from '../config/variables.ts';

/** What is pinned is what was read here, and so what the person was shown. */
export async function reviewTrust(
  places: Places,
): Promise<Project & { grants: Allow; changedTools: string[]; accept(): void; revoke(): void }> {
  const project = await readProject(places, await readUserConfig(places), true);
  vetAllow(project.settings.allow ?? {}, places);
  const pin = project.pin();
  const changedTools = pins.changedTools(places.toolPins);
  return {
    ...project,
    changedTools,
    grants: projectGrants(places),
    accept() {
      if (Object.keys(project.powers).length > 0) trustPin(places, pin);
      pins.dropPins(places.toolPins, changedTools);
    },
    revoke: () => revokeTrust(places),
  };
}
