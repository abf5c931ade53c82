// `blocked`: the model ends the run, saying why the task cannot be done.

import * as v from 'valibot';
import { about, defineTool } from './tool.ts';

export const blocked = defineTool({
  name: 'blocked',
  description: 'End the run because the task cannot or should not be done.',
  arguments: {
    reason: v.pipe(
      v.string(),
      v.check((reason) => reason.trim() !== '', 'must say why'),
    ),
    needs: v.optional(about(v.string(), 'What would unblock it')),
  },
  effects: () => ({ endsRun: true }),
  async run({ reason, needs }, { log }) {
    log({
      type: 'halted',
      verdict: 'blocked',
      reasons: [{ code: 'gave-up', message: needs ? `${reason}\nNeeds: ${needs}` : reason }],
    });
    return { text: 'The run ends here, and your reason goes to the person.' };
  },
});
