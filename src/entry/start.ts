import type { Places } from '../config/places.ts';
import type { Started } from '../core/events.ts';
import type { Run } from '../core/ports.ts';
import { newRunId } from '../record/runs.ts';
import { inScratch } from '../workspace/scratch.ts';
import { type Launcher, launch, type StartOptions } from './launch.ts';
import { snapshot, type Task } from './parts.ts';

const launchAny: Launcher = async (task, ...rest) =>
  (task.team ? (await import('./group.ts')).launchGroup : launch)(task, ...rest);

export function start(task: Task, options: StartOptions, run: string = newRunId()): Promise<Run> {
  return inScratch(task.places, run, (scratch) =>
    launchAny(task, { run, scratch, subject: snapshot(task, scratch).then((checkout) => ({ checkout })) }, options),
  );
}

/** `taskFrom` lays the person's flags over the run's own settings. */
export const resume = async (
  places: Places,
  asked: { prefix?: string; message?: string },
  taskFrom: (earlier: Started) => Promise<Task>,
  options: StartOptions,
): Promise<Run> => (await import('./resume.ts')).resumeWith(launchAny, places, asked, taskFrom, options);
