import { readFileSync } from 'node:fs';
import { inputTokens, type Price, type Usage } from '../schema/messages.ts';
import type { Quote } from './model.ts';

/** One row of the table that the build extracts from @pydantic/genai-prices. */
export interface Listing {
  match: string;
  /** Each applies to requests with more input tokens than `above`. Lowest first. */
  tiers: (Price & { above: number })[];
}

/** Where the table has a provider's models under other names. A gateway serves the big vendors' under their own. */
const SOURCES: Record<string, string[]> = {
  'openai-compatible': ['anthropic', 'openai'],
  azure: ['azure', 'openai'],
  bedrock: ['aws'],
  vertex: ['google'],
};

export function lookUp(tableFile: string, provider: string, id: string): Listing | undefined {
  const table: Record<string, Listing[]> = JSON.parse(readFileSync(tableFile, 'utf8'));
  const rows = (SOURCES[provider] ?? [provider]).flatMap((name) => table[name] ?? []);
  return rows.find((row) => new RegExp(row.match, 'i').test(id));
}

const priceAt = (tokens: number, tiers: Listing['tiers']): Price | undefined =>
  tiers.findLast((tier) => tier.above === 0 || tokens > tier.above);

export function quoteFor(tokens: number, mostOutput: number, tiers: Listing['tiers']): Quote | undefined {
  const price = priceAt(tokens, tiers);
  if (!price) return undefined;
  const dearest = Math.max(price.input, price.cacheWrite ?? 0);
  return { input: (tokens * dearest) / 1e6, perOutputToken: price.output / 1e6, mostOutput };
}

export function costOf(usage: Usage, tiers: Listing['tiers']): number | null {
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
export function savedBy(usage: Usage, tiers: Listing['tiers']): number | undefined {
  const uncached = costOf({ ...usage, input: inputTokens(usage), cacheRead: 0, cacheWrite: 0 }, tiers);
  return uncached === null ? undefined : uncached - (costOf(usage, tiers) ?? 0);
}
