// Which checks a change calls for, and in what order.

import type { Check } from '../schema/contract.ts';
import type { Change } from '../schema/events.ts';
import { pathMatcher } from '../util/paths.ts';

/** Honours `when` and `last`. `skipped` says, by name, why each other check was left out. */
export async function inStages<T>(
  checks: Check[],
  changes: Change[],
  examine: (check: Check) => Promise<T>,
  isGood: (result: T) => boolean,
): Promise<{ results: T[]; skipped: Map<string, string> }> {
  const results: T[] = [];
  const skipped = new Map<string, string>();
  const paths = changes.map(({ path }) => path);
  const calledFor: Check[] = [];
  for (const check of checks) {
    const { name, when } = check;
    if (!when || paths.some(pathMatcher(when))) calledFor.push(check);
    else skipped.set(name, `nothing changed in ${when.join(', ')}`);
  }
  results.push(...(await Promise.all(calledFor.filter(({ last }) => !last).map(examine))));
  for (const check of calledFor.filter(({ last }) => last)) {
    if (results.every(isGood)) results.push(await examine(check));
    else skipped.set(check.name, 'it runs only once the others pass');
  }
  return { results, skipped };
}
