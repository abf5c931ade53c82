// Adds up tokens and cost, in all and by role.

import type { Role, RoleUsage, Spending, Usage } from '../schema/messages.ts';

const noUsage = (): Usage => ({ input: 0, cacheRead: 0, cacheWrite: 0, output: 0, costUsd: null });

export const noSpending = (): Spending => ({ usage: noUsage(), usageByRole: {}, savedUsd: null });

/** Counts one request. */
export function charge(
  spending: Spending,
  { role, model }: { role: Role; model: string },
  { usage = noUsage(), savedUsd }: { usage?: Usage; savedUsd?: number },
): void {
  if (savedUsd !== undefined) spending.savedUsd = (spending.savedUsd ?? 0) + savedUsd;
  add(spending, role, { ...usage, models: [model], requests: 1 }, 1);
}

/** Counts what a child spent, or with a `sign` of -1 takes that back. With `as`, it all goes under that one role. */
export function addUsageByRole(spending: Spending, shares: Spending['usageByRole'], sign: 1 | -1, as?: Role): void {
  for (const [role, share] of Object.entries(shares)) add(spending, as ?? (role as Role), share, sign);
}

function add(spending: Spending, role: Role, usage: RoleUsage, sign: number): void {
  const known = Object.hasOwn(spending.usageByRole, role) ? spending.usageByRole[role] : undefined;
  const share = known ?? { models: [], requests: 0, ...noUsage() };
  spending.usageByRole[role] = share;
  share.requests += sign * usage.requests;
  for (const model of usage.models) if (!share.models.includes(model)) share.models.push(model);
  for (const total of [spending.usage, share]) {
    total.input += sign * usage.input;
    total.cacheRead += sign * usage.cacheRead;
    total.cacheWrite += sign * usage.cacheWrite;
    total.output += sign * usage.output;
    if (usage.costUsd !== null) total.costUsd = Number(((total.costUsd ?? 0) + sign * usage.costUsd).toFixed(9));
    if (usage.estimated) total.estimated = true;
  }
}
