// `assay steer`: sends a message to a running run, or pauses, continues or cancels it.

import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePlaces, type Places } from '../../../config/places.ts';
import { lockHolders, sendCommand } from '../../../record/run-lock.ts';
import { findRun } from '../../../record/runs.ts';
import type { Command } from '../../../schema/commands.ts';
import { SetupError } from '../../../util/errors.ts';
import { type Args, atMostOne, messageIn } from '../args.ts';
import { printJson, writeOut } from '../output.ts';

const EFFECTS: Partial<Record<Command['command'], string>> = {
  message: 'has your message, and the model gets it with its next request',
  pause: 'will pause after the current step. `assay steer --continue` ends the pause',
  continue: 'continues',
  cancel: 'was cancelled. Its work is kept, and `assay resume` continues it',
};

const CANCEL_WAIT_MS = 60_000;

/** After a cancel it returns once the run has ended, so that `resume` or `apply` can follow. */
async function steerRun(places: Places, prefix: string | undefined, command: Command): Promise<string> {
  const run = basename(findRun(places.runs, prefix));
  await sendCommand(places.live, run, command);
  const until = Date.now() + CANCEL_WAIT_MS;
  while (command.command === 'cancel' && Date.now() < until && (await lockHolders(places.live, run)).length > 0)
    await sleep(50);
  return run;
}

export async function steer(args: Args): Promise<number> {
  const text = messageIn(args);
  const action = atMostOne(args, ['pause', 'continue', 'cancel']);
  const commands: Command[] = text === undefined ? [] : [{ command: 'message', text }];
  if (action === 'cancel')
    commands.push({ command: action, why: 'It was cancelled with `assay steer`. The work so far is in the patch.' });
  else if (action) commands.push({ command: action as 'pause' });
  if (commands.length === 0)
    throw new SetupError('Say how to steer it: --message TEXT, --pause, --continue or --cancel.');

  const places = locatePlaces(process.cwd(), process.env);
  let run = args.operand;
  for (const command of commands) {
    run = await steerRun(places, run, command);
    if (!args.has('json')) writeOut(`Run ${run} ${EFFECTS[command.command]}.\n`);
  }
  if (args.has('json')) printJson({ version: 1, run, sent: commands.map(({ command }) => command) });
  return 0;
}
