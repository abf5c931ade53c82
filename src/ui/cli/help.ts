// The text of `--help`, for assay or for one command.

import { COMMANDS, commandNamed } from './command-list.ts';
import type { CommandSpec } from './flags.ts';
import { table } from './output.ts';

export function help(command?: string): string {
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
