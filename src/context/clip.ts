import { LIMITS } from '../core/limits.ts';
import { GAP_NOTICE_CHARS, headAndTail } from '../core/text.ts';

/** Characters for one tool result: about a seventh of the window, so that one result cannot fill a small one. */
export const roomFor = (window: number | null): number =>
  Math.min(LIMITS.toolResultChars, Math.max(1500, Math.floor((window ?? Number.POSITIVE_INFINITY) * 0.6)));

/** Head and tail, with a reference to the whole. `keep` is called only if something is left out. */
export function clip(text: string, room: number, keep: () => string): string {
  return text.length <= room
    ? text.toWellFormed()
    : headAndTail(text, room - GAP_NOTICE_CHARS, `; recall ref="${keep()}" has it all`);
}
