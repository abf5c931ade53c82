// What `eval`, `tune` and `learn` take from the rest. No other command loads it.

export { remedyDiff, settingsDiff } from '../../config/proposals.ts';
export { readLayer } from '../../config/sources.ts';
export { isReport, readReport } from '../../record/reports.ts';
export { readRecord } from '../../record/runs.ts';
export { caseFromCommit, caseFromRun } from '../cases.ts';
export { casesFromSweBench } from '../swe-bench.ts';
export type { Arm } from './arms.ts';
export { type Lab, withLab } from './lab.ts';
