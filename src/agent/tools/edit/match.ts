// Finds what an edit means. Strings here are bytes, one to a character, so no encoding is ever guessed or changed.

export interface Span {
  start: number;
  end: number;
}

export interface Matches {
  spans: Span[];
  /** Found only by overlooking quotes and whitespace. */
  loose: boolean;
}

const LINE_ENDS = /\r(?=\n)/g;
/** UTF-8 curly quotes; whitespace at a line's edge; any other run of it. On bytes, only ASCII is whitespace. */
const LOOSE = /\xe2\x80[\x98\x99\x9c\x9d]|[ \t\r]+/g;

function looseForm(found: string, offset: number, text: string): string {
  if (found[0] === '\xe2') return (found[2] as string) < '\x9c' ? "'" : '"';
  const atEdge = [text[offset - 1], text[offset + found.length]].some((next) => next === undefined || next === '\n');
  return atEdge ? '' : ' ';
}

export function findMatches(text: string, wanted: string): Matches {
  const exact = findFolded(text, wanted, LINE_ENDS, () => '');
  if (exact.length > 0 || !/[^ \t\r\n]/.test(wanted)) return { spans: exact, loose: false };

  const indented = /^[ \t]/.test(wanted);
  const spaced = /[ \t]$/.test(wanted);
  const spans = findFolded(text, wanted, LOOSE, looseForm).flatMap(({ start, end }) => {
    const span = { start, end };
    if (indented) while (text[span.start - 1] === ' ' || text[span.start - 1] === '\t') span.start--;
    if (spaced) while (text[span.end] === ' ' || text[span.end] === '\t') span.end++;
    // Whitespace at either end of the search marks the edge of a word, which folding must not lose.
    const startsWell =
      !indented || span.start < start || start === 0 || /[\r\n]/.test(text.slice(start - 1, start + 1));
    const endsWell = !spaced || span.end > end || text[end - 1] === '\n' || /^[\r\n]?$/.test(text[end] ?? '');
    const splitsWord = [span.start, span.end].some((edge) =>
      /^\w\w$/.test(text.slice(Math.max(0, edge - 1), edge + 1)),
    );
    return startsWell && endsWell && !splitsWord ? [span] : [];
  });
  return { spans, loose: true };
}

/** Searches with both sides folded, and reports places in the original text. Overlapping places all count. */
function findFolded(text: string, wanted: string, pattern: RegExp, fold: typeof looseForm): Span[] {
  const needle = wanted.replace(pattern, fold);
  const folded = text.replace(pattern, fold);
  if (needle === '' || !folded.includes(needle)) return [];

  // For each folded character, where it starts and ends in the original.
  const starts = new Int32Array(folded.length);
  const ends = new Int32Array(folded.length);
  let from = 0;
  let to = 0;
  const place = (start: number): void => {
    starts[to] = start;
    ends[to] = from;
    to++;
  };
  const copyUntil = (offset: number): void => {
    while (from < offset) {
      from++;
      place(from - 1);
    }
  };
  for (const match of text.matchAll(pattern)) {
    copyUntil(match.index);
    from += match[0].length;
    if (fold(match[0], match.index, text)) place(match.index);
  }
  copyUntil(text.length);

  const spans: Span[] = [];
  for (const at of placesOf(needle, folded)) {
    const start = starts[at] as number;
    spans.push({
      start: text[start] === '\n' && text[start - 1] === '\r' ? start - 1 : start,
      end: ends[at + needle.length - 1] as number,
    });
  }
  return spans;
}

function* placesOf(needle: string, text: string): Generator<number> {
  let step = needle.length;
  for (let at = text.indexOf(needle); at >= 0; at += step) {
    yield at;
    // Where places overlap, as in a table of zeros, only what lies past the last one has to be compared.
    if (step >= needle.length || !text.startsWith(needle.slice(-step), at + needle.length))
      step = text.indexOf(needle, at + 1) - at;
  }
}
