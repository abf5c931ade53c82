// `assay resume`: continues a run, a fleet or a session.

import { locatePlaces } from '../../../config/places.ts';
import { findRun, readRun } from '../../../record/runs.ts';
import { resume as resumeRun } from '../../../run/start.ts';
import type { Task } from '../../../run/task.ts';
import type { Started } from '../../../schema/events.ts';
import { isGroup, kindOf } from '../../../schema/run-kind.ts';
import { SetupError } from '../../../util/errors.ts';
import { canAsk } from '../approval.ts';
import { type Args, atMostOne, messageIn } from '../args.ts';
import { resumedGroup } from '../group.ts';
import { taskFrom } from '../task.ts';
import { interactive } from './interactive.ts';
import { runAndReport } from './run.ts';

export async function resume(args: Args): Promise<number> {
  atMostOne(args, ['json', 'events']);
  const places = locatePlaces(process.cwd(), process.env);
  const asked = { prefix: args.operand, message: messageIn(args) };
  const isAtTerminal = canAsk() && !['message', 'json', 'events'].some(args.has);
  const earlier = isAtTerminal ? readRun(places.runs, findRun(places.runs, args.operand)).state.started : undefined;
  if (earlier && kindOf(earlier) === 'session') return interactive(args, { earlier });
  const taskOf = async (earlier: Started): Promise<Task> => {
    if (isGroup(kindOf(earlier))) return resumedGroup(args, places, earlier);
    const fleetFlag = ['parallel', 'temporal', 'remote', 'namespace', 'queue'].find(args.has);
    if (fleetFlag)
      throw new SetupError(`--${fleetFlag} is for a fleet, and run ${earlier.run} is not one. Leave it out.`);
    return taskFrom(args, { places, earlier });
  };
  return runAndReport(places, args, (options) => resumeRun(places, asked, taskOf, options));
}
