// From the command line to a session in the terminal, and back out.

import { findSkills } from '../../config/guidance/instructions.ts';
import type { Task } from '../../run/task.ts';
import { VERSION } from '../../util/package.ts';
import { oneLine } from '../../util/text.ts';
import type { Args } from '../cli/args.ts';
import { isLiveTerminal } from '../cli/output.ts';
import { interruptedExit, watchSignals } from '../cli/signals.ts';
import { App } from './app.ts';
import { chooseModel, runTerminalCommand, TERMINAL_COMMANDS } from './commands.ts';
import { readHistory } from './history.ts';
import { plainConsole } from './plain.ts';
import { richConsole } from './rich.ts';
import { bold, dim, hangingIndent, red } from './style.ts';

export async function interact(args: Args, task: Task, resumed?: string): Promise<number> {
  const app = new App(
    args,
    task,
    { specs: TERMINAL_COMMANDS, run: runTerminalCommand },
    isLiveTerminal(process.stdout) ? richConsole : plainConsole,
  );
  const { console } = app;
  const signal = watchSignals(() => {});
  signal.addEventListener('abort', app.quit);
  console.print(greeting(task, console.width));
  if (!resumed) console.draft(task.contract.goal);
  // After the first paint.
  setImmediate(() => loadSession(app, resumed).catch(app.showError));

  await app.exited;
  console.close();
  await app.controller.close();
  app.showWhereSaved();
  return interruptedExit(signal) ?? 0;
}

function greeting({ places, contract, unsandboxed }: Task, width: number): string[] {
  const checks = contract.checks.map(({ name }) => name).join(', ');
  return [
    `${bold('assay')} ${dim(VERSION)}  ${oneLine(places.repository.replace(`${places.userHome}/`, '~/'))}`,
    unsandboxed
      ? red('No sandbox: commands run with all of your own access.')
      : dim('Edits are in place, from a sandbox. /undo takes a turn back, and /help lists the rest.'),
    dim(
      checks
        ? `Checks: ${oneLine(checks)}`
        : 'No check is named or detected, so nothing can pass. Start with --check CMD.',
    ),
  ].flatMap((line) => hangingIndent('  ', line, width));
}

async function loadSession(app: App, resumed?: string): Promise<void> {
  for (const text of readHistory(app.places.history)) app.console.remember(text);
  app.skills = await findSkills(app.places, app.notify);
  if (resumed) await app.resume(resumed);
  else if (!app.model) await chooseModel(app, '');
}
