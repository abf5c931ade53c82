// `sensitivity: local`: refuses a model or a server that is not on the person's own machines.
import { getProxyForUrl } from 'proxy-from-env';
import { listsHost, parseHost } from '../schema/access.ts';
import { SetupError } from '../util/errors.ts';

const isLoopback = (name: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/.test(name);

/** It goes by the address as written, so that not even a name is looked up. */
export function refuseRemote(what: string, address: string, localHosts: string[], userConfig: string): void {
  const { host, protocol } = new URL(address);
  const { name = '', port = protocol === 'https:' ? 443 : 80 } = parseHost(host) ?? {};
  if (!isLoopback(name) && listsHost(localHosts, { name, port }) && getProxyForUrl(address))
    throw new SetupError(
      `The task has \`sensitivity: local\`, and ${what} would be reached through your proxy. Add ${name} to NO_PROXY.`,
    );
  if (!isLoopback(name) && !listsHost(localHosts, { name, port }))
    throw new SetupError(
      `The task has \`sensitivity: local\`, and ${what} is at ${host}. Choose one on this machine or, if that one is yours, add it to \`localHosts\` in ${userConfig}.`,
    );
}
