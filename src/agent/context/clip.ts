// Cuts a long output down to the room that the context has for it.

import { GAP_NOTICE_CHARS, headAndTail } from '../../util/text.ts';

/** Head and tail, with a reference to the whole. `keep` is called only if something is left out. */
export function clip(text: string, room: number, keep: () => string): string {
  return text.length <= room
    ? text.toWellFormed()
    : headAndTail(text, room - GAP_NOTICE_CHARS, `; recall ref="${keep()}" has it all`);
}
