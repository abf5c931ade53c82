// Bare `assay`: a session in the terminal.

import type { Started } from '../../../schema/events.ts';
import { SetupError } from '../../../util/errors.ts';
import type { Args } from '../args.ts';
import { dryRun } from '../dry-run.ts';
import { taskFrom } from '../task.ts';

interface SessionOptions {
  /** A session to resume. */
  earlier?: Started;
  /** Shown where there is no terminal. */
  usage?: string;
}

export async function interactive(args: Args, { earlier, usage = '' }: SessionOptions): Promise<number> {
  if (args.operand !== undefined && !earlier)
    throw new SetupError('A command comes first, and its flags after it, as in: assay run --check "npm test" "fix it"');
  const headless = ['json', 'events', 'apply', 'best-of'].find(args.has);
  if (headless && !args.has('dry-run'))
    throw new SetupError(`--${headless} goes with a command, as in: assay run "fix the paging" --${headless}`);
  if (!process.stdin.isTTY && !args.has('dry-run'))
    throw new SetupError(`With no command, assay needs a terminal. Without one, use \`assay run\`.\n\n${usage}`);
  const task = { ...(await taskFrom(args, { earlier })), inPlace: true };
  if (args.has('dry-run')) return dryRun(task, args);
  const { interact } = await import('../../tui/main.ts');
  return interact(args, task, earlier?.run);
}
