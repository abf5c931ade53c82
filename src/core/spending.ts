import type { Role, Usage } from './model.ts';

export interface RoleUsage extends Usage {
  models: string[];
  requests: number;
}

export interface Spending {
  usage: Usage;
  usageByRole: Partial<Record<Role, RoleUsage>>;
  /** What the provider's cache took off the bill, where the price is known. */
  savedUsd: number | null;
}

const noUsage = (): Usage => ({ input: 0, cacheRead: 0, cacheWrite: 0, output: 0, costUsd: null });

export const openSpending = (): Spending => ({ usage: noUsage(), usageByRole: {}, savedUsd: null });

/** Counts one request. */
export function charge(
  spending: Spending,
  { role, model }: { role: Role; model: string },
  { usage = noUsage(), savedUsd }: { usage?: Usage; savedUsd?: number },
): void {
  const share = spending.usageByRole[role] ?? { models: [], requests: 0, ...noUsage() };
  spending.usageByRole[role] = share;
  share.requests++;
  if (!share.models.includes(model)) share.models.push(model);
  if (savedUsd !== undefined) spending.savedUsd = (spending.savedUsd ?? 0) + savedUsd;
  for (const total of [spending.usage, share]) {
    total.input += usage.input;
    total.cacheRead += usage.cacheRead;
    total.cacheWrite += usage.cacheWrite;
    total.output += usage.output;
    if (usage.costUsd !== null) total.costUsd = Number(((total.costUsd ?? 0) + usage.costUsd).toFixed(9));
    if (usage.estimated) total.estimated = true;
  }
}
