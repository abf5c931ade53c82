// What a command writes: results to stdout, and notices to stderr.
import type { TextStyle } from '../../report/blocks.ts';
import { escapeForCi, plainText, toJson } from '../../util/text.ts';

export const writeOut = (text: string | Buffer): void => {
  process.stdout.write(text);
};

export const printJson = (value: unknown): void => writeOut(`${toJson(value, 2)}\n`);

/** To stderr, so that stdout holds only what was asked for. */
export const printNotice = (text: string): void => {
  process.stderr.write(`${escapeForCi(plainText(text))}\n`);
};

export const isLiveTerminal = (stream: NodeJS.WriteStream): boolean =>
  Boolean(stream.isTTY) && process.env.TERM !== 'dumb';

export function textStyle(): TextStyle {
  const live = isLiveTerminal(process.stdout);
  return { colour: live && !process.env.NO_COLOR, width: (live && process.stdout.columns) || undefined };
}

export function table(rows: string[][]): string {
  const width = (column: number): number => rows.reduce((max, row) => Math.max(max, row[column]?.length ?? 0), 0);
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  return rows
    .map(
      (row) =>
        `${row
          .map((cell, column) => escapeForCi(plainText(cell)).padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd()}\n`,
    )
    .join('');
}
