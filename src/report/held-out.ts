// A record as the author of a change may see it: that each held-out check passed or failed, and no more of it.

import type { RunRecord } from '../record/runs.ts';
import type { CheckRun } from '../schema/evidence.ts';
import type { Reason } from '../schema/result.ts';

export function withoutHeldOut(record: RunRecord): RunRecord {
  const { state, readBlob } = record;
  const { started, finished, judgement } = state;
  const heldOut = started.contract.checks.filter(({ hidden }) => hidden !== undefined);
  if (heldOut.length === 0) return record;
  const aliases = new Map(heldOut.map(({ name }, at) => [name, `held-out check ${at + 1}`]));

  const checks = started.contract.checks.map((check) => {
    const alias = aliases.get(check.name);
    return alias ? { ...check, name: alias, run: alias } : check;
  });
  const checkRuns = state.checkRuns.map((run): CheckRun => {
    const alias = aliases.get(run.name);
    const outcome = run.passed ? 'it passed' : 'it did not pass';
    return alias ? { ...run, name: alias, command: alias, outcome, output: '', artifacts: undefined } : run;
  });
  const reasonOf = ({ code, message, heldOutCheck }: Reason): Reason => {
    const alias = heldOutCheck === undefined ? undefined : (aliases.get(heldOutCheck) ?? 'a held-out check');
    return { code, message: alias ? `See ${alias}, whose tests and output are only in the record.` : message };
  };
  const open = state.checkRuns
    .filter(({ name }) => !aliases.has(name))
    .map(({ name, tests }) => `${JSON.stringify(name)}${tests ? readBlob(tests.rows) : ''}`);
  const proofOf = (id: string): string =>
    open.some((rows) => rows.includes(JSON.stringify(id))) ? id : 'a held-out test';

  return {
    ...record,
    readBlob: (id) => (id ? readBlob(id) : Buffer.alloc(0)),
    state: {
      ...state,
      started: { ...started, contract: { ...started.contract, checks } },
      checkRuns,
      judgement: judgement && {
        ...judgement,
        checks: judgement.checks.map((check) => ({ ...check, name: aliases.get(check.name) ?? check.name })),
      },
      finished: finished && {
        ...finished,
        result: {
          ...finished.result,
          reasons: finished.result.reasons.map(reasonOf),
          proof: finished.result.proof.map(proofOf),
        },
      },
    },
  };
}
