// MCP servers and hooks from the files of other agents: `.mcp.json` and `.claude/settings.json`.
import { readFileSync } from 'node:fs';
import { HOOK_EVENTS } from '../schema/hooks.ts';
import { LIMITS } from '../schema/limits.ts';
import { messageOf } from '../util/errors.ts';
import { decodeLeniently, isTooDeep, listSome } from '../util/text.ts';
import { withoutAssayHooks } from './claude-hook.ts';
import { intendedName } from './files/spelling.ts';
import { isMapping } from './files/validate.ts';
import type { Places } from './places.ts';
import { PROJECT_FILES, projectFile } from './trust.ts';

/** A fault in one of those files is no reason to refuse the run. */
export async function readOtherAgentsSettings(
  places: Places,
  notices: string[],
): Promise<{ privileged: Record<string, unknown>; servers: object; hooks: object }> {
  const field = async (name: string, key: string): Promise<Record<string, unknown>> => {
    try {
      const file = projectFile(places, name);
      const value = file ? (JSON.parse(await decodeLeniently(readFileSync(file)))[key] ?? {}) : {};
      if (isTooDeep(value, LIMITS.settingsDepth))
        throw new Error(`it is nested over ${LIMITS.settingsDepth} levels deep`);
      if (isMapping(value)) return value;
      throw new Error(`\`${key}\` must be a mapping`);
    } catch (error) {
      notices.push(`${name} was skipped: ${messageOf(error)}`);
      return {};
    }
  };
  const servers = await field(PROJECT_FILES.servers, 'mcpServers');
  const events = Object.entries(await field(PROJECT_FILES.claude, 'hooks'));
  // A guard is not lost for its spelling, nor to a second list under another one.
  const guards = events.filter(
    ([event, groups]) => (intendedName(event, ['PreToolUse']) ?? event) === 'PreToolUse' && Array.isArray(groups),
  );
  const written = Object.fromEntries(events.filter((entry) => !guards.includes(entry)));
  if (guards.length > 0) written.PreToolUse = guards.flatMap(([, groups]) => groups);
  const given = Object.keys(written).length > 0 ? withoutAssayHooks(written) : {};
  const unknown = Object.entries(given).flatMap(([event, groups]) => {
    if (!(HOOK_EVENTS as readonly string[]).includes(event) || !Array.isArray(groups)) return event;
    const types = groups.flatMap((group) => [group?.hooks ?? {}].flat().map((hook) => hook?.type));
    return types.flatMap((type) =>
      type === 'command' ? [] : `${event} of type ${typeof type === 'object' ? JSON.stringify(type) : type}`,
    );
  });
  if (unknown.length > 0 && places.baseFiles === undefined)
    notices.push(
      `These hooks of ${PROJECT_FILES.claude} are malformed or not supported, and never run: ${listSome(unknown)}.`,
    );
  // There, these two are written to act on the edited files, and those can be trusted only inside the sandbox.
  const withSandboxDefault = (event: string, hook: object): object => ({
    sandbox: event === 'PostToolUse' || event === 'Stop',
    ...hook,
  });
  const hooks = Object.fromEntries(
    HOOK_EVENTS.filter((event) => Array.isArray(given[event])).map((event) => [
      event,
      (given[event] as { hooks?: { type?: string }[] }[]).map((group) => ({
        ...group,
        hooks: [group?.hooks ?? []]
          .flat()
          .flatMap((hook) => (hook?.type === 'command' ? withSandboxDefault(event, hook) : [])),
      })),
    ]),
  );
  const byFile = Object.entries({ [PROJECT_FILES.servers]: servers, [`hooks of ${PROJECT_FILES.claude}`]: hooks });
  return {
    privileged: Object.fromEntries(byFile.filter(([, value]) => Object.keys(value).length > 0)),
    servers,
    hooks,
  };
}
