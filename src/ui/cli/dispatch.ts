// From the first word to its command, and from an error to an exit code.

import { EXIT_CODES } from '../../schema/result.ts';
import { messageOf, Refusal, SetupError, UnfinishedRecord } from '../../util/errors.ts';
import { VERSION } from '../../util/package.ts';
import { type Args, commandNamed, parse } from './args.ts';
import type { CommandName } from './command-specs.ts';
import { interactive } from './commands/interactive.ts';
import { run } from './commands/run.ts';
import { help } from './help.ts';
import { print, tell } from './output.ts';

/** Only `run` is loaded at every start. */
const HANDLERS: Record<CommandName, (args: Args) => number | Promise<number>> = {
  run,
  ask: async (args) => (await import('./commands/ask.ts')).ask(args),
  trust: async (args) => (await import('./commands/trust.ts')).trust(args),
  resume: async (args) => (await import('./commands/resume.ts')).resume(args),
  steer: async (args) => (await import('./commands/steer.ts')).steer(args),
  lessons: async (args) => (await import('./commands/lessons.ts')).lessons(args),
  demo: async (args) => (await import('./commands/demo.ts')).demo(args),
  list: async (args) => (await import('./commands/list.ts')).list(args),
  show: async (args) => (await import('./commands/show.ts')).show(args),
  apply: async (args) => (await import('./commands/apply.ts')).apply(args),
  verify: async (args) => (await import('./commands/verify.ts')).verify(args),
  audit: async (args) => (await import('./commands/audit.ts')).audit(args),
  why: async (args) => (await import('./commands/why.ts')).why(args),
  export: async (args) => (await import('./commands/export.ts')).exportRun(args),
  gc: async (args) => (await import('./commands/gc.ts')).gc(args),
  init: async (args) => (await import('./commands/init.ts')).init(args),
  doctor: async (args) => (await import('./commands/doctor.ts')).doctor(args),
  fleet: async (args) => (await import('./commands/fleet.ts')).fleet(args),
  worker: async (args) => (await import('./commands/worker.ts')).worker(args),
  eval: async (args) => (await import('./commands/eval.ts')).evaluate(args),
  tune: async (args) => (await import('./commands/tune.ts')).tune(args),
  learn: async (args) => (await import('./commands/learn.ts')).learn(args),
  acp: async (args) => (await import('../acp/agent.ts')).serve(args),
  completions: async (args) => (await import('./commands/completions.ts')).completions(args),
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
