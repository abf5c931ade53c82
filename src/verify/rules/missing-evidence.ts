// Nothing failed, and yet nothing was shown: there is no change, no check, or no test that proves the change.

import type { Reason } from '../../schema/result.ts';
import { needsNoProof } from '../basis.ts';
import type { AfterChecks, Rule } from './rule.ts';

export const missingEvidenceRule: Rule = {
  name: 'missing-evidence',
  examine: async (input) => ({ reasons: await missingEvidence(input) }),
};

const NO_CHANGE: Reason = { code: 'no-change', message: 'No file was changed.' };
const NO_CHECKS: Reason = {
  code: 'no-checks',
  message: 'No check was named or detected, so nothing tested the change. Name one with --check.',
};
const NO_CHECK_APPLIES: Reason = {
  code: 'no-checks',
  message: 'No check has tests for the changed files, so nothing tested the change. Name one with --check.',
};
const ONLY_LINTERS: Reason = {
  code: 'no-checks',
  message:
    'No tests cover the changed files, so only their format, lint, types or build were checked. Name tests with --check.',
};
const NO_PROOF: Reason = {
  code: 'no-proof',
  message:
    'No test fails on the starting code and passes on the final code, so nothing shows that the change does anything. Add a test that does. Work that should change no behaviour is run with --no-prove.',
};

/** No test is wanted for a change to these alone. */
const PROSE = /\.(md|rst|adoc)$/;

async function missingEvidence(input: AfterChecks): Promise<Reason[]> {
  const { contract, workspace, change, comparisons, linted, proof, hasFailed } = input;
  const isUnchanged = change.edits.length === 0;
  if (contract.checks.length === 0) return isUnchanged ? [NO_CHANGE, NO_CHECKS] : [NO_CHECKS];
  if (isUnchanged) return [NO_CHANGE];
  if (hasFailed) return [];
  if (comparisons.length === 0) {
    if (!linted.some(({ final }) => final.ran)) return [NO_CHECK_APPLIES];
    if (!change.edits.every(({ path }) => PROSE.test(path))) return [ONLY_LINTERS];
  }
  return contract.prove && proof.length === 0 && !(await needsNoProof(workspace, change)) ? [NO_PROOF] : [];
}
