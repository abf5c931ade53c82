// The entry point. With `entry/`, it is the one place where adapters are put together.
export { initProject } from './config/init.ts';
export { locate, type Places } from './config/places.ts';
export { resolveSettings } from './config/resolve.ts';
export { decodeText } from './config/text.ts';
export { keepLocal, reviewTrust } from './entry/authority.ts';
export { lessonFiles } from './entry/guidance.ts';
export type { StartOptions } from './entry/launch.ts';
export { openModel, shipped, type Task, VERSION } from './entry/parts.ts';
export { apply, audit, bundle, collectGarbage, why } from './entry/records.ts';
export { resumption, start, verify } from './entry/runs.ts';
export { modelAddress, tryChecks, trySandbox, trySnapshot } from './entry/trials.ts';
export { holdersOf } from './record/presence.ts';
export { findRun, readRun, runIds } from './record/runs.ts';
export type { Repeat } from './verify/rerun.ts';
export type { DeliverOptions } from './workspace/deliver.ts';
export type { Applied } from './workspace/merge.ts';
