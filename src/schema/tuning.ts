// The harness's own settings. None of them bears on what is allowed, or on how a verdict is reached.

import * as v from 'valibot';
import { described, positiveInteger, text } from './fields.ts';

export const TOOL_NAMES = [
  'read',
  'search',
  'edit',
  'write',
  'bash',
  'check',
  'plan',
  'recall',
  'use',
  'blocked',
] as const;

const upTo = (most: number) => v.pipe(positiveInteger, v.maxValue(most, `must be at most ${most}`));
const words = v.pipe(text, v.maxLength(2000, 'must be at most 2,000 characters'));
const tokens = v.pipe(upTo(1_000_000), v.minValue(1000, 'must be 1000 or more'));
const description = v.optional(v.union([words, v.literal(false)]));

export const Tuning = v.strictObject({
  instructions: described(v.array(words), 'Lines for the system prompt.'),
  tools: described(
    v.strictObject(Object.fromEntries(TOOL_NAMES.map((name) => [name, description]))),
    "A tool's description, or false to leave the tool out.",
  ),
  eviction: described(
    v.strictObject({
      keep: described(tokens, 'Tokens of the newest turns that stay whole. Default: 18500.'),
      after: described(tokens, 'Tokens of growth between two evictions. Default: 20000.'),
    }),
    'When old results leave the context.',
  ),
  ladder: described(
    v.strictObject({
      fresh: described(upTo(3), 'Which of each three refused claims gets a fresh context. Default: 2.'),
      ruts: described(
        upTo(10),
        'How many loops of repeated calls end the work, or hand it to a stronger model. Default: 3.',
      ),
    }),
    'What follows a failure.',
  ),
});
export type Tuning = v.InferOutput<typeof Tuning>;

/** Weakest first. Instructions add up. */
export function mergeTuning(...given: (Tuning | undefined)[]): Tuning | undefined {
  const all = given.flatMap((tuning) => tuning ?? []);
  const merged = {
    instructions: [...new Set(all.flatMap(({ instructions = [] }) => instructions))],
    ...Object.fromEntries(
      (['tools', 'eviction', 'ladder'] as const).map((key) => [key, Object.assign({}, ...all.map((one) => one[key]))]),
    ),
  };
  const parts = Object.entries(merged).filter(([, part]) => Object.keys(part).length > 0);
  return parts.length > 0 ? Object.fromEntries(parts) : undefined;
}
