// `assay acp`: the Agent Client Protocol, on stdin and stdout.

import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { locatePlaces } from '../../config/places.ts';
import { runIds } from '../../record/runs.ts';
import { printStack } from '../../util/debug.ts';
import { attempt, messageOf, SetupError, stackOf } from '../../util/errors.ts';
import { VERSION } from '../../util/package.ts';
import type { Args } from '../cli/args.ts';
import { interruptedExit, watchSignals } from '../cli/signals.ts';
import { type Editor, Thread } from './thread.ts';

const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { close: {} },
};
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;
const NOT_FOUND = -32002;

/** The SDK would say only "Internal error", and the remedy is in the message. */
const withErrorMessage = <T>(handle: () => Promise<T>): Promise<T> =>
  handle().catch((error) => {
    if (error instanceof acp.RequestError) throw error;
    printStack(stackOf(error));
    throw new acp.RequestError(error instanceof SetupError ? INVALID_PARAMS : INTERNAL_ERROR, messageOf(error));
  });

export async function serve(args: Args): Promise<number> {
  const { agent, client } = acp.methods;
  const threads = new Map<string, Thread>();
  const editor: Editor = {
    update: (notification) => connection.client.notify(client.session.update, notification),
    requestPermission: (request) => connection.client.request(client.session.requestPermission, request),
  };

  function threadOf({ sessionId }: { sessionId: string }): Thread {
    const thread = threads.get(sessionId);
    if (thread) return thread;
    throw new acp.RequestError(
      NOT_FOUND,
      `There is no open session ${sessionId}. Make one with session/new, or load it.`,
    );
  }

  async function open({ cwd, mcpServers }: acp.NewSessionRequest, id?: string): Promise<string> {
    if (!isAbsolute(cwd) || !attempt(() => statSync(cwd).isDirectory()))
      throw new SetupError(`cwd must be the full path of a folder, and ${cwd} is not.`);
    const places = locatePlaces(cwd, process.env);
    const isLoaded = id !== undefined && runIds(places.runs).includes(id);
    if (id !== undefined && !isLoaded && !threads.has(id))
      throw acp.RequestError.resourceNotFound(`session ${id}, in ${places.repository}`);
    await threads.get(id ?? '')?.close();
    const thread = new Thread(editor, args, places, mcpServers, id);
    await thread.prepare(isLoaded);
    threads.set(thread.controller.id, thread);
    // Once the client has the session's id.
    setTimeout(() => thread.offerCommands());
    return thread.controller.id;
  }

  const connection: acp.AgentConnection = acp
    .agent({ name: 'assay' })
    .onRequest(agent.initialize, () => ({
      protocolVersion: acp.PROTOCOL_VERSION,
      agentCapabilities: CAPABILITIES,
      agentInfo: { name: 'assay', version: VERSION },
      authMethods: [],
    }))
    .onRequest(agent.session.new, ({ params }) => withErrorMessage(async () => ({ sessionId: await open(params) })))
    .onRequest(agent.session.load, ({ params }) =>
      withErrorMessage(() => open(params, params.sessionId).then(() => ({}))),
    )
    .onRequest(agent.session.prompt, ({ params }) =>
      withErrorMessage(async () => threadOf(params).prompt(params.prompt)),
    )
    // The thread is kept, since a client may prompt it again.
    .onRequest(agent.session.close, ({ params }) =>
      withErrorMessage(async () => threadOf(params).close()).then(() => ({})),
    )
    .onNotification(agent.session.cancel, ({ params }) => threads.get(params.sessionId)?.cancel())
    .connect(
      acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>),
    );

  const signal = watchSignals();
  await Promise.race([connection.closed, new Promise((resolve) => signal.addEventListener('abort', resolve))]);
  await Promise.all([...threads.values()].map((thread) => thread.close()));
  process.stdin.destroy();
  const { reason } = connection.signal;
  if (reason instanceof acp.MessageTooLargeError) throw new SetupError(`${reason.message}. Send fewer images at once.`);
  return interruptedExit(signal) ?? 0;
}
