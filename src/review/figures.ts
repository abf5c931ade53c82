import { inputTokens, isScripted, type Usage } from '../core/model.ts';

const tokens = (n: number): string => (n < 10_000 ? String(n) : `${(n / 1000).toFixed(n < 100_000 ? 1 : 0)}k`);

export function describeUsage(usage: Usage): string {
  const cached = usage.cacheRead > 0 ? ` (${tokens(usage.cacheRead)} cached)` : '';
  const cost = usage.costUsd === null ? 'cost unknown' : `$${usage.costUsd.toFixed(usage.costUsd < 1 ? 4 : 2)}`;
  return `${tokens(inputTokens(usage))} tokens in${cached}, ${tokens(usage.output)} out, ${cost}${usage.estimated ? ', estimated' : ''}`;
}

export const describeModel = (name: string): string =>
  isScripted(name) ? `${name} (scripted: replies are played from a file, and no real model is involved)` : name;

const SMALL_WINDOW = 16_000;

export function smallWindowWarning(window: number | null): string | undefined {
  if (window === null || window >= SMALL_WINDOW) return undefined;
  return `A context window of ${window} tokens is small, and the run stops if it fills. Serve more: llama.cpp -c 32768, or OLLAMA_CONTEXT_LENGTH=32768.`;
}
