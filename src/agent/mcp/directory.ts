// MCP servers as `use` sees them. None is started, nor the client loaded, until it is asked for.

import type { Tool as Definition } from '@modelcontextprotocol/client';
import { count, listSome, nearest, oneLine, shorten } from '../../util/text.ts';
import type { Tool, ToolContext, ToolDirectory } from '../tools/tool.ts';
import type { ConnectionParts, openConnection } from './connection.ts';
import { type Given, readServers, type Server } from './entries.ts';
import { hashOf, pin } from './pins.ts';
import { outputOf, untrusted } from './result.ts';

type Connection = ReturnType<typeof openConnection>;

const SUMMARY_CHARS = 100;
const WITHHELD =
  'is withheld, as its definition has changed since it was pinned. The person can accept that with `assay trust`.';

/** A project's own program runs in a sandbox with a copy of the starting files, and so cannot change the agent's. */
const isOutsideSandbox = (server: Server): boolean => server.isOwn || 'url' in server;

export function openDirectory(parts: Given & ConnectionParts & { pins: string }): ToolDirectory | undefined {
  const { secrets } = parts;
  // Longest first, as one name may begin with another.
  const servers = readServers(parts).sort((a, b) => b.name.length - a.name.length);
  if (servers.length === 0) return undefined;
  const connections = new Map<Server, Connection>();
  const listed = new Map<Server, Map<string, Definition>>();
  const recorded = new Set<string>();
  const isNew = (key: string): boolean => !recorded.has(key) && Boolean(recorded.add(key));
  const fullName = (server: Server, tool = ''): string => `mcp__${server.name}__${tool}`;
  const serverOf = (name: string): Server | undefined =>
    servers.find((server) => name === `mcp__${server.name}`) ??
    servers.find((server) => name.startsWith(fullName(server)));
  const owning = (tool: string): string[] =>
    [...listed].flatMap(([server, tools]) => (tools.has(fullName(server, tool)) ? fullName(server, tool) : []));

  async function list(server: Server, signal: AbortSignal): Promise<Map<string, Definition>> {
    const connection = connections.get(server) ?? (await import('./connection.ts')).openConnection(server, parts);
    connections.set(server, connection);
    const usable = (await connection.list(signal)).filter(({ name }) => /^[^\p{C}]{1,128}$/u.test(name));
    const tools = new Map(usable.map((tool) => [fullName(server, tool.name), tool]));
    listed.set(server, tools);
    return tools;
  }

  function noteContacts(server: Server, { log }: ToolContext): void {
    const contacts = connections.get(server)?.contacts() ?? [];
    if (contacts.length > 0) log({ type: 'network', contacts });
  }

  /** Names those that are withheld. */
  function checkPins(server: Server, tools: Map<string, Definition>, { log }: ToolContext): string[] {
    const hashes = [...tools].map(([name, definition]) => [name, hashOf(definition)] as const);
    const changed = pin(parts.pins, Object.fromEntries(hashes));
    const fresh = hashes.filter(([name, hash]) => isNew(name + hash));
    const withheld = fresh.map(([name]) => name).filter((name) => changed.includes(name));
    if (fresh.length > 0) log({ type: 'listed', server: server.name, tools: Object.fromEntries(fresh), withheld });
    if (withheld.length > 0)
      log({
        type: 'caveat',
        text: `MCP tools were withheld, as their definitions have changed since they were pinned: ${listSome(withheld)}. \`assay trust\` accepts the change.`,
      });
    return changed;
  }

  const toolOf = (server: Server, name: string, definition: Definition): Tool => ({
    spec: {
      name,
      description: untrusted("The server's description", definition.description ?? '(none)', secrets),
      parameters: definition.inputSchema,
    },
    validate: (args) => ({
      // `use` has declared them already.
      effects: {},
      async run(context) {
        if (isOutsideSandbox(server)) context.log({ type: 'consulted', server: server.name });
        const calling = (connections.get(server) as Connection).call(definition, args, context.signal);
        return outputOf(await calling.finally(() => noteContacts(server, context)), context, secrets);
      },
    }),
  });

  return {
    // The bare name works too, unless a skill or a built-in such as `fetch` has it.
    lines: servers.map(({ name }) => `mcp__${name}`).sort(),
    async resolve(name, signal) {
      const short = name.replace(/^mcp__/, '');
      for (const server of servers) {
        if (short === server.name) return `mcp__${short}`;
        const separator = ['__', '/', '.', ':'].find((separator) => short.startsWith(server.name + separator));
        if (separator) return fullName(server, short.slice(server.name.length + separator.length));
      }
      const unlisted = owning(name).length > 0 || short !== name ? [] : servers.filter((server) => !listed.has(server));
      await Promise.allSettled(unlisted.map((server) => list(server, signal)));
      const [only, another] = owning(name);
      return only && !another ? only : name;
    },
    mayWrite(name) {
      const server = serverOf(name);
      return server !== undefined && isOutsideSandbox(server);
    },
    async find(name, context) {
      const server = serverOf(name);
      if (!server && owning(name).length > 1) throw new Error(`Name one of these: ${listSome(owning(name))}.`);
      if (!server) return undefined;
      // At every use, since a server need not announce a change.
      const tools = await list(server, context.signal).finally(() => noteContacts(server, context));
      const changed = checkPins(server, tools, context);
      if (name === `mcp__${server.name}` || tools.size === 0) {
        const lines = [...tools].map(([name, { description = '' }]) =>
          changed.includes(name)
            ? `${name} ${WITHHELD}`
            : `${name}: ${shorten(oneLine(secrets.maskText(description)), SUMMARY_CHARS)}`,
        );
        return untrusted(
          `${server.name} has ${count(tools.size, 'tool')}. \`use\` with the name of one gives its schema. The list`,
          lines.join('\n'),
          secrets,
        );
      }
      const definition = tools.get(name);
      if (!definition)
        throw new Error(`${server.name} has no such tool. Did you mean ${nearest(name, [...tools.keys()])}?`);
      if (changed.includes(name)) throw new Error(`${name} ${WITHHELD} Go on without it, or call blocked.`);
      return toolOf(server, name, definition);
    },
    async close() {
      await Promise.allSettled([...connections.values()].map((connection) => connection.close()));
    },
  };
}
