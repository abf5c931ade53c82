// `assay verify`: judges a change, whoever wrote it.

import { locatePlaces } from '../../../config/places.ts';
import { verify as startVerifying } from '../../../run/start.ts';
import { type Args, atMostOne } from '../args.ts';
import { claudeHook } from '../stop-hook.ts';
import { taskFrom } from '../task.ts';
import { wantsHook } from './init.ts';
import { runAndReport } from './run.ts';

export async function verify(args: Args): Promise<number> {
  atMostOne(args, ['json', 'events', 'hook']);
  if (wantsHook(args)) return claudeHook(args);
  const places = locatePlaces(process.cwd(), process.env);
  const revisions = { base: args.value('base'), head: args.value('head') };
  return runAndReport(places, args, (options) =>
    startVerifying(places, process.env, revisions, (atBase) => taskFrom(args, { places: atBase }), options),
  );
}
