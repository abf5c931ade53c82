// A check narrowed to the tests whose names match a pattern.

import { RUNNERS } from '../ecosystems/lookup.ts';
import type { Check } from '../schema/contract.ts';
import { shellQuote } from '../util/text.ts';

/** Nothing, if its runner is not known. Such a run is a convenience, and never evidence. */
export function withTestFilter(check: Check, filter: string): Check | undefined {
  const pattern = shellQuote(filter);
  const last = check.run.split('&&').at(-1) ?? '';
  // A runner's name that comes later is only an argument of the first.
  const [atEnd] = RUNNERS.filter(
    ({ command, select, selectsFirst }) => select && !selectsFirst && command.test(last),
  ).sort((a, b) => last.search(a.command) - last.search(b.command));
  if (atEnd?.select && !/[|;&<>#\n]/.test(last)) return { ...check, run: `${check.run} ${atEnd.select(pattern)}` };
  const { command, select } = RUNNERS.find((runner) => runner.selectsFirst && runner.command.test(check.run)) ?? {};
  if (!command || !select) return undefined;
  return { ...check, run: check.run.replace(command, (runner) => `${runner} ${select(pattern)}`) };
}
