// Decides whether a finished draft is a reply to act on. If any part of it is faulty, none of it runs.

import { LIMITS } from '../schema/limits.ts';
import type { ModelFault, Reply, ToolCall } from '../schema/messages.ts';
import { headAndTail } from '../util/text.ts';
import { OVERFLOW_REMEDY } from './faults.ts';
import { type Draft, type DraftCall, EMPTY_REPLY, parseJson } from './formats/wire.ts';
import { callsInText, looksLikeCall } from './text-calls.ts';

type ReadReply = { reply: Reply } | { fault: ModelFault };

const QUOTED_CHARS = 800;

const FAULTS = {
  unfinished: { kind: 'dropped', message: 'The reply ended before it was finished.' },
  error: { kind: 'dropped', message: 'The server gave up on the reply part of the way through.' },
  overflow: { kind: 'overflow', message: `The reply ran into the end of the context window. ${OVERFLOW_REMEDY}` },
  refused: {
    kind: 'rejected',
    message: "The provider's content filter stopped the reply. Reword the task, or choose another --model.",
  },
  length: {
    kind: 'malformed',
    message: 'The reply was cut off at the output limit or the end of the context window.',
    advice: 'Your last reply was cut off at the output limit, so nothing in it ran. Go on in smaller steps.',
  },
  arguments: {
    kind: 'malformed',
    message: 'The model sent a tool call with no name, or whose arguments are not a JSON object.',
    advice: 'Your last tool call was not valid JSON, so nothing in that reply ran. Send it again, whole.',
  },
  empty: {
    kind: 'malformed',
    message: 'The model gave no reply.',
    advice: 'Go on with a tool call or, if you are done, say what you changed.',
  },
  text: {
    kind: 'malformed',
    message:
      "The model wrote a tool call as text. Check that it supports tools, and that the server's tool parser is on.",
    advice:
      'You wrote a tool call inside your text or reasoning, so it did not run. Send one real tool call as your whole reply, with no words around it. Or, if you are done, reply without one.',
  },
} satisfies Record<string, ModelFault>;

/** `usedIds` are the ids of this conversation's calls so far, and gains those of this reply. */
export function readDraft(draft: Draft, model: string, tools: string[], usedIds: Set<string>): ReadReply {
  const read = replyOf(draft, model, tools, usedIds);
  if (!('fault' in read) || !read.fault.advice) return read;
  const said = headAndTail(draft.text.trim(), QUOTED_CHARS).toWellFormed();
  return said && said !== EMPTY_REPLY ? { fault: { ...read.fault, said } } : read;
}

function replyOf(draft: Draft, model: string, tools: string[], usedIds: Set<string>): ReadReply {
  if (draft.finish !== 'complete') return { fault: FAULTS[draft.finish ?? 'unfinished'] };
  const { text, calls: drafted } = (draft.calls.length === 0 && callsInText(draft.text, tools)) || draft;
  if (drafted.length === 0 && tools.length > 0 && [text, draft.reasoning].some((words) => looksLikeCall(words, tools)))
    return { fault: FAULTS.text };

  // Small models copy the placeholder, and that is no claim to be done.
  if (drafted.length === 0 && tools.length > 0 && text.trim() === EMPTY_REPLY) return { fault: FAULTS.empty };
  if (drafted.length === 0 && draft.expectsCalls) return { fault: FAULTS.arguments };

  const calls: ToolCall[] = [];
  for (const call of drafted) {
    const args = argumentsOf(call);
    if (!args || !call.name || typeof call.name !== 'string') return { fault: FAULTS.arguments };
    const id = typeof call.id === 'string' && call.id && !usedIds.has(call.id) ? call.id : newCallId();
    usedIds.add(id);
    // Some servers leave their model's own markup on a name, and none would take it back.
    const name =
      call.name
        .replace(/^functions\.|<\|.*$/gs, '')
        .replace(/[^\w-]/g, '_')
        .slice(0, 64) || '_';
    calls.push({ id, name, arguments: args });
  }
  return { reply: { model, text: text.toWellFormed(), reasoning: draft.reasoning, calls, native: draft.native } };
}

function argumentsOf(call: DraftCall): Record<string, unknown> | undefined {
  let value = call.arguments;
  // Some servers encode the arguments twice.
  for (let times = 0; times < 2 && typeof value === 'string'; times++)
    value = value.trim() ? (parseJson(value) ?? (value === 'null' ? {} : false)) : {};
  value ??= {};
  if (typeof value !== 'object' || Array.isArray(value)) return undefined;
  try {
    return wellFormed(value, LIMITS.argumentDepth) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

/** Arguments go back to the provider, which refuses lone surrogates. */
function wellFormed(value: unknown, depthLeft: number): unknown {
  if (typeof value === 'string') return value.toWellFormed();
  if (typeof value !== 'object' || value === null) return value;
  if (depthLeft === 0) throw new RangeError('nested too deeply');
  if (Array.isArray(value)) return value.map((item) => wellFormed(item, depthLeft - 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.toWellFormed(), wellFormed(item, depthLeft - 1)]),
  );
}

/** Nine letters and digits, the only form that Mistral takes. */
export const newCallId = (): string => Math.random().toString(36).slice(2, 11).padEnd(9, '0');
