// Sends a request through one of the AI SDK's provider packages. The bytes still travel by our own `send`.

import type { IncomingMessage } from 'node:http';
import { ReadableStream } from 'node:stream/web';
import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';
import { LIMITS } from '../../schema/limits.ts';
import type { ModelFault, ToolSpec } from '../../schema/messages.ts';
import { codeOf, messageOf, SetupError } from '../../util/errors.ts';
import { oneLine, shorten } from '../../util/text.ts';
import { formatBytes, MB } from '../../util/units.ts';
import { connectionFault, serverFault } from '../faults.ts';
import { readBody, send } from '../http.ts';
import type { Endpoint } from '../providers.ts';
import { sdkPrompt, sdkReader } from './sdk-shapes.ts';
import type { Transport } from './wire.ts';

export interface Sdk {
  model(fetch: typeof globalThis.fetch): LanguageModelV3;
  /** Changes the body that the package wrote. */
  amend?(body: string, tools: ToolSpec[]): string;
  /** For Claude, which caches only up to a mark. */
  cacheMark?: SharedV3ProviderOptions;
}

/** Finds the credentials. Whatever it adds to `secrets` is kept out of messages. */
export type Connect = (endpoint: Endpoint, env: NodeJS.ProcessEnv, secrets: Set<string | undefined>) => Promise<Sdk>;

/** The cause is left out, since a parser's complaint can quote the file that holds the secret. */
export const noCredentials = (cloud: string, remedy: string) => (): never => {
  throw new SetupError(`No usable ${cloud} credentials were found. ${remedy}`);
};

export async function sdkTransport(
  connect: Connect,
  endpoint: Endpoint,
  env: NodeJS.ProcessEnv,
  userAgent: string,
): Promise<Transport> {
  const secrets = new Set([endpoint.key]);
  const { model, amend, cacheMark } = await connect(endpoint, env, secrets);
  const mask = (text: string): string =>
    [...secrets].reduce<string>(
      (rest, secret) => (secret && secret.length > 7 ? rest.replaceAll(secret, '***') : rest),
      text,
    );

  const request: Transport['request'] = async (prompt, options, { draft, onText, signal, idleSeconds }) => {
    let sent = 0;
    let response: IncomingMessage | undefined;
    let refusal: ModelFault | undefined;

    async function* chunks(source: IncomingMessage): AsyncGenerator<Buffer> {
      let size = 0;
      for await (const chunk of source) {
        size += chunk.length;
        if (size > LIMITS.replyBytes) throw new Error(`the reply is longer than ${formatBytes(LIMITS.replyBytes)}`);
        yield chunk;
      }
    }
    const fetch: typeof globalThis.fetch = async (url, init) => {
      const headers: Record<string, string> = {
        ...Object.fromEntries(new Headers(init?.headers)),
        'user-agent': userAgent,
      };
      secrets.add(/^Bearer (.+)/.exec(headers.authorization ?? '')?.[1]);
      const body = Buffer.from(amend?.(String(init?.body), prompt.tools) ?? String(init?.body));
      sent = body.length;
      response = await send({ url: new URL(String(url)), headers, body, idleSeconds, signal });
      // Given the generator itself, Node 20's Response throws where nothing can catch it if the reader stops early.
      if (response.statusCode === 200) return new Response(ReadableStream.from(chunks(response)));
      refusal = serverFault(endpoint, mask(await readBody(response, MB)), response.statusCode, response.headers);
      throw new Error('refused');
    };

    try {
      const { stream } = await model(fetch).doStream({
        prompt: sdkPrompt(prompt, options, options.omitted.has('cache') ? undefined : cacheMark),
        tools: prompt.tools.map(({ parameters, ...tool }) => ({ type: 'function', ...tool, inputSchema: parameters })),
        // Claude's default is too small for a file. The others' limits vary, so they keep their own.
        maxOutputTokens: cacheMark ? options.maxOutputTokens : options.outputCap,
        includeRawChunks: true,
      });
      const readPart = sdkReader(draft, onText);
      for await (const part of stream) {
        readPart(part);
        if (draft.error) break;
      }
      draft.error &&= mask(JSON.stringify(draft.error));
      return sent;
    } catch (error) {
      if (refusal) return refusal;
      // The packages wrap what `send` throws, and its code decides the remedy.
      const cause = (sent && (error as Error).cause) || error;
      const message = shorten(oneLine(mask(messageOf(cause))), 500) || 'no explanation';
      if (sent) return connectionFault(endpoint, Object.assign(new Error(message), { code: codeOf(cause) }));
      const isTransient = /^5\d\d |\bE(CONN|TIMEDOUT|NOTFOUND|AI_AGAIN|\w+UNREACH)/.test(`${codeOf(error)} ${message}`);
      const kind = isTransient ? 'dropped' : 'auth';
      return { kind, message: `Signing in to ${endpoint.provider} failed: ${message}. Check ${endpoint.keyVariable}.` };
    } finally {
      response?.destroy();
    }
  };
  return { request, optional: cacheMark ? { cache: /prompt caching|cachePoint/i } : {} };
}
