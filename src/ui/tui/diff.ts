import { type Row, readPatch } from '../../report/patch.ts';
import { count, oneLine } from '../../util/text.ts';
import { bold, cut, dim, green, red, safe } from './style.ts';

const TINTS: Record<string, typeof dim> = { '+': green, '-': red };

function rowOf({ sign, text, old, now }: Row): string {
  if (sign === '@') return dim('      …');
  const line = sign + safe(text).replaceAll('\n', ' ');
  return `${dim(String(now ?? old ?? '').padStart(7))} ${(TINTS[sign] ?? dim)(line)}`;
}

interface Folding {
  /** So many rows are shown, and then the `hint`. */
  most: number;
  hint: string;
  width?: number;
  /** A file that the line above has named. */
  named?: unknown;
}

export function diffLines(patch: Buffer, { most, hint, width, named }: Folding): string[] {
  const lines: string[] = [];
  let total = 0;
  for (const { path, tags, rows, instead } of readPatch(patch)) {
    const [added, removed] = ['+', '-'].map((wanted) => rows.filter(({ sign }) => sign === wanted).length);
    const title = `  ${bold(oneLine(path))} ${dim([instead?.replace(/\.$/, '') ?? `+${added} -${removed}`, ...tags].join(', '))}`;
    const isNamed = total === 0 && path === named && !instead;
    if (total < most) lines.push(...(isNamed ? [] : [title]), ...rows.slice(1, most - total).map(rowOf));
    total += rows.length || 1;
  }
  const shown = width ? lines.map((line) => cut(line, width)) : lines;
  return total > most ? [...shown, dim(`      … ${count(total - most, 'more line')}. ${hint}`)] : shown;
}
