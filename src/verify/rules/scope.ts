// Changed paths that the contract protects, or leaves out of its scope.

import { type Contract, scopeRule as objectionsOf } from '../../schema/contract.ts';
import type { Change } from '../../schema/events.ts';
import type { Reason } from '../../schema/result.ts';
import { listSome } from '../../util/text.ts';
import type { BeforeChecks, Rule } from './rule.ts';

export const scopeRule: Rule<BeforeChecks> = {
  name: 'scope',
  examine: ({ contract, changes }) => ({ reasons: scopeFaults(contract, changes) }),
};

export function scopeFaults(contract: Contract, changes: Change[]): Reason[] {
  const objection = objectionsOf(contract);
  const strays = changes.flatMap(({ path, status }) =>
    objection(path) ? [`${path} was ${status} and ${objection(path)}`] : [],
  );
  return strays.length > 0 ? [{ code: 'out-of-scope', message: `${listSome(strays)}.` }] : [];
}
