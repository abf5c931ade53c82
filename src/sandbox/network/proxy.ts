// A sandbox's way out: an HTTP proxy, and a plain forward for each granted port of this machine.

import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { type ConnectionAttempt, parseHost, type Target } from '../../schema/access.ts';
import { attempt, messageOf } from '../../util/errors.ts';
import { oneLine } from '../../util/text.ts';
import { connectTo, type Route, refusalOf, requestAlong, routeTo } from './egress.ts';
import { splice } from './splice.ts';

export interface Proxy {
  /** Takes a connection that speaks the proxy's protocol. */
  proxy(socket: Socket): void;
  forward(socket: Socket, target: Target): void;
}

export function openProxy(hosts: string[], onAttempt: (contact: ConnectionAttempt) => void): Proxy {
  /** Throws what to answer with. */
  async function admit(target: Target | undefined, isTls: boolean): Promise<Route> {
    if (!target)
      throw Object.assign(new Error('assay takes only http and https, to a plain host name.'), { status: 400 });
    const route = await routeTo(hosts, target, isTls);
    onAttempt(route.contact);
    if (route.contact.needs) throw Object.assign(new Error(refusalOf(route.contact)), { status: 403 });
    return route;
  }
  const statusOf = (error: unknown): number => (error as { status?: number }).status ?? 502;

  const server = createServer({ requestTimeout: 0 }, async (incoming, answer) => {
    const fail = (error: unknown): void => {
      if (answer.writableEnded) return;
      const isAnswered = attempt(() => answer.writeHead(statusOf(error)).end(`${messageOf(error)}\n`));
      if (!isAnswered) answer.destroy();
    };
    try {
      const url = URL.canParse(incoming.url ?? '') ? new URL(incoming.url as string) : undefined;
      const route = await admit(url?.protocol === 'http:' ? parseHost(url.host) : undefined, false);
      const outgoing = await requestAlong(route, url as URL, {
        method: incoming.method,
        headers: endToEnd(incoming.headers),
      });
      outgoing.on('error', fail);
      answer.on('close', () => outgoing.destroy());
      const [response] = (await once(incoming.pipe(outgoing), 'response')) as [IncomingMessage];
      response.on('error', fail).pipe(answer.writeHead(response.statusCode ?? 502, endToEnd(response.headers)));
    } catch (error) {
      fail(error);
    }
  });
  server.on('connect', async ({ url = '' }, client: Duplex, head: Buffer) => {
    try {
      const target = parseHost(url);
      const remote = await connectTo(await admit(target, target?.port !== 80));
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      remote.write(head);
      splice(client, remote);
    } catch (error) {
      client.end(
        `HTTP/1.1 ${statusOf(error)} ${oneLine(messageOf(error))}\r\nconnection: close\r\n\r\n${messageOf(error)}\n`,
      );
    }
  });
  return {
    proxy(socket) {
      server.emit('connection', socket);
    },
    forward(socket, target) {
      admit(target, false)
        .then((route) => connectTo(route))
        .then(
          (remote) => splice(socket, remote),
          () => socket.destroy(),
        );
    },
  };
}

const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(
    Object.entries(headers).filter(([name]) => !/^(proxy-.*|connection|keep-alive|upgrade|trailer)$/.test(name)),
  );
