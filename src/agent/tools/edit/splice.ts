// Fits replacement text to the place it goes: that place's line ends and, after a loose match, its indentation.

import type { Matches, Span } from './match.ts';

const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? '';
const isBlank = (line: string): boolean => /^[ \t\r]*$/.test(line);

export function splice(
  text: string,
  { spans, loose }: Matches,
  wanted: string,
  replacement: string,
): { text: string; replaced: number } {
  const parts: string[] = [];
  const lines = replacement.split(/\r?\n/);
  let [done, nextBreak, lineEnd] = [0, -1, '\n'];
  for (const span of spans) {
    if (span.start < done) continue;
    const fitted = loose ? reindent(lines, wanted.split(/\r?\n/), text, span) : lines;
    // Once for each line, since a minified file is one line with many places.
    if (span.start > nextBreak) [nextBreak, lineEnd] = lineEndAt(text, span.start);
    // In a file with LF, a CRLF that the model spells out is meant.
    parts.push(
      text.slice(done, span.start),
      loose || lineEnd === '\r\n' || wanted.includes('\r\n') ? fitted.join(lineEnd) : replacement,
    );
    done = span.end;
  }
  return { text: parts.join('') + text.slice(done), replaced: parts.length / 2 };
}

function lineEndAt(text: string, offset: number): [at: number, lineEnd: string] {
  const next = text.indexOf('\n', offset);
  const isCrlf = text[(next >= 0 ? next : text.lastIndexOf('\n')) - 1] === '\r';
  return [next >= 0 ? next : text.length, isCrlf ? '\r\n' : '\n'];
}

function reindent(lines: string[], searched: string[], text: string, span: Span): string[] {
  const lineStart = text.lastIndexOf('\n', span.start - 1) + 1;
  const found = text.slice(span.start === 0 ? 0 : lineStart, span.end).split('\n');
  const pairs = searched.flatMap((line, index): [string, string][] =>
    isBlank(line) ? [] : [[indentOf(line), indentOf(found[index] ?? '')]],
  );
  // A search that starts after its line's indentation says nothing about it, if its other lines agree with the file.
  const startsBare = indentOf(searched[0] ?? '') === '';
  const restAgrees = pairs.length > 1 && pairs.slice(1).every(([from, to]) => from === to);
  const convert = startsBare && restAgrees ? (indent: string) => indent : indentMap(pairs);
  return lines.map((line, index) => {
    if (index === 0 && startsBare) return line;
    // A search can end with the next line's indentation, and the replacement then has to give it back.
    if (isBlank(line) && index === lines.length - 1 && line === searched.at(-1))
      return line && indentOf(found.at(-1) ?? '');
    if (isBlank(line)) return index === lines.length - 1 && line ? convert(line) : line;
    // A line that the edit leaves as it was keeps the file's own indentation.
    const own = line === searched[index] ? indentOf(found[index] ?? '') : convert(indentOf(line));
    return own + line.slice(indentOf(line).length);
  });
}

/** From the model's indentation to the file's, reaching levels that the search did not show by scaling. */
function indentMap(pairs: [string, string][]): (indent: string) => string {
  const sorted = pairs.toSorted(([a], [b]) => a.length - b.length);
  const [lowFrom, lowTo] = sorted[0] ?? ['', ''];
  const [highFrom, highTo] = sorted.at(-1) ?? ['', ''];
  return (indent) => {
    const known = pairs.find(([from]) => from === indent);
    if (known) return known[1];
    const unit = (highTo || indent || ' ')[0] as string;
    const usualScale = unit === '\t' ? 1 / 4 : 4;
    let scale = 1;
    if (highFrom.length > lowFrom.length) scale = (highTo.length - lowTo.length) / (highFrom.length - lowFrom.length);
    else if (unit !== (lowFrom || indent)[0]) scale = lowFrom ? lowTo.length / lowFrom.length : usualScale;
    const width = lowTo.length + (indent.length - lowFrom.length) * scale;
    return unit.repeat(
      Math.max(0, indent.length > lowFrom.length ? Math.ceil(width - 1e-9) : Math.floor(width + 1e-9)),
    );
  };
}
