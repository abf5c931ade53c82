import type { Places } from '../config/places.ts';
import type { Run } from '../core/ports.ts';
import { newRunId } from '../record/runs.ts';
import { isRunnerHook } from '../verify/change/roles.ts';
import { compare } from '../workspace/revisions.ts';
import { inScratch } from '../workspace/scratch.ts';
import { launch, type StartOptions } from './launch.ts';
import { openStore, snapshot, type Task } from './parts.ts';

/** Judges a change that is already made. `taskAt` is given the base's files to read settings from. */
export function verify(
  places: Places,
  env: NodeJS.ProcessEnv,
  revisions: { base?: string; head?: string },
  taskAt: (places: Places) => Promise<Task>,
  options: StartOptions,
): Promise<Run> {
  const run = newRunId();
  return inScratch(places, run, async (scratch) => {
    const checkout = await snapshot({ places, env }, scratch);
    // Being ignored would put it beneath all four trees, and out of the diff.
    for (const path of [...checkout.ignored].filter(isRunnerHook)) {
      checkout.ignored.delete(path);
      options.notify(`${path} is ignored by git and could steer the tests, so the checks run without it.`);
    }
    const comparison = await compare(openStore(places, env), checkout, scratch, revisions);
    const task = await taskAt({ ...places, baseFiles: comparison.baseFiles });
    return launch(task, { run, scratch, subject: Promise.resolve({ checkout, comparison }) }, options);
  });
}
