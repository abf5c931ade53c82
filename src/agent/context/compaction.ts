// Makes the next request fit: evict first, and summarise last.

import type { Model } from '../../models/model.ts';
import type { EventLog } from '../../record/event-log.ts';
import { isScripted, type Prompt } from '../../schema/messages.ts';
import type { Reason } from '../../schema/result.ts';
import { tokensOf } from '../../state/conversation.ts';
import { count, headAndTail, plainText } from '../../util/text.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Allowance } from '../budget/cost-limit.ts';
import { type Evictable, evictable, evictableInNeed, isDue, needsSummary, tailStart } from './eviction.ts';
import { summaryOf, summaryPrompt, transcript } from './summary.ts';
import { LEAST_TURN_TOKENS, spaceOf, type WindowSpace } from './window.ts';

interface CompactionParts {
  eventLog: EventLog;
  workspace: Pick<Workspace, 'snapshot' | 'changes'>;
  signal: AbortSignal;
  /** Holds a summary to the cost limit. */
  afford?(prompt: Prompt): Promise<Allowance>;
}

const MOST_SUMMARY_CHARS = 8000;
/** Too little to say anything in. */
const LEAST_SUMMARY_CHARS = 200;

/** Gives a reason to stop if even what must be kept is too much, or a summary cannot be paid for. */
export async function compact(
  parts: CompactionParts,
  model: Model,
  beforeShrinking?: () => Promise<unknown>,
): Promise<Reason | undefined> {
  const { state, log, ledger } = parts.eventLog;
  const { conversation, faults } = state;
  const space = spaceOf(state, model);
  const overflows = faults.at(-1) === 'overflow' ? faults.filter((kind) => kind === 'overflow').length : 0;
  const eviction = state.started.contract.tuning?.eviction;
  if (overflows === 0 && !isDue(conversation, space, eviction)) return undefined;

  await beforeShrinking?.();
  const evict = (found: Evictable[]): void =>
    log({
      type: 'evicted',
      items: found.map(({ text, ...item }) => ({ ...item, ref: ledger.putBlob(Buffer.from(text)) })),
    });
  const before = conversation.tokens;
  // The server has refused what the estimates allowed, so they are not trusted to say how much can stay.
  const room = (overflows ? Math.min(before, space.limit) : space.limit) - space.fixed;
  const start = tailStart(conversation, room, eviction?.keep);
  evict(evictable(conversation, start, room));
  const refusal = needsSummary(conversation, space, start) && (await replaceWithSummary(parts, model, space, start));
  if (refusal) return refusal;
  const excess = conversation.tokens - Math.min(space.limit, overflows ? before * 0.75 : Infinity);
  if (excess > 0) evict(evictableInNeed(conversation, excess));
  if (conversation.tokens <= space.limit && overflows < 2) return undefined;
  if (conversation.messages.length > 1) await replaceWithSummary(parts, undefined, space, conversation.messages.length);
  // With no room for one turn, the model would never see a result.
  const least = conversation.tokens + LEAST_TURN_TOKENS;
  if (least <= space.most) return undefined;
  const needed = Math.ceil((least / space.most) * (space.window ?? 0));
  return {
    code: 'provider',
    message: `What every request must hold (the task, the instructions, your messages and the plan) needs a context window of about ${count(needed, 'token')}, and ${model.name} has ${space.window}. ${state.session ? 'Begin afresh with /new, or serve it with a larger one.' : 'Serve it with a larger one, and resume with --context-window.'}`,
  };
}

/** With no `model`, or one that gives no summary, the last summary stands. */
async function replaceWithSummary(
  parts: CompactionParts,
  model: Model | undefined,
  space: WindowSpace,
  start: number,
): Promise<Reason | undefined> {
  const { eventLog, workspace } = parts;
  const { state, log, ledger } = eventLog;
  const { messages, summary: last } = state.conversation;
  const turns = transcript(messages.slice(1, start));
  const chars = Math.min(MOST_SUMMARY_CHARS, Math.floor((space.limit - space.fixed) / 4));
  const isAsked = model && !isScripted(model.name) && chars >= LEAST_SUMMARY_CHARS;
  const written = (isAsked && (await summarise(parts, model, space, turns, chars))) || last;
  if (typeof written !== 'string') return written;
  const summary = chars < LEAST_SUMMARY_CHARS ? '' : headAndTail(written, chars);
  const tree = await workspace.snapshot();
  const texts = summaryOf(state, {
    changes: await workspace.changes(tree),
    ref: ledger.putBlob(Buffer.from(turns)),
    summary,
  });
  log({ type: 'saved', tree });
  log({ type: 'recapped', keep: messages.length - start, summary, ...texts });
  return undefined;
}

/** Asked once: the run does not depend on it. */
async function summarise(
  { eventLog: { state, log, ledger }, signal, afford }: CompactionParts,
  model: Model,
  { limit, fixed }: WindowSpace,
  turns: string,
  chars: number,
): Promise<string | Reason> {
  const share = Math.min(1, ((limit - fixed) * 0.9) / tokensOf(turns));
  let shown = headAndTail(turns, Math.floor(turns.length * share));
  while (tokensOf(shown) > limit - fixed) shown = headAndTail(shown, Math.floor(shown.length / 4));
  const prompt = summaryPrompt(state, shown, chars);
  const { refusal, maxOutputTokens } = (await afford?.(prompt)) ?? {};
  if (refusal) return refusal;
  log({ type: 'summarising', model: model.name });
  const outcome = await model.request(prompt, { signal, maxOutputTokens, readBlob: ledger.readBlob });
  signal.throwIfAborted();
  const fault = 'fault' in outcome ? outcome.fault : undefined;
  log({ type: 'summarised', model: model.name, usage: outcome.usage, fault });
  return 'reply' in outcome ? plainText(outcome.reply.text).trim() : '';
}
