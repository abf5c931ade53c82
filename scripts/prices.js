// Extracts from @pydantic/genai-prices the rows that src/models/prices.ts reads.
import { findProvider } from '@pydantic/genai-prices';

const PROVIDERS = ['anthropic', 'openai', 'deepseek', 'groq', 'mistral', 'openrouter', 'google', 'aws', 'azure'];
const FIELDS = {
  input: 'input_mtok',
  output: 'output_mtok',
  cacheRead: 'cache_read_mtok',
  cacheWrite: 'cache_write_mtok',
};

/** A match rule as a regular expression that is tested at the start of a model's id. */
function pattern(rule) {
  const literal = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  if (rule.or) return `(?:${rule.or.map(pattern).join('|')})`;
  if (rule.and) return rule.and.map((part) => `(?=${pattern(part)})`).join('');
  if (rule.equals) return `${literal(rule.equals)}$`;
  if (rule.starts_with) return literal(rule.starts_with);
  if (rule.ends_with) return `.*${literal(rule.ends_with)}$`;
  return `.*(?:${rule.regex ?? literal(rule.contains)})`;
}

/** The last that has come into force. Of prices by time of day, that is the peak's, so a budget errs on the safe side. */
const current = (prices) =>
  Array.isArray(prices)
    ? prices.findLast(({ constraint }) => !(new Date(constraint?.start_date) > new Date())).prices
    : prices;

function tiers(prices) {
  const starts = Object.values(FIELDS).flatMap((field) => prices[field]?.tiers?.map(({ start }) => start) ?? []);
  const at = (price, above) => price?.tiers?.findLast(({ start }) => start <= above)?.price ?? price?.base ?? price;
  return [...new Set([0, ...starts])]
    .sort((a, b) => a - b)
    .map((above) => ({
      above,
      ...Object.fromEntries(Object.entries(FIELDS).map(([name, field]) => [name, at(prices[field], above)])),
    }))
    .filter(({ input, output }) => input !== undefined && output !== undefined);
}

export function priceTable() {
  const rows = (providerId) =>
    findProvider({ providerId }).models.map(({ match, prices }) => ({
      match: `^${pattern(match)}`,
      tiers: tiers(current(prices)),
    }));
  return Object.fromEntries(PROVIDERS.map((id) => [id, rows(id)]));
}
