// From the first word to its command or its help, and from an error to an exit code.

import { EXIT_CODES } from '../../schema/result.ts';
import { printStack } from '../../util/debug.ts';
import { messageOf, Refusal, SetupError, stackOf, UnfinishedRecord } from '../../util/errors.ts';
import { VERSION } from '../../util/package.ts';
import { parse } from './args.ts';
import { COMMANDS, commandNamed } from './command-list.ts';
import { interactive } from './commands/interactive.ts';
import type { CommandSpec } from './flags.ts';
import { printNotice, table, writeOut } from './output.ts';

export async function dispatch([word, ...rest]: string[]): Promise<number> {
  if (['--version', '-v', '-V'].includes(word ?? '')) return answer(`${VERSION}\n`);
  if (['--help', '-h', 'help'].includes(word ?? '')) return answer(help(rest[0]));
  if (word === undefined || word.startsWith('-')) {
    const args = parse(commandNamed('run'), word === undefined ? [] : [word, ...rest]);
    return args.has('help') ? answer(help()) : interactive(args, { usage: help() });
  }
  const command = commandNamed(word);
  const args = parse(command, rest, word);
  return args.has('help') ? answer(help(word)) : command.handler(args);
}

function answer(text: string): number {
  writeOut(text);
  return 0;
}

export function fail(error: unknown): number {
  // Anything else is a fault in assay, and its stack is what a report needs.
  const isForeseen =
    [SetupError, Refusal, UnfinishedRecord].some((kind) => error instanceof kind) ||
    (error as { syscall?: string }).syscall;
  printNotice(`assay: ${isForeseen ? messageOf(error) : stackOf(error)}`);
  if (isForeseen) printStack(stackOf(error));
  if (error instanceof SetupError) return 2;
  return error instanceof Refusal ? 1 : EXIT_CODES.stopped;
}

function help(command?: string): string {
  const usage = (name: string, { operand }: CommandSpec): string => (operand ? `${name} [${operand}]` : name);
  if (!command) {
    return [
      'assay: a coding agent whose "done" can be believed.\n',
      table([
        ['  assay', "A session in the terminal; takes run's flags"],
        ...Object.entries(COMMANDS).map(([name, spec]) => [`  assay ${usage(name, spec)}`, spec.help]),
      ]),
      'Example: assay run "fix the paging" --check "npm test" -m ollama/qwen3-coder',
      'Exits: 0 verified, 1 failed, 2 bad input, 3 needs-review, 4 blocked, 5 stopped.',
      '`assay COMMAND --help` lists the flags.\n',
    ].join('\n');
  }
  const spec = commandNamed(command);
  const rows = Object.entries(spec.flags).map(([name, { short, value, help, repeatable }]) => [
    `  ${short ? `-${short}, ` : ''}--${name}${value ? ` ${value}` : ''}`,
    repeatable ? `${help} (repeatable)` : help,
  ]);
  return `Usage: assay ${usage(command, spec)}\n\n${spec.help}.\n${rows.length > 0 ? `\n${table(rows)}` : ''}`;
}
