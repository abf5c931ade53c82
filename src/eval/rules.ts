// The rules in a prompt, wherever they are kept, so that each can be named and left out.

import { createHash } from 'node:crypto';
import type { Guidance } from '../agent/context/guidance.ts';
import { mergeTuning, type Tuning } from '../schema/tuning.ts';

export interface PromptRule {
  id: string;
  text: string;
  kept: string;
  /** The failure that it answers, where that is known. */
  origin: string;
}

/** A line of an instruction file that `learn` wrote. */
const LEARNT =
  /^[ \t]*(?![ \t])(?:[-*] )?(|.*?\S)[ \t]*(?:\n[ \t]*)?<!-- rule (\w+): ((?:(?!<!-- rule ).)*?) -->[ \t]*$\n?/gm;

export const ruleId = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8);

export const ruleLine = (text: string, origin: string): string =>
  `- ${text.replace(/<!--|-->/g, '')} <!-- rule ${ruleId(text)}: ${origin} -->`;

export function rulesIn(tuning: Tuning | undefined, { instructions, lessons }: Guidance): PromptRule[] {
  const learnt = [...(instructions?.text.matchAll(LEARNT) ?? [])];
  return [
    ...learnt.map(([, text = '', id = '', origin = '']) => ({ id, text, kept: `${instructions?.file}`, origin })),
    ...lessons.map(({ id, text, run }) => ({ id, text, kept: 'lessons', origin: run && `run ${run}` })),
    ...(tuning?.instructions ?? []).map((text) => ({ id: ruleId(text), text, kept: 'tuning', origin: '' })),
  ];
}

export function withoutRules(
  tuning: Tuning | undefined,
  guidance: Guidance,
  ids: string[],
): [Tuning | undefined, Guidance] {
  const { instructions, lessons } = guidance;
  const text = instructions?.text.replace(LEARNT, (line, _, id) => (ids.includes(id) ? '' : line)).trim() ?? '';
  return [
    mergeTuning({ ...tuning, instructions: tuning?.instructions?.filter((line) => !ids.includes(ruleId(line))) }),
    {
      ...guidance,
      instructions: instructions && { ...instructions, text },
      lessons: lessons.filter(({ id }) => !ids.includes(id)),
    },
  ];
}
