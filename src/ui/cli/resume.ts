import { SetupError } from '../../core/errors.ts';
import type { Started } from '../../core/events.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Command } from '../../core/ports.ts';
import { formatBytes } from '../../core/text.ts';
import { findRun, locate, readRun, resume as resumeRun, type Task } from '../../entry/index.ts';
import { steer as steerRun } from '../../entry/steer.ts';
import { canAsk } from './approval.ts';
import { type Args, atMostOne } from './args.ts';
import { interactive } from './interactive.ts';
import { print, printJson } from './output.ts';
import { carryOut } from './run.ts';
import { taskFrom } from './task.ts';

export async function resume(args: Args): Promise<number> {
  atMostOne(args, ['json', 'events']);
  const places = locate(process.cwd(), process.env);
  const asked = { prefix: args.operand, message: messageIn(args) };
  const isAtTerminal = canAsk() && !['message', 'json', 'events'].some(args.has);
  const earlier = isAtTerminal ? readRun(places.runs, findRun(places.runs, args.operand)).state.started : undefined;
  if (earlier?.isSession) return interactive(args, earlier);
  const taskOf = async (earlier: Started): Promise<Task> => {
    if (earlier.group) return (await import('./team.ts')).resumedTeam(args, places, earlier);
    const stray = ['parallel', 'temporal', 'remote', 'namespace', 'queue'].find(args.has);
    if (stray) throw new SetupError(`--${stray} is for a fleet, and run ${earlier.run} is not one. Leave it out.`);
    return taskFrom(args, { places, earlier });
  };
  return carryOut(places, args, (options) => resumeRun(places, asked, taskOf, options));
}

const EFFECTS: Partial<Record<Command['command'], string>> = {
  message: 'has your message, and the model gets it with its next request',
  pause: 'will pause once the step in hand has ended. `assay steer --continue` goes on',
  continue: 'goes on',
  cancel: 'was cancelled. Its work is kept, and `assay resume` goes on',
};

export async function steer(args: Args): Promise<number> {
  const [text, order] = [messageIn(args), atMostOne(args, ['pause', 'continue', 'cancel'])];
  const commands: Command[] = text === undefined ? [] : [{ command: 'message', text }];
  if (order === 'cancel')
    commands.push({ command: order, why: 'It was cancelled with `assay steer`. The work so far is in the patch.' });
  else if (order) commands.push({ command: order as 'pause' });
  if (commands.length === 0)
    throw new SetupError('Say how to steer it: --message TEXT, --pause, --continue or --cancel.');

  const places = locate(process.cwd(), process.env);
  let run = args.operand;
  for (const command of commands) {
    run = await steerRun(places, run, command);
    if (!args.has('json')) print(`Run ${run} ${EFFECTS[command.command]}.\n`);
  }
  if (args.has('json')) printJson({ version: 1, run, sent: commands.map(({ command }) => command) });
  return 0;
}

function messageIn(args: Args): string | undefined {
  if (!args.has('message')) return undefined;
  const text = args.values('message').join('\n').trim();
  if (!text || Buffer.byteLength(text) > LIMITS.messageBytes)
    throw new SetupError(`--message must say something, in at most ${formatBytes(LIMITS.messageBytes)}.`);
  return text;
}
