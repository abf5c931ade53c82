// Between assay's messages and the AI SDK's. It only converts: read-reply.ts validates.

import type {
  LanguageModelV3Message,
  LanguageModelV3ReasoningPart,
  LanguageModelV3StreamPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import type { Message, Prompt, Reply, ToolResult } from '../../schema/messages.ts';
import type { OnText } from '../model.ts';
import { withoutRefusedImages } from './request-body.ts';
import { type Draft, EMPTY_REPLY, type EncodeOptions } from './wire.ts';

type TextPart = LanguageModelV3TextPart | LanguageModelV3ReasoningPart;
/** A call keeps only its place and its signature: eviction may change the rest. */
type Native = TextPart | Pick<LanguageModelV3ToolCallPart, 'type' | 'providerOptions'>;

const FINISHES: Record<string, Draft['finish']> = {
  stop: 'complete',
  'tool-calls': 'complete',
  length: 'length',
  'content-filter': 'refused',
  model_context_window_exceeded: 'overflow',
};
const CODES: Record<string, number | string> = {
  throttlingException: 429,
  serviceUnavailableException: 503,
  validationException: 'invalid_request',
};

export function sdkPrompt(
  { system, messages }: Prompt,
  options: EncodeOptions,
  cacheMark?: SharedV3ProviderOptions,
): LanguageModelV3Message[] {
  const encode = (message: Message, index: number): LanguageModelV3Message => {
    if (message.role === 'user') {
      const files = (message.images ?? []).map((image) => ({
        type: 'file' as const,
        mediaType: image.mediaType,
        data: options.base64(image),
      }));
      return { role: 'user', content: [{ type: 'text', text: message.text }, ...files] };
    }
    if (message.role === 'assistant') return { role: 'assistant', content: replyParts(message.reply) };
    const { calls } = (messages[index - 1] as { reply: Reply }).reply;
    const nameOf = (result: ToolResult): string => calls.find(({ id }) => id === result.id)?.name ?? '';
    return { role: 'tool', content: message.results.map((result) => resultPart(result, nameOf(result), options)) };
  };
  // As on Anthropic's own wire: the system prompt, this request's end and the previous one's.
  const marked = [0, messages.length, messages.length - 2];
  return [
    { role: 'system' as const, content: system },
    ...messages.map((message, index) => encode(withoutRefusedImages(message, options), index)),
  ].map((message, index) => (marked.includes(index) ? { ...message, providerOptions: cacheMark } : message));
}

function replyParts(reply: Reply): (TextPart | LanguageModelV3ToolCallPart)[] {
  const calls = reply.calls.map(({ id, name, arguments: input }) => ({
    type: 'tool-call' as const,
    toolCallId: id,
    toolName: name,
    input,
  }));
  const original = (reply.native as Native[] | undefined) ?? [{ type: 'text', text: reply.text }];
  const parts = original.flatMap((part): (TextPart | LanguageModelV3ToolCallPart)[] => {
    if (part.type === 'tool-call') return calls.splice(0, 1).map((call) => ({ ...part, ...call }));
    if (part.type === 'reasoning') return [part];
    return part.text.trim() || part.providerOptions ? [{ ...part, text: part.text.toWellFormed() }] : [];
  });
  parts.push(...calls);
  return parts.some(({ type }) => type !== 'reasoning') ? parts : [...parts, { type: 'text', text: EMPTY_REPLY }];
}

function resultPart(
  { id, text, isError, image }: ToolResult,
  toolName: string,
  options: EncodeOptions,
): LanguageModelV3ToolResultPart {
  const picture = image && { type: 'image-data' as const, mediaType: image.mediaType, data: options.base64(image) };
  const output: LanguageModelV3ToolResultPart['output'] = picture
    ? { type: 'content', value: [{ type: 'text', text }, picture] }
    : { type: isError ? 'error-text' : 'text', value: text };
  return { type: 'tool-result', toolCallId: id, toolName, output };
}

export function sdkReader(draft: Draft, onText: OnText): (part: LanguageModelV3StreamPart) => void {
  const native: Native[] = [];
  const blocks = new Map<string, TextPart>();
  let begunCalls = 0;
  draft.native = native;

  const readText = (type: TextPart['type'], id: string, text: string, signature?: SharedV3ProviderOptions): void => {
    let block = blocks.get(type + id);
    // Each signature keeps a part of its own.
    if (!block || (signature && block.providerOptions)) {
      block = { type, text: '' } as TextPart;
      blocks.set(type + id, block);
      native.push(block);
    }
    block.text += text;
    block.providerOptions ??= signature;
    draft[type] += text;
    onText(text, type);
  };

  return (part) => {
    switch (part.type) {
      case 'text-delta':
        return readText('text', part.id, part.delta, part.providerMetadata);
      case 'reasoning-delta':
        return readText('reasoning', part.id, part.delta, part.providerMetadata);
      case 'reasoning-end':
        return readText('reasoning', part.id, '', part.providerMetadata);
      case 'tool-input-start':
        begunCalls++;
        return;
      case 'tool-input-delta':
        return onText(part.delta, 'call');
      case 'tool-call':
        native.push({ type: 'tool-call', providerOptions: part.providerMetadata });
        draft.calls.push({ id: part.toolCallId, name: part.toolName, arguments: part.input });
        return;
      case 'raw': // The packages skip Gemini's errors, and drop the names of Bedrock's.
        for (const [name, value] of Object.entries(part.rawValue ?? {}))
          if (/^error$|Exception$/.test(name)) draft.error ??= { code: CODES[name], ...Object(value) };
        return;
      case 'error':
        draft.error ??= "the reply is not in this provider's format";
        return;
      case 'finish': {
        const { unified, raw = '' } = part.finishReason;
        const isMalformed = /^malformed|^unexpected_tool_call/i.test(raw);
        // A call that was spoilt or never closed has no name, so nothing beside it runs.
        if (isMalformed || begunCalls > draft.calls.length) draft.calls.push({ name: '', arguments: '' });
        if (raw) draft.finish = isMalformed ? 'complete' : (FINISHES[unified] ?? FINISHES[raw] ?? 'error');
        draft.expectsCalls = unified === 'tool-calls';
        const { noCache: input = 0, cacheRead = 0, cacheWrite = 0 } = part.usage.inputTokens;
        draft.usage = { input, cacheRead, cacheWrite, output: part.usage.outputTokens.total ?? 0 };
      }
    }
  };
}
