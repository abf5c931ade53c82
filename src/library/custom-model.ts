// Adapts a library user's own model to the `Model` interface.

import * as v from 'valibot';
import type { Model, ModelOutcome, RequestOptions } from '../models/model.ts';
import type { Message, Prompt } from '../schema/messages.ts';
import { abortable } from '../util/async.ts';
import { messageOf, SetupError } from '../util/errors.ts';
import { estimateTokens } from '../util/text.ts';
import type * as Api from './api.d.ts';

const figure = v.pipe(v.number(), v.finite(), v.minValue(0));
const Call = v.object({ name: v.string(), arguments: v.optional(v.record(v.string(), v.unknown()), {}) });
const Reply = v.strictObject({
  text: v.nullish(v.string(), ''),
  calls: v.nullish(v.array(Call), []),
  usage: v.nullish(
    v.object({
      input: figure,
      output: figure,
      cacheRead: v.optional(figure, 0),
      cacheWrite: v.optional(figure, 0),
      costUsd: v.nullish(figure, null),
    }),
  ),
});

export function customModel(own: Api.Model): Model & Pick<Api.Model, 'isLocal'> {
  if (typeof own.name !== 'string' || typeof own.request !== 'function')
    throw new SetupError('`model` must be PROVIDER/ID, or an object with a `name` and a `request` function.');
  const name = `custom/${own.name}`;

  async function ask(
    prompt: Prompt,
    { signal, readBlob, onText, repliesSoFar = 0 }: RequestOptions,
  ): Promise<ModelOutcome> {
    const given = { ...prompt, messages: prompt.messages.flatMap((message) => published(message, readBlob)) };
    const context = { signal, onText: (text: string) => onText?.(text, 'text') };
    const parsed = v.safeParse(Reply, await abortable(signal, () => own.request(structuredClone(given), context)));
    if (!parsed.success)
      throw new Error(`its reply is not { text, calls, usage }, at \`${v.getDotPath(parsed.issues[0]) ?? 'the top'}\``);
    const { text, calls, usage } = parsed.output;
    const size = (part: unknown): number => estimateTokens(JSON.stringify(part).length);
    return {
      reply: {
        model: name,
        text,
        reasoning: '',
        calls: calls.map((call, at) => ({ id: `call_${repliesSoFar + 1}_${at + 1}`, ...call })),
      },
      usage: usage ?? {
        input: size(prompt),
        cacheRead: 0,
        cacheWrite: 0,
        output: size(parsed.output),
        costUsd: null,
        estimated: true,
      },
    };
  }
  return {
    name,
    isLocal: own.isLocal,
    window: own.contextWindow ?? null,
    pricing: () => 'free',
    request: (...args) =>
      ask(...args).catch((error) => ({ fault: { kind: 'rejected', message: `${name} failed: ${messageOf(error)}` } })),
  };
}

function published(message: Message, readBlob: (id: string) => Buffer): Api.Message[] {
  if (message.role === 'user') return [{ role: 'user', text: message.text }];
  if (message.role === 'assistant')
    return [{ role: 'assistant', text: message.reply.text, calls: message.reply.calls }];
  return message.results.map(({ image, ...result }) => ({
    role: 'tool',
    ...result,
    ...(image && { image: { mediaType: image.mediaType, data: readBlob(image.blob) } }),
  }));
}
