import {
  acceptedLessons,
  findSkills,
  isNestedInstructions,
  nestedInstructions,
  readInstructions,
} from '../config/guidance.ts';
import type { Places } from '../config/places.ts';
import type { Started } from '../core/events.ts';
import type { Guidance, Skill } from '../core/guidance.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { shown } from '../workspace/raw-paths.ts';
import { all } from './parts.ts';

/** A resumed run has its prefix already, and needs only the skills that this names. */
export async function gatherGuidance(
  places: Places,
  subject: Promise<{ checkout: Checkout }>,
  earlier: Started | undefined,
  notify: (text: string) => void,
): Promise<Guidance> {
  const none: Guidance = { nested: {}, skills: [], lessons: [] };
  if (places.baseFiles !== undefined) return none;
  if (earlier) {
    const skills = await findSkills(places, notify);
    return { ...none, skills: skills.filter(({ name }) => earlier.skills?.some((skill) => skill.name === name)) };
  }
  const [instructions, skills, lessons, { checkout }] = await all([
    readInstructions(places.repository),
    findSkills(places, notify),
    acceptedLessons(places, notify),
    subject,
  ]);
  const files = [...checkout.inventory.files.keys()].filter(isNestedInstructions).map(shown);
  return { instructions, skills, lessons, nested: nestedInstructions(places.repository, files, notify) };
}

/** For the next run to compare with. Without it, that one only lacks a line in its packet. */
export function noteSkills(places: Places, skills: Skill[], run: string): void {
  if (skills.length > 0)
    import('../config/skills.ts').then(({ noteAsLast }) => noteAsLast(skills, places, run)).catch(() => {});
}
