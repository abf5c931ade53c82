// A patch as coloured lines for the terminal.
import { type Row, readPatch } from '../../report/patch.ts';
import { count, oneLine } from '../../util/text.ts';
import { bold, dim, green, red, terminalText, truncate } from './style.ts';

const TINTS: Record<string, typeof dim> = { '+': green, '-': red };

function rowOf({ sign, text, old, now }: Row): string {
  if (sign === '@') return dim('      …');
  const line = sign + terminalText(text).replaceAll('\n', ' ');
  return `${dim(String(now ?? old ?? '').padStart(7))} ${(TINTS[sign] ?? dim)(line)}`;
}

interface DiffOptions {
  /** So many rows are shown, and then the `hint`. */
  maxRows: number;
  hint: string;
  width?: number;
  /** A file that the line above has named. */
  named?: unknown;
}

export function diffLines(patch: Buffer, { maxRows, hint, width, named }: DiffOptions): string[] {
  const lines: string[] = [];
  let total = 0;
  for (const { path, tags, rows, instead } of readPatch(patch)) {
    const [added, removed] = ['+', '-'].map((wanted) => rows.filter(({ sign }) => sign === wanted).length);
    const title = `  ${bold(oneLine(path))} ${dim([instead?.replace(/\.$/, '') ?? `+${added} -${removed}`, ...tags].join(', '))}`;
    const isNamed = total === 0 && path === named && !instead;
    if (total < maxRows) lines.push(...(isNamed ? [] : [title]), ...rows.slice(1, maxRows - total).map(rowOf));
    total += rows.length || 1;
  }
  const fitted = width ? lines.map((line) => truncate(line, width)) : lines;
  return total > maxRows ? [...fitted, dim(`      … ${count(total - maxRows, 'more line')}. ${hint}`)] : fitted;
}
