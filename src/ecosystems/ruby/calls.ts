// The parts of a call, as Ruby's grammar has them. Much of the language is calls, whatever kind language.ts gives them.

import type { SyntaxNode } from '../../syntax/tree.ts';

/** The method's name. A bare word may be a call too. */
export const methodOf = (node: SyntaxNode | undefined): string =>
  (node?.type === 'identifier' ? node.text : node?.type === 'call' && node.select('method')?.text) || '';

export const argumentsGiven = (call: SyntaxNode): SyntaxNode[] => call.select('arguments')?.named ?? [];
