// What each step of a run works with.

import type { Model } from '../models/model.ts';
import type { Journal } from '../record/event-log.ts';
import type { HookRun } from '../sandbox/host-hook.ts';
import type { Allow } from '../schema/access.ts';
import type { Grant } from '../schema/events.ts';
import type { ModelChoices, Role } from '../schema/messages.ts';
import type { Secrets } from '../secrets/masking.ts';
import type { State } from '../state/state.ts';
import type { Bench } from '../verify/comparison.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Purse } from './budget/budget-tracker.ts';
import type { Foreman } from './children/supervisor.ts';

export interface Authority {
  /** The most that a judge may grant. */
  grantable: Allow;
  /** Waits for the answer to the question that was just logged. Missing where nobody can be asked. */
  person?(): Promise<Grant>;
  /** Throws what is malformed, or can never be granted. */
  vet(given: Partial<Allow>): Allow;
  /** Brings the sandboxes into line with what the state says is granted. */
  enforce(): Promise<void> | undefined;
  /** For the project's later runs. */
  keep(allow: Allow): void;
  variable(name: string): string | undefined;
  runHook: HookRun;
}

/** What the steps of the ladder work with. */
export interface Rig {
  journal: Journal;
  /** `maskedFiles` are those of the last snapshot in which a secret was masked. */
  workspace: Workspace & { maskedFiles(): string[] };
  bench: Bench;
  authority: Authority;
  secrets: Secrets;
  purse: Purse;
  foreman(): Promise<Foreman>;
  /** There is no `work` where the change is already made, and is only to be judged. */
  models: Partial<Record<keyof ModelChoices, Model>>;
  signal: AbortSignal;
}

export const roleOf = ({ course }: State): Role =>
  course.isPlanning ? 'plan' : course.isEscalated ? 'escalation' : 'work';

/** The model whose turn it is. */
export const modelOf = ({ journal, models }: Pick<Rig, 'journal' | 'models'>): Model =>
  ((roleOf(journal.state) !== 'work' && models.plan) || models.work) as Model;
