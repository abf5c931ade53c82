// From the command line to a Temporal queue and its git remote.

import { resolve } from 'node:path';
import type { Places } from '../../config/places.ts';
import { parseHost } from '../../schema/access.ts';
import type { Group, QueueAddress } from '../../schema/children.ts';
import { SetupError } from '../../util/errors.ts';
import { isInside } from '../../util/paths.ts';
import type { Args } from './args.ts';
import { TEMPORAL_FLAGS } from './flags.ts';

/** `earlier` is what a resumed fleet had. */
export function queueFrom(args: Args, earlier?: QueueAddress): QueueAddress | undefined {
  const address = args.value('temporal') ?? earlier?.address;
  const temporalFlag = Object.keys(TEMPORAL_FLAGS).find(args.has);
  if (address === undefined && temporalFlag) throw new SetupError(`--${temporalFlag} goes with --temporal ADDRESS.`);
  if (address === undefined) return undefined;
  if (!parseHost(address))
    throw new SetupError('--temporal takes HOST:PORT, such as localhost:7233. For TLS, set TEMPORAL_TLS=true.');
  const namespace = args.value('namespace') || earlier?.namespace || process.env.TEMPORAL_NAMESPACE || 'default';
  return { address, namespace, queue: args.value('queue') || earlier?.queue || 'assay' };
}

/** As git has it, what has no colon before its first slash is a path. */
export function remoteFrom(args: Args): string | undefined {
  const given = args.value('remote') || undefined;
  return given && (/^[^/]*:/.test(given) ? given : resolve(given));
}

export function temporalFrom(args: Args, { repository }: Places, earlier?: Group['temporal']): Group['temporal'] {
  const queue = queueFrom(args, earlier);
  if (!queue) return undefined;
  const remote = remoteFrom(args) ?? earlier?.remote;
  if (!remote)
    throw new SetupError('--temporal needs --remote URL: a git repository that you and the workers can push to.');
  if (remote.includes('***'))
    throw new SetupError(
      `The remote ${remote} had a credential, which a record does not keep. Give it again with --remote.`,
    );
  if (isInside(remote.replace(/^file:\/\//, ''), repository))
    throw new SetupError(
      `--remote takes a URL, or a path outside this repository. For a remote's name, \`git remote get-url\` gives it.`,
    );
  return { ...queue, remote };
}
