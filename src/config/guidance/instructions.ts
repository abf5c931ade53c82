// Instruction files, skills and lessons.

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Instructions, Lesson, Skill } from '../../schema/guidance.ts';
import { LIMITS } from '../../schema/limits.ts';
import { attempt, SetupError } from '../../util/errors.ts';
import { parentOf } from '../../util/paths.ts';
import { decodeLeniently, listSome } from '../../util/text.ts';
import { formatBytes } from '../../util/units.ts';
import { mayBeSentToModel, type Places } from '../places.ts';
import { readLessons } from './lessons.ts';
import { readSkills } from './skills.ts';

/** The first that a folder has wins. */
const NAMES = ['AGENTS.md', 'CLAUDE.md'];
const PROJECT_SKILL_HOMES = ['.assay', '.agents', '.claude', '.codex', '.github'];
const USER_SKILL_HOMES = ['.agents', '.claude', '.codex'];

type Notify = (text: string) => void;

export async function readInstructions(repository: string): Promise<Instructions | undefined> {
  const file = NAMES.find((name) => existsSync(join(repository, name)));
  if (!file) return undefined;
  const path = realpathSync(join(repository, file));
  if (!mayBeSentToModel(path, repository)) {
    throw new SetupError(
      `${file} is a link to ${path}, which the model may not read. Put the file itself in the repository.`,
    );
  }
  const stat = statSync(path);
  if (!stat.isFile()) return undefined;
  if (stat.size > LIMITS.instructionsBytes) {
    const limit = formatBytes(LIMITS.instructionsBytes);
    throw new SetupError(
      `${file} is ${formatBytes(stat.size)}, and the limit is ${limit}. Move the detail into files that it points to.`,
    );
  }
  return { file, text: (await decodeLeniently(readFileSync(path))).trim() };
}

export const isNestedInstructions = (path: string): boolean => NAMES.some((name) => path.endsWith(`/${name}`));

/** Only the names are chosen here. The text is taken from the starting tree, which the agent cannot write. */
export function nestedInstructions(repository: string, paths: string[], notify: Notify): Record<string, string> {
  const nested = new Map<string, string>();
  for (const path of paths.toSorted()) {
    const real = attempt(() => realpathSync(join(repository, path)));
    if (!real || !mayBeSentToModel(real, repository))
      notify(`${path} was skipped: it is a link to what the model may not read.`);
    else if (!nested.has(parentOf(path))) nested.set(parentOf(path), relative(repository, real));
  }
  return Object.fromEntries(nested);
}

export async function findSkills(places: Places, notify: Notify): Promise<Skill[]> {
  const folders = [
    ...PROJECT_SKILL_HOMES.map((name) => join(places.repository, name, 'skills')),
    join(dirname(places.userConfig), 'skills'),
    ...USER_SKILL_HOMES.map((name) => join(places.userHome, name, 'skills')),
  ].filter((folder) => existsSync(folder));
  return readSkills(places, folders, notify);
}

/** As many of the newest as the prompt has room for. */
export async function acceptedLessons(places: Places, notify: Notify): Promise<Lesson[]> {
  if (!existsSync(places.lessons)) return [];
  const all = await readLessons(places, notify);
  const accepted = all.filter(({ status }) => status === 'accepted');
  const dropped: string[] = [];
  while (accepted.reduce((sum, { text }) => sum + text.length, 0) > LIMITS.promptLessonChars)
    dropped.push((accepted.shift() as Lesson).id);
  if (dropped.length > 0)
    notify(`The prompt has no room for the oldest lessons: ${listSome(dropped)}. Drop or shorten some.`);
  return accepted;
}
