// A line of a program's output, as numbers and the text between them.

export interface Numeral {
  text: string;
  value: number;
}

/** `texts` has one more entry than `numbers`, and they alternate. */
export interface Fields {
  texts: string[];
  numbers: Numeral[];
}

const SIGN = '[+\\-\u2212]';
/** Fortran writes D or Q for E, and drops the letter before an exponent of three digits. */
const REAL = `(?:\\d+\\.\\d*|\\.\\d+)(?:[EDQ][+-]?\\d+|[+-]\\d{3}(?![\\d.]))?|\\d+(?:[ED][+-]?\\d+)?`;
const NAMED = '(?:nan|inf(?:inity)?|\u221e)(?![a-z0-9])';
/** The middle of a name, a hash or a version is no number. A sign starts one even so, as fixed columns can touch. */
const NUMBER = new RegExp(
  `(?:${SIGN}(?<![a-z_]${SIGN})|(?<![\\w.]))(?:(?:${REAL})(?!\\.?\\d|[a-z]+\\d)|${NAMED})`,
  'gi',
);

export function readFields(line: string): Fields {
  const fields: Fields = { texts: [], numbers: [] };
  let end = 0;
  for (const { 0: text, index } of line.matchAll(NUMBER)) {
    // In "1,05" the zero matters, whatever the comma means.
    if (/^0\d+$/.test(text) && /\d,$/.test(line.slice(Math.max(0, index - 2), index))) continue;
    fields.texts.push(line.slice(end, index));
    fields.numbers.push({ text, value: valueOfNumeral(text) });
    end = index + text.length;
  }
  fields.texts.push(line.slice(end));
  // Blanks beside a number are its padding, which changes with its sign and its digits.
  if (fields.numbers.length > 0) fields.texts = fields.texts.map((text) => text.trim());
  return fields;
}

function valueOfNumeral(text: string): number {
  const plain = text.replace('\u2212', '-');
  if (/inf|\u221e/i.test(plain)) return plain.startsWith('-') ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  return Number(plain.replace(/[dq]/i, 'e').replace(/(?<=[\d.])(?=[+-])/, 'e'));
}

/** Fortran fills a field with stars when a value does not fit. A heading or a rule made of stars is not that. */
export function hasOverflow(line: string): boolean {
  const trimmed = line.trim();
  if (!trimmed.includes('***')) return false;
  const isFramed = trimmed.startsWith('***') && trimmed.endsWith('***');
  return !(isFramed && (/[a-z]{2}/i.test(trimmed) || /^\*{32,}$/.test(trimmed)));
}

/** How many doubles lie from one to the other. */
export function ulpsBetween(a: number, b: number): number {
  const [x = 0n, y = 0n] = [...new BigInt64Array(new Float64Array([a, b]).buffer)].map((bits) =>
    bits < 0n ? -(bits + 2n ** 63n) : bits,
  );
  return Math.abs(Number(x - y));
}
