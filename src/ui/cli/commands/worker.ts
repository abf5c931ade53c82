// `assay worker`: takes fleets' tasks from a Temporal queue.
import { work } from '../../../fleet/temporal/worker.ts';
import { type ModelChoice, providerOf } from '../../../schema/messages.ts';
import { SetupError } from '../../../util/errors.ts';
import { type Args, parallelOf, withFlags } from '../args.ts';
import { printNotice } from '../output.ts';
import { watchSignals } from '../signals.ts';
import { taskFrom } from '../task.ts';
import { queueFrom, remoteFrom } from '../temporal.ts';

export async function worker(args: Args): Promise<number> {
  const queue = queueFrom(args);
  if (!queue) throw new SetupError('Name the server, as in: assay worker --temporal localhost:7233');
  await work({
    ...queue,
    remote: remoteFrom(args),
    parallel: parallelOf(args, 1),
    cwd: process.cwd(),
    env: process.env,
    signal: watchSignals(),
    notify: printNotice,
    async ownerAt(places) {
      const own = await taskFrom(args, { places });
      async function choose(model: string): Promise<ModelChoice> {
        // An address is for the provider of the worker's own model, and must not be sent another's key.
        const sharesServer = providerOf(own.choices.work?.name ?? model) === providerOf(model);
        const flags = withFlags(args, {
          model,
          ...(!sharesServer && { 'base-url': undefined, 'context-window': undefined }),
        });
        return (await taskFrom(flags, { places, notify: () => {} })).choices.work as ModelChoice;
      }
      return { own, choose };
    },
  });
  return 0;
}
