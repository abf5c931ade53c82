// Nothing failed, and yet nothing was shown: there is no change, no check, or no test that proves the change.

import type { Reason } from '../../schema/result.ts';
import type { AfterChecks, Rule } from './rule.ts';

export const missingEvidenceRule: Rule = {
  name: 'missing-evidence',
  examine: (input) => ({ reasons: missingEvidence(input) }),
};

const NO_CHANGE: Reason = { code: 'no-change', message: 'No file was changed.' };
const NO_CHECKS: Reason = {
  code: 'no-checks',
  message: 'No check was named or detected, so nothing tested the change. Name one with --check.',
};
const NO_CHECK_APPLIES: Reason = {
  code: 'no-checks',
  message: "No check's `when` covers the changed files, so nothing tested the change.",
};
const NO_PROOF: Reason = {
  code: 'no-proof',
  message:
    'No test fails on the starting code and passes on the final code, so nothing shows that the change does anything. Add a test that does. Work that should change no behaviour is run with --no-prove.',
};

function missingEvidence({ contract, change, comparisons, proof, hasFailed }: AfterChecks): Reason[] {
  const isUnchanged = change.edits.length === 0;
  if (contract.checks.length === 0) return isUnchanged ? [NO_CHANGE, NO_CHECKS] : [NO_CHECKS];
  if (isUnchanged) return [NO_CHANGE];
  if (hasFailed) return [];
  if (comparisons.length === 0) return [NO_CHECK_APPLIES];
  return contract.prove && proof.length === 0 ? [NO_PROOF] : [];
}
