import type { Started } from '../../../schema/events.ts';
import { SetupError } from '../../../util/errors.ts';
import type { Args } from '../args.ts';
import { dryRun } from '../dry-run.ts';
import { help } from '../help.ts';
import { taskFrom } from '../task.ts';

/** Bare `assay`; or, with `earlier`, the resuming of a session. */
export async function interactive(args: Args, earlier?: Started): Promise<number> {
  if (args.operand !== undefined && !earlier)
    throw new SetupError('A command comes first, and its flags after it, as in: assay run --check "npm test" "fix it"');
  const headless = ['json', 'events', 'apply', 'best-of'].find(args.has);
  if (headless && !args.has('dry-run'))
    throw new SetupError(`--${headless} goes with a command, as in: assay run "fix the paging" --${headless}`);
  if (!process.stdin.isTTY && !args.has('dry-run'))
    throw new SetupError(`With no command, assay needs a terminal. Without one, use \`assay run\`.\n\n${help()}`);
  const loading = import('../../tui/main.ts');
  const task = { ...(await taskFrom(args, { earlier })), inPlace: true };
  return args.has('dry-run') ? dryRun(task, args) : (await loading).interact(args, task, earlier?.run);
}
