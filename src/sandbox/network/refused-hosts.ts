// Guesses, from what a failed command printed, which hosts it lacked.

import { gather } from '../../ecosystems/lookup.ts';
import {
  type ConnectionAttempt,
  isLocalhost,
  LEAST_PORT,
  listsHost,
  parseHost,
  showHost,
} from '../../schema/access.ts';

export const NO_ROUTE = /Could not resolve host|EAI_AGAIN|Temporary failure in name resolution|Network is unreachable/i;
const NO_ANSWER = /ECONNREFUSED|Connection refused|(Failed to|Couldn't) connect/i;
/** What package managers say when they are offline, and name no host; and their own registries. */
const OFFLINE = gather(({ tools }) => tools?.offline);
const NAMED =
  /(?:https?:\/\/(?:[^/\s@]*@)?|EAI_AGAIN |ECONNREFUSED |resolve host: |host='|lookup )(\[[\da-f:]+\]|[\w.-]+)(?::|', port=)?(\d+)?/gi;

/** With no proxy to ask, the hosts that a failed command seems to have wanted. */
export function likelyRefused(output: string, command: string, granted: string[]): ConnectionAttempt[] {
  const tail = output.slice(-4000);
  const registries = OFFLINE.find(({ message }) => message.test(tail))?.hosts;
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
