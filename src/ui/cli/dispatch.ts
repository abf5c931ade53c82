// From the first word to its command, and from an error to an exit code.

import { EXIT_CODES } from '../../schema/result.ts';
import { messageOf, Refusal, SetupError, UnfinishedRecord } from '../../util/errors.ts';
import { VERSION } from '../../util/package.ts';
import { type Args, commandNamed, parse } from './args.ts';
import type { CommandName } from './command-specs.ts';
import { apply } from './commands/apply.ts';
import { ask } from './commands/ask.ts';
import { audit } from './commands/audit.ts';
import { completions } from './commands/completions.ts';
import { demo } from './commands/demo.ts';
import { doctor } from './commands/doctor.ts';
import { evaluate } from './commands/eval.ts';
import { exportRun } from './commands/export.ts';
import { fleet } from './commands/fleet.ts';
import { gc } from './commands/gc.ts';
import { init } from './commands/init.ts';
import { interactive } from './commands/interactive.ts';
import { learn } from './commands/learn.ts';
import { lessons } from './commands/lessons.ts';
import { list } from './commands/list.ts';
import { resume } from './commands/resume.ts';
import { run } from './commands/run.ts';
import { show } from './commands/show.ts';
import { steer } from './commands/steer.ts';
import { trust } from './commands/trust.ts';
import { tune } from './commands/tune.ts';
import { verify } from './commands/verify.ts';
import { why } from './commands/why.ts';
import { worker } from './commands/worker.ts';
import { help } from './help.ts';
import { print, tell } from './output.ts';

/** `acp` is loaded only when it is run, for its large package. A lazy import for every command makes the start slower. */
const HANDLERS: Record<CommandName, (args: Args) => number | Promise<number>> = {
  run,
  ask,
  trust,
  resume,
  steer,
  lessons,
  demo,
  list,
  show,
  apply,
  verify,
  audit,
  why,
  export: exportRun,
  gc,
  init,
  doctor,
  fleet,
  worker,
  eval: evaluate,
  tune,
  learn,
  acp: async (args) => (await import('../acp/agent.ts')).serve(args),
  completions,
};

export async function dispatch([word, ...rest]: string[]): Promise<number> {
  if (['--version', '-v', '-V'].includes(word ?? '')) return answer(`${VERSION}\n`);
  if (['--help', '-h', 'help'].includes(word ?? '')) return answer(help(rest[0] ? commandNamed(rest[0]) : undefined));
  if (word === undefined || word.startsWith('-')) {
    const args = parse(undefined, word === undefined ? [] : [word, ...rest]);
    return args.has('help') ? answer(help()) : interactive(args);
  }
  const command = commandNamed(word);
  const args = parse(command, rest);
  return args.has('help') ? answer(help(command)) : HANDLERS[command](args);
}

function answer(text: string): number {
  print(text);
  return 0;
}

export function fail(error: unknown): number {
  // Anything else is a fault in assay, and its stack is what a report needs.
  const isForeseen =
    [SetupError, Refusal, UnfinishedRecord].some((kind) => error instanceof kind) ||
    (error as { syscall?: string }).syscall;
  tell(`assay: ${isForeseen ? messageOf(error) : ((error as Error).stack ?? error)}`);
  if (error instanceof SetupError) return 2;
  return error instanceof Refusal ? 1 : EXIT_CODES.stopped;
}
