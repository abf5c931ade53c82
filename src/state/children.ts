// A run's children: what each was given, how it ended, and which of their patches have been merged.

import type { ChildAssignment } from '../schema/children.ts';
import type { RunEvent } from '../schema/events.ts';
import type { TreeId } from '../schema/evidence.ts';
import { addUsageByRole } from './spending.ts';
import type { Child, Children, State } from './state.ts';

export const initialChildren = (trunk: TreeId): Children => ({
  byId: new Map(),
  turns: 0,
  merged: [],
  mergedTree: trunk,
  deciders: [],
  batch: Number.POSITIVE_INFINITY,
});

export const isDelegate = ({ kind }: ChildAssignment): boolean => kind === 'explore' || kind === 'write';

export const runsOf = ({ byId: children }: Children, member: string): Child[] =>
  [...children.values()].filter(({ name, kind }) => name === member && kind !== 'merge');

export function reduceChildren(state: State, event: RunEvent): void {
  const { children } = state;
  const charge = (child: Child, spent: Child['charged']): void => {
    const role = isDelegate(child) ? 'delegate' : undefined;
    if (child.charged) addUsageByRole(state, child.charged.usageByRole, -1, role);
    if (spent) addUsageByRole(state, spent.usageByRole, 1, role);
    children.turns += (spent?.turns ?? 0) - (child.charged?.turns ?? 0);
    child.charged = spent;
  };
  switch (event.type) {
    case 'spawned':
      if (!children.byId.has(event.run)) children.byId.set(event.run, { ...event, endings: 0 });
      break;
    case 'joined': {
      const child = children.byId.get(event.run) as Child;
      charge(child, event.spent);
      child.ending = event;
      child.endings = child.endings + 1;
      break;
    }
    case 'merged':
      children.merged.push(...event.names);
      children.mergedTree = event.tree;
      children.deciders = event.trials;
      children.batch = children.batch * 2;
      break;
    case 'refused':
      if (event.names.length > 1) children.batch = Math.ceil(event.names.length / 2);
      else (runsOf(children, event.names[0] as string).at(-1) as Child).refusal = event;
      break;
    case 'chosen':
      children.mergedTree = event.tree;
      children.deciders = event.runs;
      state.started = {
        ...state.started,
        contract: { ...state.started.contract, ...event.terms },
        model: event.terms.models?.work ?? state.started.model,
      };
      state.summary = event.summary;
      break;
    case 'resumed':
      for (const child of children.byId.values())
        if (!isDelegate(child) && child.kind !== 'merge' && (child.ending?.result?.verdict ?? 'stopped') === 'stopped')
          child.ending = undefined;
      break;
  }
}
