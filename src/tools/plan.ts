import * as v from 'valibot';
import { count } from '../core/text.ts';
import { about, defineTool } from '../core/tool.ts';

const Step = v.object({
  step: v.string(),
  done: v.optional(v.boolean()),
  files: v.optional(v.array(v.string())),
  check: v.optional(v.string()),
});

/** A step may also come as bare text, or under the name that another agent's planner uses. */
function asStep(given: unknown): unknown {
  if (typeof given !== 'object' || given === null) return { step: given };
  const fields = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  return { step: fields.text ?? fields.title ?? fields.description ?? fields.content ?? fields.name, ...fields };
}

export const plan = defineTool({
  name: 'plan',
  description: 'For longer tasks: record your whole plan, replacing the last one.',
  arguments: {
    steps: v.array(v.pipe(v.unknown(), v.transform(asStep), Step)),
    notes: v.optional(about(v.string(), 'What was tried and learnt')),
  },
  async run({ steps, notes }, { log }) {
    log({ type: 'plan', steps, notes });
    return {
      text: `Plan recorded: ${steps.filter((step) => step.done).length} of ${count(steps.length, 'step')} done.`,
    };
  },
});
