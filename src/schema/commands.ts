// What the holder of a run can send to it.

import type { Grant, Steering, UserMessage } from './events.ts';

export type Command =
  | Exclude<Steering, { command: 'message' }>
  | ({ command: 'message'; images?: Buffer[] } & Omit<UserMessage, 'images'>)
  | { command: 'answer'; grant: Grant }
  /** Ends a session's turn, where `cancel` ends any run. */
  | { command: 'interrupt' }
  | { command: 'cancel'; why: string };
