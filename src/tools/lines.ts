import { shorten } from '../core/text.ts';

const LINE_CHARS = 2000;

export const splitLines = (text: string): string[] => (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/));

/** Numbered lines from `first` (counted from 1), as many as fit, and how to get the next ones. */
export function page(
  lines: string[],
  options: { first: number; most: number; room: number; wanted?(line: string): boolean },
): string {
  const { first, most, room, wanted } = options;
  const shown: string[] = [];
  let used = 0;
  for (let number = first; number <= lines.length; number++) {
    const line = lines[number - 1] as string;
    if (wanted && !wanted(line)) continue;
    const row = `${number}\t${shorten(line, Math.min(LINE_CHARS, room - 200))}`;
    used += row.length + 1;
    if (shown.length >= most || used > room - 100)
      return `${shown.join('\n')}\n[${lines.length} lines in all. Go on with offset=${number}.]`;
    shown.push(row);
  }
  return shown.join('\n');
}
