// A suite's files. Every fault in them is named before any trial starts.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { readDocument } from '../config/files/document.ts';
import { readSettingsLayer } from '../config/files/sources.ts';
import { refuseMisnamed } from '../config/files/spelling.ts';
import { validate } from '../config/files/validate.ts';
import { type ContractFile, contractFields } from '../schema/contract.ts';
import { text } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { SetupError } from '../util/errors.ts';
import { pathMatcher } from '../util/paths.ts';
import { count, listSome } from '../util/text.ts';

const TaskMetadata = v.strictObject({
  version: contractFields.version,
  end: v.optional(v.picklist(['verified', 'blocked'], 'must be verified or blocked'), 'verified'),
  tags: v.optional(v.array(text), []),
  /** Where the task came from, in words. */
  origin: v.optional(text),
  /** The name of the repository that lends it packages, settings and instructions. */
  project: v.optional(text),
  /** Globs of that repository's ignored files and folders, beyond installed packages. */
  borrow: v.optional(v.array(text), []),
});
export type TaskMetadata = v.InferInput<typeof TaskMetadata>;

export interface SuiteTask extends v.InferOutput<typeof TaskMetadata> {
  name: string;
  folder: string;
  contract: ContractFile;
}

export const TASK_FILES = { contract: 'task.yaml', about: 'eval.yaml', repo: 'repo', solution: 'solution.diff' };

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
const SHAPE = 'A suite is a folder of tasks, each NAME/task.yaml beside NAME/repo/.';

/** Gives what `read` makes of each, or throws the faults of them all. */
export async function forEachTask<Given extends { name: string }, Made>(
  tasks: Given[],
  read: (task: Given) => Promise<Made>,
): Promise<Made[]> {
  const made: Made[] = [];
  const faults: string[] = [];
  for (const task of tasks) {
    try {
      made.push(await read(task));
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      faults.push(`In the task "${task.name}": ${error.message}`);
    }
  }
  if (faults.length === 0) return made;
  const more = faults.length > 10 ? [`And ${count(faults.length - 10, 'more task')}.`] : [];
  throw new SetupError([...faults.slice(0, 10), ...more].join('\n'));
}

/** `only` holds globs of names or tags. */
export async function readSuite(suite: string, only: string[]): Promise<SuiteTask[]> {
  if (!isFolder(suite)) throw new SetupError(`There is no folder ${suite}. ${SHAPE}`);
  if (existsSync(join(suite, TASK_FILES.contract)))
    throw new SetupError(`${suite} is one task. Name the folder above it, and choose the task with --only NAME.`);
  const names = readdirSync(suite).filter(
    (name) =>
      !/^(\.|__MACOSX$)/.test(name) && isFolder(join(suite, name)) && !existsSync(join(suite, name, 'trials.jsonl')),
  );
  if (names.length === 0) throw new SetupError(`${suite} has no tasks, so there is nothing to score. ${SHAPE}`);
  if (names.length > LIMITS.suiteTasks)
    throw new SetupError(`${suite} has over ${count(LIMITS.suiteTasks, 'task')}, which is the limit. Split it.`);
  const tasks = await forEachTask(
    names.sort().map((name) => ({ name })),
    ({ name }) => readTask(name, join(suite, name)),
  );
  const matching = (glob: string): SuiteTask[] =>
    tasks.filter(({ name, tags }) => [name, ...tags].some((word) => word === glob || pathMatcher([glob])(word)));
  const unmatched = only.find((glob) => matching(glob).length === 0);
  if (unmatched !== undefined)
    throw new SetupError(`--only ${unmatched} fits no task's name or tag. The tasks are ${listSome(names)}.`);
  const chosen = new Set(only.flatMap(matching));
  return only.length > 0 ? tasks.filter((task) => chosen.has(task)) : tasks;
}

async function readTask(name: string, folder: string): Promise<SuiteTask> {
  const file = join(folder, TASK_FILES.contract);
  const aboutFile = join(folder, TASK_FILES.about);
  if (!existsSync(file)) refuseMisnamed(file);
  if (!existsSync(aboutFile)) refuseMisnamed(aboutFile);
  if (!existsSync(file) || !isFolder(join(folder, TASK_FILES.repo)))
    throw new SetupError(
      `it has no ${existsSync(file) ? 'repo/' : TASK_FILES.contract}. ${SHAPE} Begin the name of any other folder with a dot.`,
    );
  const contract = await readSettingsLayer(file);
  if (!contract.goal) throw new SetupError(`${file} has no \`goal\`.`);
  const about = validate(TaskMetadata, existsSync(aboutFile) ? await readDocument(aboutFile) : {}, aboutFile);
  return { name, folder, contract, ...about };
}
