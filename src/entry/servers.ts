import { refuseRemote } from '../config/locality.ts';
import type { Workspace } from '../core/ports.ts';
import type { Secrets } from '../core/secrets.ts';
import type { Directory } from '../core/tool.ts';
import { type Task, VERSION } from './parts.ts';

/** A run with no MCP servers loads nothing for them. */
export async function openServers(
  { servers, places, env, inPlace, contract, localHosts }: Task,
  parts: { workspace: Workspace; secrets: Secrets; notify(text: string): void },
): Promise<Directory | undefined> {
  if (Object.keys({ ...servers.own, ...servers.project }).length === 0) return undefined;
  return (await import('../mcp/directory.ts')).openDirectory({
    ...parts,
    servers,
    env,
    inPlace,
    repository: places.repository,
    pins: places.toolPins,
    version: VERSION,
    vetUrl(url) {
      if (contract.sensitivity === 'local') refuseRemote('the server', url, localHosts, places.userConfig);
    },
  });
}
