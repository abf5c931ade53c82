// `expect`: a program's output against a reference, numbers by value and other text exactly.

import type { Expect, Tolerance } from '../../schema/contract.ts';
import type { CheckRun, LineError } from '../../schema/evidence.ts';
import { count, shorten } from '../../util/text.ts';
import { hasOverflow, type Numeral, readFields, ulpsBetween } from './fields.ts';

interface Comparison {
  ran: boolean;
  passed: boolean;
  outcome: string;
  errors?: CheckRun['errors'];
}

interface Line {
  number: number;
  text: string;
}

const MOST_KEPT_ERRORS = 200;

const quoted = (text: string): string => JSON.stringify(shorten(text, 120));
const figure = (value: number): string =>
  Number.isFinite(value) ? String(Number(value.toPrecision(3)).toExponential()) : String(value);

export function compare(output: string, reference: string, expect: Expect): Comparison {
  const refused = (outcome: string): Comparison => ({ ran: false, passed: false, outcome });
  const failed = (outcome: string): Comparison => ({ ran: true, passed: false, outcome });
  const rules = (expect.lines ?? []).map((rule) => ({ ...rule, pattern: new RegExp(rule.match) }));
  const ruleFor = (text: string): (Tolerance & { ignore?: boolean }) | undefined =>
    rules.find(({ pattern }) => pattern.test(text));
  const isTable = /\.[ct]sv$/i.test(expect.file ?? '');
  const [found = [], wanted = []] = [output, reference].map((text) =>
    linesOf(text, isTable).filter((line) => !ruleFor(line.text)?.ignore),
  );
  if (wanted.length === 0)
    return refused('the reference is empty, or every line of it is ignored, so there is nothing to compare');
  const unreadable = wanted.map(faultInReference).find(Boolean);
  if (unreadable) return refused(unreadable);

  let worst: { excess: number; words: string } | undefined;
  let [compared, outside] = [0, 0];
  const shares: [line: number, share: number][] = [];
  for (const [position, line] of wanted.entries()) {
    const given = found[position];
    if (!given)
      return failed(
        `the output ends after ${count(found.length, 'line')}; line ${line.number} of the reference is missing: ${quoted(line.text)}`,
      );
    if (hasOverflow(given.text))
      return failed(`line ${given.number} has stars, where a number did not fit its field: ${quoted(given.text)}`);
    const [actual, expected] = [readFields(given.text), readFields(line.text)];
    if (actual.texts.join('\n') !== expected.texts.join('\n')) {
      const difference = `line ${given.number} is ${quoted(given.text)}, and the reference has ${quoted(line.text)}`;
      const cause = spreadsheetCause(given.text, line.text);
      return cause ? refused(`${difference}. ${cause}`) : failed(difference);
    }
    const tolerance = ruleFor(line.text) ?? expect;
    let worstShare = 0;
    for (const [column, target] of expected.numbers.entries()) {
      const value = actual.numbers[column] as Numeral;
      const share = shareOf(value, target, tolerance);
      const excess = Number.isFinite(share) ? share : rankWithoutShare(value, target);
      worstShare = Math.max(worstShare, share);
      compared++;
      if (excess > 1) outside++;
      if (excess > (worst?.excess ?? 0))
        worst = {
          excess,
          words: `line ${given.number}, number ${column + 1}: ${describeError(value, target, tolerance)}`,
        };
    }
    if (expected.numbers.length > 0) shares.push([given.number, worstShare]);
  }
  const errors = shares.length > 0 ? { lines: shares.length, worst: worstOfEachStretch(shares) } : undefined;
  const extra = found[wanted.length];
  if (outside > 0)
    return {
      ...failed(`${outside} of ${count(compared, 'number')} out of tolerance; the worst is at ${worst?.words}`),
      errors,
    };
  if (extra)
    return {
      ...failed(`the output goes on past the reference, at line ${extra.number}: ${quoted(extra.text)}`),
      errors,
    };
  const closeness = worst ? `within tolerance; the worst is at ${worst.words}` : 'equal';
  return {
    ran: true,
    passed: true,
    outcome: `it matches the reference, with ${count(compared, 'number')} ${closeness}`,
    errors,
  };
}

function worstOfEachStretch(shares: [line: number, share: number][]): LineError[] {
  const stretch = Math.ceil(shares.length / MOST_KEPT_ERRORS);
  return Array.from({ length: Math.ceil(shares.length / stretch) }, (_, at): LineError => {
    const [line, share] = shares.slice(at * stretch, (at + 1) * stretch).reduce((a, b) => (b[1] > a[1] ? b : a));
    if (!Number.isFinite(share)) return [line, null];
    // Rounding must not bring a failure within its tolerance.
    return [line, share > 1 && share < 1.01 ? share : Number(share.toPrecision(3))];
  });
}

/** A spreadsheet may quote any cell of a table, and pad its rows and its end with empty ones. */
function linesOf(text: string, isTable: boolean): Line[] {
  const plain = (row: string): string =>
    row.replace(/(?<=^|[,\t])"([^",\t]*)"(?=$|[,\t])/g, '$1').replace(/(?<!,),+$/, '');
  const lines = text.split('\n').map((row, index) => ({ number: index + 1, text: isTable ? plain(row) : row }));
  return lines.slice(0, lines.findLastIndex((line) => line.text.trim()) + 1);
}

function faultInReference({ number, text }: Line): string | undefined {
  const place = `line ${number} of the reference, ${quoted(text)},`;
  if (/\0/.test(text)) return 'the reference is not text. Save a spreadsheet as CSV, in UTF-8';
  if (hasOverflow(text))
    return `${place} has stars, where a number did not fit its field. Make it again with a wider format, or ignore the line with \`lines\``;
  if (/^sep=.?$/.test(text))
    return `${place} was added by a spreadsheet. Save it as CSV with commas and decimal points`;
  if (/(^|[;\t])[+-]?\d+,\d+(e[+-]?\d+)?($|[;\t])/i.test(text) && /[;\t]/.test(text))
    return `${place} has decimal commas, as a spreadsheet saves them in some languages. Save it with decimal points, and commas between the cells`;
  return undefined;
}

/** Only where the two lines say the same in other forms, so that a wrong output is not blamed on the reference. */
function spreadsheetCause(actual: string, expected: string): string | undefined {
  const cells = (text: string): number => text.split(/[,;\t]/).length;
  const remedy = 'as a spreadsheet may save it. Save the reference in the form that the program writes';
  if (/"[+-]?\d[\d.]*,\d[^"]*"/.test(expected) || (/^[+-]?\d+,\d+$/.test(expected) && /^[+-]?\d+\.\d+$/.test(actual)))
    return `It has a decimal comma or a thousands separator, ${remedy}`;
  if (expected.includes('\ufffd') && !actual.includes('\ufffd'))
    return 'The reference is not UTF-8, as a spreadsheet may save it. Save it as CSV UTF-8';
  const separator = [';', '\t'].find((mark) => expected.includes(mark) && !actual.includes(mark));
  if (separator && cells(actual) === cells(expected))
    return `It has ${separator === ';' ? 'semicolons' : 'tabs'} between its cells, ${remedy}`;
  return undefined;
}

/** The error as a share of what the most generous tolerance allows. Past 1 it fails. */
function shareOf(actual: Numeral, expected: Numeral, { abs = 0, rel = 0, ulp = 0 }: Tolerance): number {
  const [a, b] = [actual.value, expected.value];
  if (!Number.isFinite(a) || !Number.isFinite(b)) {
    // Digits past the range of a double all read as infinity.
    const isSame = /\d/.test(actual.text + expected.text) ? actual.text === expected.text : Object.is(a, b);
    return isSame ? 0 : Number.POSITIVE_INFINITY;
  }
  const error = errorOf(actual, expected);
  if (error === 0) return 0;
  // In doubles, 1.1 - 1.0 is a little over 0.1.
  const nearly = error * (1 - 1e-9);
  return Math.min(nearly / abs, nearly / (rel * Math.abs(b)), Math.max(1, ulpsBetween(a, b)) / ulp);
}

/** With no tolerance at all, the worst is the largest relative error. What is no finite number is worse still. */
function rankWithoutShare(actual: Numeral, expected: Numeral): number {
  if (!Number.isFinite(actual.value) || !Number.isFinite(expected.value)) return Number.POSITIVE_INFINITY;
  return 2 + Math.min(errorOf(actual, expected) / Math.abs(expected.value), Number.MAX_VALUE / 2);
}

function errorOf(actual: Numeral, expected: Numeral): number {
  // A double cannot tell large whole numbers apart.
  const areWhole = [actual, expected].every(({ text }) => /^-?\d{16,}$/.test(text));
  return Math.abs(areWhole ? Number(BigInt(actual.text) - BigInt(expected.text)) : actual.value - expected.value);
}

function describeError(actual: Numeral, expected: Numeral, { abs, rel, ulp }: Tolerance): string {
  const values = `${shorten(actual.text, 60)} against ${shorten(expected.text, 60)}`;
  const error = errorOf(actual, expected);
  if (!Number.isFinite(error)) return values;
  const errors = [`absolute error ${figure(error)}`, `relative ${figure(error / Math.abs(expected.value))}`];
  if (ulp) errors.push(`${ulpsBetween(actual.value, expected.value)} ULP`);
  const allowed = Object.entries({ abs, rel, ulp }).flatMap(([name, value]) => (value ? `${name} ${value}` : []));
  return `${values} (${errors.join(', ')}; allowed: ${allowed.join(', ') || 'none'})`;
}
