import type { Check } from '../schema/contract.ts';
import { shellQuote } from '../util/text.ts';

/** What each runner takes, after its own command, to run only the tests whose names match. */
const FILTER_FLAGS: [RegExp, string][] = [
  [/\bpytest\b/, '-k '],
  [/\bgo test\b/, '-run '],
  [/\bcargo test\b/, ''],
  [/\bctest\b/, '-R '],
  [/\bmvnw?\b/, '-Dtest='],
  [/\bgradlew?\b/, '--tests '],
  [/\b(vitest|jest|bun test)\b/, '-t '],
  [/\bmocha\b/, '-g '],
];

/** The check for only some of its tests, if its runner is known. Such a run is a convenience, and never evidence. */
export function withTestFilter(check: Check, filter: string): Check | undefined {
  const last = check.run.split('&&').at(-1) ?? '';
  const flag = /[|;&<>#\n]/.test(last) ? undefined : FILTER_FLAGS.find(([runner]) => runner.test(last))?.[1];
  if (flag !== undefined) return { ...check, run: `${check.run} ${flag}${shellQuote(filter)}` };
  const run = check.run.replace(
    /\bnode --test(?= |$)/,
    (runner) => `${runner} --test-name-pattern=${shellQuote(filter)}`,
  );
  return run === check.run ? undefined : { ...check, run };
}
