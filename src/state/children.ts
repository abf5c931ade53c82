// A run's children: what each was given, how it ended, and which of their patches have been merged.

import type { Assignment } from '../schema/children.ts';
import type { RunEvent } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import { absorbShares } from './spending.ts';
import type { Child, Crew, State } from './state.ts';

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
