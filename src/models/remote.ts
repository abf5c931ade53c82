// A model behind HTTP: one request in, one reply or fault out.

import {
  type Image,
  imagesOf,
  inputTokens,
  type ModelChoice,
  type ModelFault,
  type Prompt,
  type Reply,
  type Usage,
} from '../schema/messages.ts';
import { once } from '../util/once.ts';
import { estimateTokens } from '../util/text.ts';
import { MB } from '../util/units.ts';
import { connectionFault, serverFault } from './faults.ts';
import { anthropic } from './formats/anthropic.ts';
import { chat } from './formats/chat.ts';
import { bodyBuilder } from './formats/request-body.ts';
import { responses } from './formats/responses.ts';
import type { Draft, Transport, Wire } from './formats/wire.ts';
import { repairHistory } from './history.ts';
import { readBody, send } from './http.ts';
import type { Model, ModelOutcome, OnText, RequestOptions } from './model.ts';
import { cacheSavings, costOf, findListing, type PriceListing, quoteFor } from './prices.ts';
import { type Endpoint, endpointOf, withKey, withRoute } from './providers.ts';
import { newCallId, readDraft } from './read-reply.ts';
import { readStream } from './stream.ts';
import { discoverWindow } from './window.ts';

const azure: typeof responses = { ...responses, headers: (key) => ({ 'api-key': key ?? '' }) };
const WIRES = { anthropic, responses, chat, azure };
const SDKS = { gemini: () => import('./formats/sdk-google.ts'), converse: () => import('./formats/sdk-bedrock.ts') };
const MAX_OUTPUT_TOKENS = 32_000;
/** The longest reply to reckon with, from a format that is sent no limit. */
const LONGEST_REPLY_TOKENS = 128_000;
/** A local server can spend many silent minutes reading a long prompt. */
const IDLE_SECONDS = { hosted: 600, selfHosted: 3600 };
/** For estimates: an image costs about as much as this much text, whatever its size in bytes. */
const IMAGE_AS_CHARACTERS = 6000;

const REFUSED_IMAGE = /image|\bvision|multi-?modal|must be a string|after role/i;
const NAMES_CAP = /max_?(completion_|output_?)?tokens|maximum tokens/i;
const UNKNOWN_FIELD = /unsupported|not supported|unknown|unrecognized|not permitted|not allowed/i;
const REFUSED_SIGNATURE = /invalid `signature` in `thinking`/i;

interface RemoteOptions {
  signal?: AbortSignal;
  env: NodeJS.ProcessEnv;
  priceTable: string;
  userAgent: string;
}

export async function remoteModel(
  choice: ModelChoice,
  { env, priceTable, userAgent, signal }: RemoteOptions,
): Promise<Model> {
  const endpoint = withKey(endpointOf(choice, env), env);
  const isLocalPreset = endpoint.selfHosted && endpoint.provider !== 'openai-compatible';
  const tiers = once((): PriceListing['tiers'] => {
    if (choice.price) return [{ ...choice.price, above: 0 }];
    return isLocalPreset
      ? []
      : (findListing(priceTable, endpoint.pricedAs ?? [endpoint.provider], endpoint.id)?.tiers ?? []);
  });
  const window = choice.contextWindow ?? (endpoint.selfHosted ? await discoverWindow(endpoint, signal) : null) ?? null;
  const longestReply = endpoint.wire === 'anthropic' ? MAX_OUTPUT_TOKENS : LONGEST_REPLY_TOKENS;
  return {
    name: choice.name,
    window,
    pricing() {
      if (tiers().length > 0) return 'known';
      return isLocalPreset ? 'free' : 'unknown';
    },
    quote: (tokens) => quoteFor(tokens, Math.min(longestReply, window ?? longestReply), tiers()),
    request: requester(endpoint, choice.name, tiers, await transportFor(endpoint, env, userAgent)),
  };
}

async function transportFor(endpoint: Endpoint, env: NodeJS.ProcessEnv, userAgent: string): Promise<Transport> {
  if (endpoint.wire === 'gemini' || endpoint.wire === 'converse') {
    const [sdk, { connect }] = await Promise.all([import('./formats/sdk.ts'), SDKS[endpoint.wire]()]);
    return sdk.sdkTransport(connect, endpoint, env, userAgent);
  }
  const wire = WIRES[endpoint.wire] as Wire;
  const url = withRoute(endpoint.baseUrl, wire.path);
  const headers = {
    accept: 'text/event-stream',
    'user-agent': userAgent,
    ...wire.headers(endpoint.key),
    ...endpoint.headers,
  };
  let buildBody = bodyBuilder(wire);
  return {
    optional: wire.optional,
    clearCache() {
      buildBody = bodyBuilder(wire);
    },
    async request(prompt, options, { draft, onText, signal, idleSeconds }) {
      const body = buildBody(prompt, options);
      const response = await send({ url, headers, body, idleSeconds, signal });
      if (response.statusCode !== 200)
        return serverFault(endpoint, await readBody(response, MB), response.statusCode, response.headers);
      await readStream(response, draft, wire.reader(draft, onText));
      return body.length;
    },
  };
}

function requester(
  endpoint: Endpoint,
  name: string,
  tiers: () => PriceListing['tiers'],
  transport: Transport,
): Model['request'] {
  const idleSeconds = endpoint.selfHosted ? IDLE_SECONDS.selfHosted : IDLE_SECONDS.hosted;
  const { provider, id } = endpoint;
  const options = {
    provider,
    id,
    maxOutputTokens: MAX_OUTPUT_TOKENS,
    cacheKey: `assay-${newCallId()}`,
    omitted: new Set<string>(),
  };
  const imageSizes = new Map<string, number>();
  const stale = new WeakSet<object>();
  /** The highest cap on a reply that this model is thought to take. */
  let highestCap = Number.POSITIVE_INFINITY;

  /** Gives up whatever optional part of the request a refusal names, once each. */
  function adaptToRefusal(fault: ModelFault, replies: Reply[], cap?: number): ModelFault {
    // llama.cpp refuses an image with a 500.
    if (fault.kind !== 'rejected' && !/image input is not supported/.test(fault.message)) return fault;
    const allowed = Number(
      /(?:max_tokens: \d+ >|tokens you requested exceeds the model limit of) (\d+)/.exec(fault.message)?.[1],
    );
    const optional = { ...transport.optional, ...(imageSizes.size > 0 ? { images: REFUSED_IMAGE } : {}) };
    const part = Object.entries(optional).find(
      ([name, named]) => !options.omitted.has(name) && named.test(fault.message),
    )?.[0];
    // Claude's thinking is bound to all that came before it, so an eviction spoils it. Later thinking is valid again.
    const signed = replies.flatMap(({ native }) => (native && !stale.has(native) ? [native] : []));
    if (REFUSED_SIGNATURE.test(fault.message) && signed.length > 0) for (const native of signed) stale.add(native);
    else if (allowed < options.maxOutputTokens) options.maxOutputTokens = allowed;
    else if (cap && NAMES_CAP.test(fault.message) && !UNKNOWN_FIELD.test(fault.message))
      highestCap = lowerCap(cap, fault.message);
    else if (part) options.omitted.add(part);
    else return fault;
    transport.clearCache?.();
    imageSizes.clear();
    return { kind: 'adjusted', message: fault.message };
  }

  async function requestOnce(
    prompt: Prompt,
    { signal, readBlob, onText, maxOutputTokens: wanted }: RequestOptions,
  ): Promise<ModelOutcome> {
    const outputCap = wanted && Math.min(wanted, highestCap);
    const maxOutputTokens = Math.min(options.maxOutputTokens, outputCap ?? options.maxOutputTokens);
    const base64 = ({ blob }: Image): string => {
      const data = readBlob(blob).toString('base64');
      imageSizes.set(blob, data.length);
      return data;
    };
    const draft: Draft = { text: '', reasoning: '', calls: [] };
    let streamed = 0;
    const countText: OnText = (text, part) => {
      if (typeof text !== 'string') throw new TypeError('not text');
      streamed += text.length;
      onText?.(text, part);
    };
    const replies = prompt.messages.flatMap((message) => (message.role === 'assistant' ? message.reply : []));
    const repaired = { ...prompt, messages: repairHistory(prompt.messages, name, stale) };
    const bytes = await transport.request(
      repaired,
      { ...options, maxOutputTokens, outputCap, base64 },
      { draft, onText: countText, signal, idleSeconds },
    );
    if (typeof bytes !== 'number') return { fault: adaptToRefusal(bytes, replies, outputCap) };

    const images = prompt.messages.flatMap(imagesOf).flatMap(({ blob }) => imageSizes.get(blob) ?? []);
    const sent = images.reduce((size, image) => size - image + IMAGE_AS_CHARACTERS, bytes);
    const usage = usageOf(draft, tiers(), sent, streamed);
    if (draft.error)
      return {
        fault: adaptToRefusal(serverFault(endpoint, draft.error, undefined, draft.headers), replies, outputCap),
        usage: streamed > 0 ? usage : undefined,
      };
    const tools = prompt.tools.map((tool) => tool.name);
    const usedIds = new Set(replies.flatMap(({ calls }) => calls.map(({ id }) => id)));
    return { ...readDraft(draft, name, tools, usedIds), usage, savedUsd: cacheSavings(usage, tiers()) };
  }

  return (prompt, request) =>
    requestOnce(prompt, request).catch((error) => ({ fault: connectionFault(endpoint, error) }));
}

/** The limit that a refusal names, or else half. */
function lowerCap(cap: number, refusal: string): number {
  const named = (refusal.match(/\d{4,}/g) ?? []).map(Number).filter((tokens) => tokens < cap);
  return named.length > 0 ? Math.max(...named) : Math.ceil(cap / 2);
}

function usageOf(draft: Draft, tiers: PriceListing['tiers'], sent: number, streamed: number): Usage {
  const reported = draft.usage && { ...draft.usage, costUsd: draft.usage.costUsd ?? null };
  const isValid =
    reported &&
    inputTokens(reported) > 0 &&
    Object.values({ ...reported, costUsd: reported.costUsd ?? 0 }).every((n) => typeof n === 'number' && n >= 0);
  const received = Math.max(streamed, draft.text.length + draft.reasoning.length);
  const usage: Usage = isValid
    ? reported
    : {
        input: estimateTokens(Math.max(0, sent)),
        cacheRead: 0,
        cacheWrite: 0,
        output: estimateTokens(received),
        costUsd: null,
        estimated: true,
      };
  // A stream that broke off never gave its last count, and what it had sent is billed.
  if (!draft.finish) usage.output = Math.max(usage.output, estimateTokens(received));
  return { ...usage, costUsd: usage.costUsd ?? costOf(usage, tiers) };
}
