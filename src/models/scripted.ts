// Plays replies from a file, in order, whatever it is asked. For demos and tests.

import * as v from 'valibot';
import type { Usage } from '../schema/messages.ts';
import { SetupError } from '../util/errors.ts';
import { estimateTokens } from '../util/text.ts';
import type { Model } from './model.ts';

const Call = v.strictObject({ name: v.string(), arguments: v.optional(v.record(v.string(), v.unknown()), {}) });
const Script = v.strictObject({
  version: v.optional(v.literal(1)),
  replies: v.array(v.strictObject({ text: v.optional(v.string(), ''), calls: v.optional(v.array(Call), []) })),
});

export function scriptedModel(name: string, document: unknown): Model {
  const parsed = v.safeParse(Script, Array.isArray(document) ? { replies: document } : document);
  if (!parsed.success) {
    const [issue] = parsed.issues;
    const form = 'replies: [{ calls: [{ name: bash, arguments: { command: ls } }] }, { text: Done. }]';
    throw new SetupError(
      `${name}: at \`${v.getDotPath(issue) ?? 'the top'}\`: ${issue.message}. A script looks like this:\n  ${form}`,
    );
  }
  const { replies } = parsed.output;
  return {
    name,
    window: null,
    pricing: () => 'free',
    async request(prompt, { repliesSoFar = 0 }) {
      const next = replies[repliesSoFar];
      if (!next)
        return { fault: { kind: 'rejected', message: `The script has no reply ${repliesSoFar + 1}. Add one to it.` } };
      const calls = next.calls.map((call, position) => ({ id: `call_${repliesSoFar + 1}_${position + 1}`, ...call }));
      const [input = 0, output = 0] = [prompt, next].map((part) => estimateTokens(JSON.stringify(part).length));
      const usage: Usage = { input, cacheRead: 0, cacheWrite: 0, output, costUsd: null, estimated: true };
      return { reply: { model: name, text: next.text, reasoning: '', calls }, usage };
    },
  };
}
