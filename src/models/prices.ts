// What a request costs, from the bundled table of prices.
import { readFileSync } from 'node:fs';
import { inputTokens, type Price, type Usage } from '../schema/messages.ts';
import type { Quote } from './model.ts';

/** One row of the table that the build extracts from @pydantic/genai-prices. */
export interface PriceListing {
  match: string;
  /** Each applies to requests with more input tokens than `above`. Lowest first. */
  tiers: (Price & { above: number })[];
}

/** `providers` are the table's names to look under, in order. */
export function findListing(tableFile: string, providers: string[], id: string): PriceListing | undefined {
  const table: Record<string, PriceListing[]> = JSON.parse(readFileSync(tableFile, 'utf8'));
  const rows = providers.flatMap((name) => table[name] ?? []);
  return rows.find((row) => new RegExp(row.match, 'i').test(id));
}

const priceAt = (tokens: number, tiers: PriceListing['tiers']): Price | undefined =>
  tiers.findLast((tier) => tier.above === 0 || tokens > tier.above);

export function quoteFor(tokens: number, maxOutputTokens: number, tiers: PriceListing['tiers']): Quote | undefined {
  const price = priceAt(tokens, tiers);
  if (!price) return undefined;
  const highestInputPrice = Math.max(price.input, price.cacheWrite ?? 0);
  return { input: (tokens * highestInputPrice) / 1e6, perOutputToken: price.output / 1e6, maxOutputTokens };
}

export function costOf(usage: Usage, tiers: PriceListing['tiers']): number | null {
  const price = priceAt(inputTokens(usage), tiers);
  if (!price) return null;
  const perMillion =
    usage.input * price.input +
    usage.cacheRead * (price.cacheRead ?? price.input) +
    usage.cacheWrite * (price.cacheWrite ?? price.input) +
    usage.output * price.output;
  return perMillion / 1e6;
}

/** Against the same request with no cache. It is negative where more was written than read. */
export function cacheSavings(usage: Usage, tiers: PriceListing['tiers']): number | undefined {
  const uncached = costOf({ ...usage, input: inputTokens(usage), cacheRead: 0, cacheWrite: 0 }, tiers);
  return uncached === null ? undefined : uncached - (costOf(usage, tiers) ?? 0);
}
