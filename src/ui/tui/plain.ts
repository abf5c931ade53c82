// The console of a dumb terminal, or of one whose output is piped: whole lines in, whole lines out, and no escapes.

import { createInterface } from 'node:readline';
import { writeOut } from '../cli/output.ts';
import { type Choice, type Console, type Listener, typedChoice } from './console.ts';
import { uncoloured } from './screen.ts';

export function plainConsole(listener: Listener): Console {
  const input = createInterface({ input: process.stdin, terminal: false });
  const width = process.stdout.columns || 80;
  let answer: ((line: string) => void) | undefined;
  let isPrompted = false;
  let isClosed = false;

  function write(lines: string[]): void {
    if (lines.length > 0) writeOut(`${isPrompted ? '\n' : ''}${uncoloured(lines.join('\n'))}\n`);
    isPrompted &&= lines.length === 0;
    refresh();
  }

  function refresh(): void {
    setImmediate(() => {
      const { isBusy, footer } = listener.frame(width);
      if (isPrompted || isClosed || (isBusy && !answer)) return;
      writeOut(answer ? 'Type its number: ' : `${uncoloured(footer)}\n> `);
      isPrompted = true;
    });
  }

  input.on('close', listener.quit).on('line', (line) => {
    isPrompted = false;
    if (answer) answer(line);
    else if (line.trim()) listener.submit(line.trim());
    refresh();
  });
  process.stdout.on('error', listener.quit);
  refresh();
  return {
    width,
    print: write,
    refresh,
    choose: <T>(title: string, choices: Choice<T>[]) =>
      new Promise<T | undefined>((resolve) => {
        answer = (line) => {
          answer = undefined;
          resolve(choices[typedChoice(choices, line)]?.value);
        };
        write([
          title,
          ...choices.map(({ label, detail = '' }, index) => `  ${index + 1}. ${label}  ${detail}`.trimEnd()),
        ]);
      }),
    dismiss: () => answer?.(''),
    draft() {},
    remember() {},
    close() {
      isClosed = true;
      answer?.('');
      input.close();
    },
  };
}
