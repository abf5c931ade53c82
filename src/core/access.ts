// What a sandbox may reach beyond itself. Only a person, or a judge under a ceiling that a person set, widens it.
import { isInside } from './paths.ts';
import { shellQuote } from './text.ts';

export interface Allow {
  hosts: string[];
  env: string[];
  read: string[];
  write: string[];
}

export const KINDS = ['hosts', 'env', 'read', 'write'] as const;

const byKind = (make: (kind: keyof Allow) => string[]): Allow =>
  Object.fromEntries(KINDS.map((kind) => [kind, make(kind)])) as unknown as Allow;

export const joined = (...all: (Partial<Allow> | undefined)[]): Allow =>
  byKind((kind) => [...new Set(all.flatMap((allow) => allow?.[kind] ?? []))]);

export const isEmpty = (allow: Allow): boolean => KINDS.every((kind) => allow[kind].length === 0);

export interface Target {
  /** In lower case, and an IPv6 address without its brackets. */
  name: string;
  port?: number;
}

const LABELS = String.raw`(?:[a-z\d_](?:[a-z\d_-]{0,61}[a-z\d])?\.)`;
const HOST = new RegExp(
  String.raw`^(\*\.${LABELS}+[a-z][a-z\d-]*|${LABELS}*[a-z\d][a-z\d-]*|\[[\da-f:.]+\])(?::(\d{1,5}))?$`,
);

/** HOST or HOST:PORT, where `*.example.org` stands for every name below that one. */
export function parseHost(entry: string): Target | undefined {
  const [, name, port] = HOST.exec(entry.toLowerCase()) ?? [];
  if (!name || Number(port) < 1 || Number(port) > 65_535) return undefined;
  // An address has one spelling, so that 0x7f.1 cannot pass for a name.
  const canonical = URL.canParse(`http://${name}`) ? new URL(`http://${name}`).hostname : undefined;
  if (!canonical || (canonical !== name && !name.startsWith('['))) return undefined;
  return { name: canonical.replace(/^\[|\]$/g, ''), port: port ? Number(port) : undefined };
}

export const showHost = ({ name, port }: Target): string =>
  `${name.includes(':') ? `[${name}]` : name}${port ? `:${port}` : ''}`;

export const isLocalhost = (name: string): boolean => ['localhost', '127.0.0.1', '::1'].includes(name);

/** A sandbox has no capabilities, so it can listen on, and so forward, no lower one. */
export const LEAST_PORT = 1024;

export function listsHost(entries: string[], { name, port }: Target): boolean {
  return entries.some((entry) => {
    const listed = parseHost(entry);
    if (!listed || (listed.port !== undefined && listed.port !== port)) return false;
    if (listed.name.startsWith('*.')) return name.endsWith(listed.name.slice(1));
    return listed.name === name || (isLocalhost(listed.name) && isLocalhost(name));
  });
}

/** The part of `wanted` that `held` does not cover. */
export const beyond = (wanted: Allow, held: Allow): Allow =>
  byKind((kind) =>
    wanted[kind].filter((item) => {
      if (kind === 'hosts') return !listsHost(held.hosts, parseHost(item) ?? { name: '' });
      if (kind === 'env') return !held.env.includes(item);
      return ![...held.write, ...held[kind]].some((folder) => isInside(item, folder));
    }),
  );

const VERBS = { hosts: 'connect to', env: 'read the variable', read: 'read', write: 'write to' };

export const describeAllow = (allow: Allow): string[] =>
  KINDS.flatMap((kind) => allow[kind].map((item) => `${VERBS[kind]} ${item}`));

/** What a person would pass, or write in a contract, to grant it. */
export const howToGrant = (allow: Allow): string =>
  [
    ...allow.hosts.map((host) => `--allow-host ${shellQuote(host)}`),
    ...KINDS.slice(1).flatMap((kind) => allow[kind].map((item) => `--allow-${kind} ${shellQuote(item)}`)),
  ].join(' ');

/** A connection that a sandbox asked for. `needs` is the entry of `allow.hosts` that a refused one lacks. */
export interface Contact {
  host: string;
  needs?: string;
  reason: string;
}

export const NO_ROUTE = /Could not resolve host|EAI_AGAIN|Temporary failure in name resolution|Network is unreachable/i;
const NO_ANSWER = /ECONNREFUSED|Connection refused|(Failed to|Couldn't) connect/i;
/** What package managers say when they are offline, and name no host; and their own registries. */
const OFFLINE: [RegExp, string[]][] = [
  [/from versions: none|network (connectivity is|was) disabled/i, ['pypi.org', 'files.pythonhosted.org']],
  [/using offline mode|--offline was specified/, ['index.crates.io', 'static.crates.io']],
];
const NAMED =
  /(?:https?:\/\/(?:[^/\s@]*@)?|EAI_AGAIN |ECONNREFUSED |resolve host: |host='|lookup )(\[[\da-f:]+\]|[\w.-]+)(?::|', port=)?(\d+)?/gi;

/** With no proxy to ask, the hosts that a failed command seems to have wanted. */
export function likelyRefused(output: string, command: string, granted: string[]): Contact[] {
  const tail = output.slice(-4000);
  const registries = OFFLINE.find(([sign]) => sign.test(tail))?.[1];
  if (!registries && !NO_ROUTE.test(tail) && !NO_ANSWER.test(tail)) return [];
  const named = [...`${command.slice(0, 2000)}\n${tail}`.matchAll(NAMED)].flatMap(
    ([, name, port]) => parseHost(`${name?.replace(/\.$/, '')}${port ? `:${port}` : ''}`) ?? [],
  );
  const lacking = named.filter(
    (host) =>
      ((host.port ?? 0) >= LEAST_PORT || !isLocalhost(host.name)) &&
      !listsHost(granted, host) &&
      !/^(docs|help|www)\./.test(host.name),
  );
  const implied = lacking.length === 0 ? (registries ?? []) : [];
  const shown = lacking.map(({ name, port }) =>
    showHost(isLocalhost(name) ? { name: 'localhost', port } : { name, port }),
  );
  const hosts = new Set([...shown, ...implied.filter((name) => !listsHost(granted, { name, port: 443 }))]);
  return [...hosts].slice(0, 3).map((host) => ({
    host,
    needs: host.replace(/(?<!^localhost):(80|443)$/, ''),
    reason: host.startsWith('localhost:')
      ? "nothing listens there in the sandbox, and the machine's own port is not granted"
      : 'it is not on the list of hosts',
  }));
}
