// Adapts a library user's own tools to the `Tool` interface.

import type { Tool } from '../agent/tools/tool.ts';
import { abortable } from '../util/async.ts';
import { SetupError } from '../util/errors.ts';
import { plainText } from '../util/text.ts';
import type * as Api from './api.d.ts';

const EXEC_SECONDS = 120;

export function customTools(tools: Api.Tool[]): Tool[] {
  return tools.map((tool, at): Tool => {
    const { name, description, parameters } = tool;
    if (!/^[\w-]{1,64}$/.test(name ?? '') || typeof tool.run !== 'function' || parameters?.type !== 'object')
      throw new SetupError(
        `tools[${at}] needs a \`name\` of letters, digits, _ and -, \`parameters\` with the type "object", and a \`run\` function.`,
      );
    return {
      spec: { name, description, parameters },
      validate: (args) => ({
        effects: { reachesOut: "a tool of the calling program's", mayWrite: 'throughout' },
        async run({ sandbox, signal, log }) {
          log({ type: 'consulted', server: name });
          const exec: Api.ToolContext['exec'] = async (command, { timeout = EXEC_SECONDS } = {}) => {
            const { ending, output } = await sandbox.exec(command, { timeout, signal });
            return { code: ending.how === 'exit' ? ending.code : undefined, output: output.toString() };
          };
          const said = await abortable(signal, () => tool.run(structuredClone(args), { signal, exec }));
          return { text: plainText(typeof said === 'string' ? said : (JSON.stringify(said) ?? '')) || '(no output)' };
        },
      }),
    };
  });
}
