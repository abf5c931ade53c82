import type { Model, Role } from '../core/model.ts';
import type { Workspace } from '../core/ports.ts';
import type { State } from '../core/state.ts';
import type { Bench } from '../verify/trials.ts';
import type { Journal } from './journal.ts';

/** What the steps of the ladder work with. */
export interface Rig {
  journal: Journal;
  workspace: Workspace;
  bench: Bench;
  /** There is no `work` where the change is already made, and is only to be judged. */
  models: Partial<Record<'work' | 'plan' | 'review', Model>>;
  signal: AbortSignal;
}

export const roleOf = ({ course }: State): Role =>
  course.isPlanning ? 'plan' : course.isEscalated ? 'escalation' : 'work';

/** The model whose turn it is. */
export const modelOf = ({ journal, models }: Pick<Rig, 'journal' | 'models'>): Model =>
  ((roleOf(journal.state) !== 'work' && models.plan) || models.work) as Model;
