// The kinds of value that settings are made of.

import * as v from 'valibot';
import { SECONDS } from '../util/units.ts';

const DURATION_PART = /(?<!\d)(\d+(?:\.\d+)?) ?(ms|s|m|h|d)/g;
const LONGEST_SECONDS = 20 * SECONDS.d; // a timer's limit is a little over 24 days

export const toSeconds = (text: string): number =>
  Number(text) ||
  [...text.matchAll(DURATION_PART)].reduce((sum, [, n, unit]) => sum + Number(n) * SECONDS[unit as 's'], 0);

export function isRegex(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

const NOT_A_DURATION = 'must be a duration such as 90s, 10m or 1h30m';
export const duration = v.pipe(
  v.union([
    v.number(),
    v.pipe(v.string(), v.regex(/^(\d+(\.\d+)?|(\d+(\.\d+)? ?(ms|s|sec|m|min|h|d) ?)+)$/, NOT_A_DURATION)),
  ]),
  v.transform((value) => (typeof value === 'number' ? value : toSeconds(value))),
  v.check((seconds) => seconds > 0 && seconds <= LONGEST_SECONDS, 'must be more than zero and at most 20d'),
);

export const withoutNul = v.pipe(v.string(), v.excludes('\0', 'must not hold a NUL character'));
export const text = v.pipe(withoutNul, v.regex(/\S/, 'must not be empty'));
export const positiveInteger = v.pipe(
  v.number(),
  v.integer('must be a whole number'),
  v.minValue(1, 'must be 1 or more'),
);

/** US dollars. `none` lifts the limit. */
export const costLimit = v.union([
  v.pipe(v.number(), v.gtValue(0, 'must be more than zero')),
  v.pipe(
    v.string(),
    v.regex(/^[Nn]one$/, 'must be a number of dollars, or none'),
    v.transform(() => Number.POSITIVE_INFINITY),
  ),
]);

export const described = <S extends v.GenericSchema>(schema: S, description: string) =>
  v.optional(v.pipe(schema, v.description(description)));

export const pattern = v.pipe(text, v.check(isRegex, 'must be a valid regular expression'));
export const globs = v.pipe(v.array(text), v.minLength(1, 'must not be empty'));
