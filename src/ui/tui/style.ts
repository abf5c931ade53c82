// Colours are always written, and a console takes them out where they are not wanted.

import { truncateToWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui/dist/utils.js';
import { type Block, renderText } from '../../report/blocks.ts';
import { plainText } from '../../util/text.ts';

const style =
  (on: number, off: number) =>
  (text: string): string =>
    `\x1b[${on}m${text}\x1b[${off}m`;

export const bold = style(1, 22);
export const dim = style(2, 22);
export const italic = style(3, 23);
export const underline = style(4, 24);
export const strikethrough = style(9, 29);
export const red = style(31, 39);
export const green = style(32, 39);
export const yellow = style(33, 39);
export const accent = style(36, 39);

export const TINTS = { good: green, bad: red, unsure: yellow };

/** The library's measure is slow on a long line, most of which would be cut anyway. */
export const truncate = (line: string, width: number): string => truncateToWidth(line.slice(0, width * 12), width, '…');

/** Somebody else's text, with each tab made the spaces that widths are counted in. */
export const terminalText = (text: string): string => plainText(text).replaceAll('\t', '    ');

/** `lead` is two columns wide, and opens the first row. */
export const hangingIndent = (lead: string, text: string, width: number): string[] =>
  wrapTextWithAnsi(text, Math.max(8, width - 2)).map((row, at) => (at === 0 ? lead : '  ') + row);

export const blockLines = (blocks: Block[], width: number): string[] =>
  renderText(blocks, { colour: true, width }).trim().split('\n');
