// Repairs a conversation's history, so that any provider accepts it.
import { createHash } from 'node:crypto';
import type { Message, ToolCall, ToolResult } from '../schema/messages.ts';

const EMPTY_TURN: Message = { role: 'assistant', reply: { model: '', text: '', reasoning: '', calls: [] } };
const UNANSWERED = 'This call was cut off, and its effect is unknown.';

/** Another model's id for a call, in the one form that every provider takes. */
const portableId = (id: string): string => createHash('sha256').update(id).digest('hex').slice(0, 9);

/**
 * Makes a history that every provider accepts: each call has a result, the user never speaks twice in a row or straight
 * after a tool, and reasoning goes only to the model that made it. Messages that need nothing keep their identity.
 * `stale` holds the native forms that the provider no longer takes.
 */
export function repairHistory(messages: Message[], model: string, stale?: WeakSet<object>): Message[] {
  const repaired: Message[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'user') {
      if (index > 0 && repaired.at(-1)?.role !== 'assistant') repaired.push(EMPTY_TURN);
      repaired.push(message);
    }
    if (message.role !== 'assistant') continue;
    const { reply } = message;
    const isSameModel = reply.model === model;
    const idOf = ({ id }: ToolCall): string => (isSameModel ? id : portableId(id));
    const calls = (): ToolCall[] => reply.calls.map((call) => ({ ...call, id: idOf(call) }));
    repaired.push(
      isSameModel && !stale?.has(reply.native as object)
        ? message
        : { role: 'assistant', reply: { ...reply, calls: calls(), reasoning: '', native: undefined } },
    );
    if (reply.calls.length === 0) continue;

    const next = messages[index + 1];
    const results = next?.role === 'tool' ? next.results : [];
    const resultOf = (call: ToolCall): ToolResult => ({
      ...(results.find(({ id }) => id === call.id) ?? { text: UNANSWERED, isError: true }),
      id: idOf(call),
    });
    const isAnswered = isSameModel && next && results.length === reply.calls.length;
    repaired.push(isAnswered ? next : { role: 'tool', results: reply.calls.map(resultOf) });
  }
  return repaired;
}
