import { relative, resolve } from 'node:path';
import type { Contract } from '../core/contract.ts';
import type { Decision } from '../core/events.ts';
import { isInside, scopeRule } from '../core/paths.ts';
import type { Effects } from '../core/tool.ts';

/** Spares the model a wasted attempt. What holds is the sandbox, and the same rule tested on the final diff. */
export function decider(contract: Contract): (effects: Effects, root: string, isPlanner: boolean) => Decision {
  const objection = scopeRule(contract);
  return ({ writes }, root, isPlanner) => {
    if (isPlanner && writes !== undefined)
      return { allow: false, reason: 'Nothing was changed: the planner is read-only. Call plan with the steps.' };
    const target = writes === undefined ? undefined : resolve(root, writes);
    if (!target || !isInside(target, root)) return { allow: true };
    const path = relative(root, target);
    const why = /(^|\/)\.git(\/|$)/i.test(path) ? 'belongs to git, which is read-only here' : objection(path);
    return why
      ? {
          allow: false,
          reason: `${path} ${why}, so it was not changed. Leave it as it is, or call blocked if the task needs it changed.`,
        }
      : { allow: true };
  };
}
