// What every surface under `ui/` needs in order to start a run. The rest is in the files beside this, and loads with its command.

export { findSkills } from '../config/guidance.ts';
export { locate, type Places } from '../config/places.ts';
export { type Overrides, resolveSettings } from '../config/resolve.ts';
export { decodeText } from '../config/text.ts';
export { holdersOf } from '../record/presence.ts';
export { findRun, glanceAt, newRunId, readRun, runIds } from '../record/runs.ts';
export { keepLocal } from './authority.ts';
export type { StartOptions } from './launch.ts';
export { openModel, shipped, type Task, type Team, VERSION } from './parts.ts';
export { resume, start } from './start.ts';
