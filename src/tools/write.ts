import * as v from 'valibot';
import { LIMITS } from '../core/limits.ts';
import { formatBytes } from '../core/text.ts';
import { defineTool } from '../core/tool.ts';

export const write = defineTool({
  name: 'write',
  description: 'Create a file, or replace all of one. Folders are made as needed.',
  arguments: { path: v.string(), content: v.string() },
  effects: ({ path }) => ({ writes: path }),
  async run({ path, content }, { sandbox }) {
    const bytes = Buffer.from(content);
    if (bytes.length > LIMITS.toolFileBytes)
      throw new Error(`The content is over the limit of ${formatBytes(LIMITS.toolFileBytes)}. Generate it with bash.`);
    await sandbox.write(path, bytes);
    return { text: `Wrote ${path} (${formatBytes(bytes.length)}).` };
  },
});
