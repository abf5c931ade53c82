import type { Message, ToolResult } from '../core/model.ts';

const SILENCE: Message = { role: 'assistant', reply: { model: '', text: '', reasoning: '', calls: [] } };
const UNANSWERED = 'This call was cut off, and its effect is unknown.';

/**
 * Makes a history that every provider accepts: each call has a result, the user never speaks twice in a row or straight
 * after a tool, and reasoning goes only to the model that made it. Messages that need nothing keep their identity.
 */
export function repairHistory(messages: Message[], model: string): Message[] {
  const repaired: Message[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'user') {
      if (index > 0 && repaired.at(-1)?.role !== 'assistant') repaired.push(SILENCE);
      repaired.push(message);
    }
    if (message.role !== 'assistant') continue;
    const { reply } = message;
    repaired.push(
      reply.model === model ? message : { role: 'assistant', reply: { ...reply, reasoning: '', native: undefined } },
    );
    if (reply.calls.length === 0) continue;

    const next = messages[index + 1];
    const results = next?.role === 'tool' ? next.results : [];
    const resultOf = ({ id }: { id: string }): ToolResult =>
      results.find((result) => result.id === id) ?? { id, text: UNANSWERED, isError: true };
    repaired.push(
      next && results.length === reply.calls.length ? next : { role: 'tool', results: reply.calls.map(resultOf) },
    );
  }
  return repaired;
}
