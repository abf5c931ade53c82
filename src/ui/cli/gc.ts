import { SetupError } from '../../core/errors.ts';
import { toSeconds } from '../../core/fields.ts';
import { count, listSome } from '../../core/text.ts';
import { collectGarbage } from '../../entry/gc.ts';
import { locate } from '../../entry/index.ts';
import type { Args } from './args.ts';
import { print, printJson, tell } from './output.ts';

export async function gc(args: Args): Promise<number> {
  const [age, keep] = [args.value('older-than') ?? (args.has('keep') ? '0' : '30d'), args.value('keep') ?? '1'];
  if (!/^(0|(\d+(\.\d+)?[smhd])+)$/.test(age))
    throw new SetupError(`--older-than must be a duration such as 30d or 12h, not "${age}".`);
  if (!/^\d+$/.test(keep)) throw new SetupError(`--keep must be a whole number, not "${keep}".`);
  const dryRun = args.has('dry-run');
  const options = {
    olderThan: toSeconds(age),
    keep: Number(keep),
    applied: args.has('applied'),
    unapplied: args.has('unapplied'),
  };
  const { runs, kept, unapplied, evaluations } = await collectGarbage(
    locate(process.cwd(), process.env),
    process.env,
    options,
    dryRun,
  );
  if (args.has('json')) printJson({ version: 1, removed: runs, kept, unapplied, evaluations, dryRun });
  else
    print(
      `${dryRun ? 'Would remove' : 'Removed'} ${count(runs.length, 'run')}, keeping ${kept}.\n${[...runs, ...evaluations].map((run) => `  ${run}\n`).join('')}`,
    );
  if (unapplied.length > 0)
    tell(`Kept for a verified patch that was never applied: ${listSome(unapplied)}. --unapplied removes these too.`);
  return 0;
}
