// The map's text: ranked definitions under their files, within a budget.

import { count, oneLine, plainText, shorten, toJson } from '../../../util/text.ts';
import type { Ranked } from './rank.ts';

const TAIL = / ?(\{ ?\}?|[:;]|=>?( [[({])?)?( (\/\/|# ).*)?$/;
const heading = (path: string): string => plainText(/[\p{C}"]|^\s/u.test(path) ? toJson(path) : path);
const row = ({ line, text, parent }: Ranked): string =>
  `${line}: ${parent ? '  ' : ''}${shorten(oneLine(text).replace(TAIL, ''), 120)}`;

/** The best symbols that fit in `bytes`, by file, then what was left out and the `advice` on seeing it. */
export function outline(
  ranked: Ranked[],
  bytes: number,
  { advice, isPartial }: { advice: string; isPartial?: boolean },
): string {
  const shown = new Map<string, Ranked[]>();
  let [symbols, files] = [ranked.length, new Set(ranked.map(({ path }) => path)).size];
  const notice = (): string => `[Left out: ${count(symbols, 'symbol')}, ${count(files, 'whole file')}. ${advice}]`;
  let left = bytes - notice().length - 2;
  for (const symbol of ranked) {
    const rows = shown.get(symbol.path) ?? [];
    // A method makes sense only under its class.
    const added = [symbol.parent ?? [], symbol].flat().filter((one) => !rows.includes(one));
    for (const line of added.map(row).concat(rows.length ? [] : heading(symbol.path)))
      left -= Buffer.byteLength(line) + 1;
    if (left < 0) break;
    shown.set(symbol.path, rows.concat(added));
    [symbols, files] = [symbols - added.length, rows.length ? files : files - 1];
  }
  const lines = [...shown].flatMap(([path, rows]) => [heading(path), ...rows.sort((a, b) => a.line - b.line).map(row)]);
  return lines.concat(symbols > 0 || isPartial ? notice() : []).join('\n');
}
