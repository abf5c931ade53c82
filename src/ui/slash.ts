// What a person types at a session, as a command for its run. Any surface takes these.

import type { Command } from '../schema/commands.ts';
import type { Skill } from '../schema/guidance.ts';
import type { State } from '../state/state.ts';
import { SetupError } from '../util/errors.ts';

export interface SlashSpec {
  name: string;
  description: string;
  takes?: string;
}

export const RUN_COMMANDS: SlashSpec[] = [
  { name: 'plan', takes: '[TASK]', description: 'Plan a task first, and check each step' },
  { name: 'check', description: 'Run the checks now, and give the verdict' },
  { name: 'undo', takes: '[TURN]', description: 'Take back the last turn, or all from that one on' },
];

/** A path, such as that of a dropped file, is no command. */
export function parseSlashCommand(text: string): { name: string; rest: string } | undefined {
  const [, name, rest = ''] = /^\/([\w:-]+)(?:\s+|$)(.*)/s.exec(text.trim()) ?? [];
  return name ? { name, rest } : undefined;
}

/** Nothing for a command that is neither a run's nor a skill. */
export function commandFor(text: string, skills: Skill[], state: State | undefined): Command | undefined {
  const { name, rest = '' } = parseSlashCommand(text) ?? {};
  if (!name) return { command: 'message', text };
  if (name === 'check') return { command: 'check' };
  if (name === 'plan' && !rest) throw new SetupError('There is no plan. To have a task planned first: /plan TASK');
  if (name === 'plan') return { command: 'message', text: rest, isPlanned: true };
  if (name === 'undo') {
    const turns = state?.session?.checkpoints.length;
    if (!turns) throw new SetupError('There is nothing to undo.');
    if (!/^\d*$/.test(rest)) throw new SetupError(`/undo takes the number of a turn, from 1 to ${turns}.`);
    return { command: 'rewind', to: rest ? Number(rest) : turns };
  }
  const isSkill = skills.some((skill) => skill.name === name);
  return isSkill ? { command: 'message', text: `Follow the skill ${name}. ${rest}`.trim(), skill: name } : undefined;
}
