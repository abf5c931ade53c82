// Reads a reply that arrives as server-sent events, or as one JSON body.
import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { LIMITS } from '../schema/limits.ts';
import { formatBytes } from '../util/units.ts';
import { type Draft, parseJson } from './formats/wire.ts';

/** How long to wait for usage figures after a finish reason, from a server that then never closes the stream. */
const GRACE_MS = 3000;

/** Feeds a response's events to `onEvent` until the reply is over, however it ends. A broken one sets `draft.error`. */
export function readStream(response: IncomingMessage, draft: Draft, onEvent: (event: unknown) => void): Promise<void> {
  draft.headers = response.headers;
  return new Promise((resolve) => {
    let size = 0;
    let grace: NodeJS.Timeout | undefined;
    /** The body so far, for as long as it has shown no event. */
    let unframed: string | undefined = '';

    const readData = (data: string, isError = false): void => {
      if (draft.closed || draft.error || !data.trim()) return;
      if (data.trim() === '[DONE]') {
        draft.closed = true;
        return;
      }
      const event = parseJson(data);
      try {
        if (typeof event !== 'object' || event === null) throw new TypeError('not an object');
        onEvent(event);
        if (isError) draft.error ??= event;
      } catch {
        // Skipping it could drop a piece from the middle of a command.
        draft.error = `the reply is not in this provider's format: ${data.slice(0, 200)}`;
      }
    };
    const parser = createParser({
      onEvent({ event, data }) {
        unframed = undefined;
        if (event !== 'ping') readData(data, event === 'error');
      },
      onError({ field, value }) {
        if (field === 'error') readData(value ?? '', true); // older llama.cpp
      },
    });

    response.setEncoding('utf8').on('data', (chunk: string) => {
      size += chunk.length;
      if (unframed !== undefined) unframed += chunk;
      parser.feed(chunk);
      if (size > LIMITS.replyBytes) draft.error ??= `the reply is longer than ${formatBytes(LIMITS.replyBytes)}`;
      if (draft.finish || draft.closed) grace ??= setTimeout(() => response.destroy(), GRACE_MS).unref();
      if (draft.error) response.destroy();
      // The end usually comes with the last event, and waiting that instant frees the connection for the next request.
      else if (draft.closed) setImmediate(resolve);
    });
    response.on('end', () => {
      parser.feed('\n\n');
      if (unframed && !unframed.startsWith(':')) readData(unframed);
    });
    response.on('error', () => {}); // a reply cut short has no finish, which is how it is recognised
    response.on('close', () => {
      clearTimeout(grace);
      resolve();
    });
  });
}
