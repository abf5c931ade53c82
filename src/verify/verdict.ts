// From what assay saw to a verdict. Nothing that the model said is an input.
import type { Contract } from '../core/contract.ts';
import type { Change, CheckRun } from '../core/events.ts';
import { scopeRule } from '../core/paths.ts';
import type { Judgement, Reason } from '../core/result.ts';
import { listSome } from '../core/text.ts';

export interface Evidence {
  changes: Change[];
  /** Every check of the contract, on the final tree. */
  final: CheckRun[];
}

export function judge(contract: Contract, { changes, final }: Evidence): Judgement {
  const failures = [...scopeFaults(contract, changes), ...final.flatMap(checkFault)];
  const doubts: Reason[] = [];
  if (changes.length === 0) doubts.push({ code: 'no-change', message: 'No file was changed.' });
  if (final.length === 0)
    doubts.push({
      code: 'no-checks',
      message: 'No check was named or detected, so nothing tested the change. Name one with --check.',
    });
  const verdict = failures.length > 0 ? 'failed' : doubts.length > 0 ? 'needs-review' : 'verified';
  return { verdict, reasons: [...failures, ...doubts] };
}

export function scopeFaults(contract: Contract, changes: Change[]): Reason[] {
  const objection = scopeRule(contract);
  const strays = changes.flatMap(({ path, status }) =>
    objection(path) ? [`${path} was ${status} and ${objection(path)}`] : [],
  );
  return strays.length > 0 ? [{ code: 'out-of-scope', message: `${listSome(strays)}.` }] : [];
}

function checkFault({ name, ran, passed, outcome }: CheckRun): Reason[] {
  if (passed) return [];
  return [
    ran
      ? { code: 'check-failed', message: `\`${name}\` failed: ${outcome}.` }
      : { code: 'check-did-not-run', message: `\`${name}\` did not run: ${outcome}.` },
  ];
}
