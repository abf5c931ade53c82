// Asks the person at the terminal a question, such as whether to grant access.
import { createInterface } from 'node:readline';
import { renderText } from '../../report/blocks.ts';
import { questionBlocks } from '../../report/session.ts';
import type { EventOf, Grant } from '../../schema/events.ts';
import { printNotice } from './output.ts';

const GRANTS: Record<string, Grant> = {
  o: 'once',
  once: 'once',
  r: 'run',
  run: 'run',
  p: 'project',
  project: 'project',
};
/** What was typed before the question showed is no answer to it. */
const IGNORE_INPUT_MS = 300;

/** stdin comes second, since merely naming it costs 6 ms. */
export const canAsk = (): boolean => Boolean(process.stderr.isTTY && process.stdin.isTTY);

/** A line from the terminal; an empty one if the input ends or `until` settles first. */
export async function prompt(question: string, until?: Promise<unknown>): Promise<string> {
  const lines = createInterface({ input: process.stdin, terminal: false });
  await new Promise((resolve) => setTimeout(resolve, IGNORE_INPUT_MS));
  process.stderr.write(question);
  const line = await new Promise<string>((resolve) => {
    lines.once('line', resolve).once('close', () => resolve(''));
    if (process.stdin.readableEnded) resolve('');
    until?.then(
      () => resolve(''),
      () => resolve(''),
    );
  });
  lines.close();
  return line.trim().toLowerCase();
}

export async function askForGrant(question: EventOf<'asked'>, until: Promise<unknown>): Promise<Grant> {
  printNotice(`\n${renderText(questionBlocks(question), { colour: false }).trimEnd()}`);
  const answer = await prompt('Grant it [o]nce, for this [r]un, for the [p]roject, or [N]ot? ', until);
  return Object.hasOwn(GRANTS, answer) ? (GRANTS[answer] as Grant) : 'no';
}
