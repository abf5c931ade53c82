// From the first word to its command, and from an error to an exit code.
import { messageOf, Refusal, SetupError, Stranded } from '../../core/errors.ts';
import { EXIT_CODES } from '../../core/result.ts';
import { VERSION } from '../../entry/index.ts';
import { type Args, commandNamed, parse } from './args.ts';
import type { CommandName } from './commands.ts';
import { help } from './help.ts';
import { interactive } from './interactive.ts';
import { print, tell } from './output.ts';
import { run } from './run.ts';

/** Only `run` is loaded at every start. */
const HANDLERS: Record<CommandName, (args: Args) => number | Promise<number>> = {
  run,
  ask: async (args) => (await import('./ask.ts')).ask(args),
  trust: async (args) => (await import('./trust.ts')).trust(args),
  resume: async (args) => (await import('./resume.ts')).resume(args),
  steer: async (args) => (await import('./resume.ts')).steer(args),
  lessons: async (args) => (await import('./lessons.ts')).lessons(args),
  demo: async (args) => (await import('./demo.ts')).demo(args),
  list: async (args) => (await import('./list.ts')).list(args),
  show: async (args) => (await import('./show.ts')).show(args),
  apply: async (args) => (await import('./apply.ts')).apply(args),
  verify: async (args) => (await import('./verify.ts')).verify(args),
  audit: async (args) => (await import('./audit.ts')).audit(args),
  why: async (args) => (await import('./why.ts')).why(args),
  export: async (args) => (await import('./export.ts')).exportRun(args),
  gc: async (args) => (await import('./gc.ts')).gc(args),
  init: async (args) => (await import('./init.ts')).init(args),
  doctor: async (args) => (await import('./doctor.ts')).doctor(args),
  fleet: async (args) => (await import('./fleet.ts')).fleet(args),
  worker: async (args) => (await import('./worker.ts')).worker(args),
  eval: async (args) => (await import('../lab/eval.ts')).evaluate(args),
  tune: async (args) => (await import('../lab/tune.ts')).tune(args),
  learn: async (args) => (await import('../lab/learn.ts')).learn(args),
  acp: async (args) => (await import('../acp/agent.ts')).serve(args),
  completions: async (args) => (await import('./completions.ts')).completions(args),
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
    [SetupError, Refusal, Stranded].some((kind) => error instanceof kind) || (error as { syscall?: string }).syscall;
  tell(`assay: ${isForeseen ? messageOf(error) : ((error as Error).stack ?? error)}`);
  if (error instanceof SetupError) return 2;
  return error instanceof Refusal ? 1 : EXIT_CODES.stopped;
}
