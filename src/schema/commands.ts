// What the holder of a run can send to it.

import type { Grant, Said, Steering } from './events.ts';

export type Command =
  | Exclude<Steering, { command: 'message' }>
  | ({ command: 'message'; images?: Buffer[] } & Omit<Said, 'images'>)
  | { command: 'answer'; grant: Grant }
  /** Ends a session's exchange, where `cancel` ends any run. */
  | { command: 'interrupt' }
  | { command: 'cancel'; why: string };
