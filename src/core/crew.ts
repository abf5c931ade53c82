// A run's children: what each was given, how it ended, and which of their patches have been merged.

import type { Contract } from './contract.ts';
import type { EventOf, RunEvent, TreeId } from './events.ts';
import type { Given } from './given.ts';
import type { ModelChoices } from './model.ts';
import type { QueueAddress } from './queue.ts';
import type { Result } from './result.ts';
import { absorbShares } from './spending.ts';
import type { State } from './state.ts';

/** The folder of a record that holds its children's. */
export const CHILDREN = 'children';

/** A task of a fleet, or one attempt of a best-of. */
export interface Member {
  name: string;
  after: string[];
  contract: Contract;
  choices: ModelChoices;
  given?: Given[];
}

/** A run that has no model of its own, and only leads others. */
export interface Group {
  kind: 'fleet' | 'best-of';
  members: Member[];
  parallel: number;
  /** Where its tasks go, if not to this machine. In a record, credentials are masked. */
  temporal?: QueueAddress & { remote: string };
}

export interface Assignment {
  run: string;
  name: string;
  /** A `merge` has no model: it judges `head`. */
  kind: 'explore' | 'write' | 'candidate' | 'task' | 'repair' | 'merge';
  base: TreeId;
  /** Its files at the start, if they are not `base`. */
  head?: TreeId;
  /** The tasks whose patches `base` holds. */
  over?: string[];
}

export type Job = Assignment & { contract: Contract };

/** There is no result if it could not be started, or left no sealed record. */
export interface Ending {
  run: string;
  name: string;
  result?: Result;
  tree?: TreeId;
  /** Added and removed. */
  lines?: number;
  seconds?: number;
  fault?: string;
  spent: Pick<State, 'usageByRole'> & { turns: number };
}

export interface Child extends Assignment {
  /** Missing while it is going; and after a resume, for one that had stopped. */
  ending?: Ending;
  /** What the parent has been charged for it. */
  charged?: Ending['spent'];
  /** How often it has ended. */
  endings: number;
  refusal?: EventOf<'refused'>;
}

export interface Crew {
  children: Map<string, Child>;
  /** Of the children that have ended. */
  turns: number;
  /** A fleet's tasks in the order of their merging, the tree that they make, and the runs that judged that. */
  merged: string[];
  trunk: TreeId;
  deciders: string[];
  /** How many patches to try at once: fewer after a failure, to find the one at fault. */
  batch: number;
}

export const openCrew = (trunk: TreeId): Crew => ({
  children: new Map(),
  turns: 0,
  merged: [],
  trunk,
  deciders: [],
  batch: Number.POSITIVE_INFINITY,
});

export const isDelegate = ({ kind }: Assignment): boolean => kind === 'explore' || kind === 'write';

export const runsOf = ({ children }: Crew, member: string): Child[] =>
  [...children.values()].filter(({ name, kind }) => name === member && kind !== 'merge');

export function absorbCrew(state: State, event: RunEvent): void {
  const { crew } = state;
  const charge = (child: Child, spent: Child['charged']): void => {
    const role = isDelegate(child) ? 'delegate' : undefined;
    if (child.charged) absorbShares(state, child.charged.usageByRole, -1, role);
    if (spent) absorbShares(state, spent.usageByRole, 1, role);
    crew.turns += (spent?.turns ?? 0) - (child.charged?.turns ?? 0);
    child.charged = spent;
  };
  switch (event.type) {
    case 'spawned':
      if (!crew.children.has(event.run)) crew.children.set(event.run, { ...event, endings: 0 });
      break;
    case 'joined': {
      const child = crew.children.get(event.run) as Child;
      charge(child, event.spent);
      Object.assign(child, { ending: event, endings: child.endings + 1 });
      break;
    }
    case 'merged':
      crew.merged.push(...event.names);
      Object.assign(crew, { trunk: event.tree, deciders: event.trials, batch: crew.batch * 2 });
      break;
    case 'refused':
      if (event.names.length > 1) crew.batch = Math.ceil(event.names.length / 2);
      else (runsOf(crew, event.names[0] as string).at(-1) as Child).refusal = event;
      break;
    case 'chosen':
      Object.assign(crew, { trunk: event.tree, deciders: event.runs });
      state.started = {
        ...state.started,
        contract: { ...state.started.contract, ...event.terms },
        model: event.terms.models?.work ?? state.started.model,
      };
      state.summary = event.summary;
      break;
    case 'resumed':
      for (const child of crew.children.values())
        if (!isDelegate(child) && child.kind !== 'merge' && (child.ending?.result?.verdict ?? 'stopped') === 'stopped')
          child.ending = undefined;
      break;
  }
}
