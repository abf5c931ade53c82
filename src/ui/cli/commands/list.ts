// `assay list`: the runs of this repository, newest first.

import { join } from 'node:path';
import { locatePlaces } from '../../../config/places.ts';
import { lockHolders } from '../../../record/run-lock.ts';
import { peekAtRun, runIds } from '../../../record/runs.ts';
import { messageOf } from '../../../util/errors.ts';
import { oneLine, shorten } from '../../../util/text.ts';
import type { Args } from '../args.ts';
import { printJson, printNotice, table, writeOut } from '../output.ts';

export async function list(args: Args): Promise<number> {
  const { runs, live } = locatePlaces(process.cwd(), process.env);
  const rows = runIds(runs).flatMap((run) => {
    try {
      const { started, finished, applied } = peekAtRun(runs, run);
      const verdict = finished?.result.verdict ?? null;
      const changed = finished?.result.changed ?? [];
      return [
        {
          run,
          verdict,
          leftOut: finished?.result.leftOut,
          goal: started.contract.goal,
          model: started.model,
          started: started.time,
          changed,
          applied: applied.length > 0,
          going: false,
          record: join(runs, run),
        },
      ];
    } catch (error) {
      printNotice(`Skipped ${run}: ${messageOf(error)}`);
      return [];
    }
  });
  for (const row of rows) row.going = row.verdict === null && (await lockHolders(live, row.run)).length > 0;
  if (args.has('json')) printJson(rows);
  else if (rows.length === 0) printNotice('This repository has no runs yet.');
  else {
    const cells = rows.map(({ run, verdict, leftOut, applied, going, changed, model, goal }) => [
      run,
      `${verdict ?? `unfinished, ${going ? 'running' : 'killed'}`}${leftOut?.length ? `, ${leftOut.length} left out` : ''}${applied ? ', applied' : ''}`,
      String(changed.length),
      shorten(oneLine(model), 32),
      shorten(oneLine(goal), 60) || '(verify)',
    ]);
    writeOut(table([['RUN', 'VERDICT', 'FILES', 'MODEL', 'GOAL'], ...cells]));
  }
  return 0;
}
