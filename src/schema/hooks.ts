// Hooks as people write them, in the form that Claude Code's settings have.

import * as v from 'valibot';
import { described, duration, globs, isRegex, text } from './fields.ts';

export const HOOK_EVENTS = ['SessionStart', 'PreToolUse', 'PostToolUse', 'PreCompact', 'Stop', 'SessionEnd'] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

const hookGroups = v.array(
  v.strictObject({
    matcher: described(
      v.pipe(
        v.string(),
        v.check((source) => source === '*' || isRegex(source), 'must be a valid regular expression'),
      ),
      "For the tool's name. Default: all.",
    ),
    hooks: v.array(
      v.object({
        type: v.optional(v.literal('command', 'must be command')),
        command: text,
        timeout: described(duration, 'Default: 60s.'),
        sandbox: described(
          v.boolean(),
          "Run in the agent's sandbox, on its files. Default: on the host, on the starting files.",
        ),
      }),
    ),
  }),
);
export type Hooks = Partial<Record<HookEvent, v.InferOutput<typeof hookGroups>>>;

export const afterEdit = v.strictObject({
  run: text,
  when: described(globs, 'Globs of the files that it is for. Default: all.'),
  timeout: described(duration, 'Default: 60s.'),
});

export const hooks = v.strictObject(
  Object.fromEntries(HOOK_EVENTS.map((event) => [event, v.optional(hookGroups)])),
) as v.GenericSchema<unknown, Hooks>;
