// Gathers the instructions, skills and lessons for a prompt.

import {
  acceptedLessons,
  findSkills,
  isNestedInstructions,
  nestedInstructions,
  readInstructions,
} from '../../config/guidance/instructions.ts';
import { rememberSkillHashes } from '../../config/guidance/skills.ts';
import type { Places } from '../../config/places.ts';
import type { Started } from '../../schema/events.ts';
import type { Instructions, Lesson, Skill } from '../../schema/guidance.ts';
import { allOrThrow } from '../../util/async.ts';
import { attempt } from '../../util/errors.ts';
import type { Checkout } from '../../workspace/checkout/checkout.ts';
import { fromRaw } from '../../workspace/files/raw-paths.ts';
import type { ToolDirectory } from '../tools/tool.ts';

export interface Guidance {
  instructions?: Instructions;
  /** For each folder below the root that has instructions, the file that holds them. */
  nested: Record<string, string>;
  skills: Skill[];
  /** Accepted ones only. */
  lessons: Lesson[];
  directory?: ToolDirectory;
}

export const noGuidance = (): Guidance => ({ nested: {}, skills: [], lessons: [] });

/** A resumed run has its prefix already, and needs only the skills that this names. */
export async function gatherGuidance(
  places: Places,
  subject: Promise<{ checkout: Checkout }>,
  earlier: Started | undefined,
  notify: (text: string) => void,
): Promise<Guidance> {
  if (earlier) {
    const skills = await findSkills(places, notify);
    return {
      ...noGuidance(),
      skills: skills.filter(({ name }) => earlier.skills?.some((skill) => skill.name === name)),
    };
  }
  const [instructions, skills, lessons, { checkout }] = await allOrThrow([
    readInstructions(places.repository),
    findSkills(places, notify),
    acceptedLessons(places, notify),
    subject,
  ]);
  const files = [...checkout.inventory.files.keys()].filter(isNestedInstructions).map(fromRaw);
  return { instructions, skills, lessons, nested: nestedInstructions(places.repository, files, notify) };
}

/** For the next run to compare with. Without it, that one only lacks a line in its packet. */
export function noteSkills(places: Places, skills: Skill[], run: string): void {
  if (skills.length > 0) attempt(() => rememberSkillHashes(skills, places, run));
}
