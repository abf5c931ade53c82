// Who is speaking. assay and the person share the user's role, so each of their notes opens with a label.

import type { Message } from '../schema/messages.ts';

/** What a note quotes cannot pass for the start of another. */
export const noteFromAssay = (text: string): string =>
  `[assay] ${text.replace(/\[\s*(assay|from\s+the\s+person)\s*\]/gi, '($1)')}`;

export const noteFromUser = (text: string): string => `[From the person] ${text}`;

/** Words in the model's own voice. Whatever a model wrote from tool output goes back like this, and never as the person's. */
export const assistantMessage = (text: string): Message => ({
  role: 'assistant',
  reply: { model: '', text, reasoning: '', calls: [] },
});
