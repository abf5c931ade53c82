// ASSAY_DEBUG=1 prints the stack of each error that is otherwise shown only as a message.

import { escapeForCi, plainText } from './text.ts';

export const isDebugging = (): boolean => !['', '0', 'false'].includes(process.env.ASSAY_DEBUG ?? '');

/** Any secret in it must be masked already, as it is in an error that comes out of a run. */
export function printStack(stack: string): void {
  if (isDebugging()) process.stderr.write(`${escapeForCi(plainText(stack))}\n`);
}
