// A detected check that runs no test here, before the change or after it, says nothing of the change. It is listed as skipped.

import type { Idleness } from '../schema/evidence.ts';
import type { CheckComparison } from './comparison.ts';

const WHY: Record<Idleness, string> = {
  'no-tests': 'it finds no tests',
  offline: 'it needs the network, which --allow-host can grant',
  'unknown-option': 'its runner lacks a plugin for one of its options, which you can install',
  'no-browser': 'its browser is not installed, which `npx playwright install` would do',
};

export function idlenessOf({ check, baseline: [before], final: [after] }: CheckComparison): Idleness | undefined {
  return check.detectedFrom !== undefined && before.idle === after.idle && !after.obstacle ? after.idle : undefined;
}

/** Why each is skipped, by its name. */
export function idleChecks(comparisons: CheckComparison[], wantsProof: boolean): Map<string, string> {
  const hasOthers = comparisons.some((comparison) => !idlenessOf(comparison));
  return new Map(
    comparisons.flatMap((comparison) => {
      const idleness = idlenessOf(comparison);
      // With no other tests, the person has to hear why these fail, and an agent that it must add some.
      const isSkipped = idleness && (hasOthers || (idleness === 'no-tests' && !wantsProof));
      return isSkipped ? [[comparison.check.name, WHY[idleness]]] : [];
    }),
  );
}
