// The statements of a body, and what a body gives back, whether or not its grammar has a node for it.

import { isCallOf } from './idioms.ts';
import { type Part, type SyntaxNode, unwrap } from './tree.ts';

/** The statements of a part such as `consequence`, unwrapped. */
export function statementsOf(owner: SyntaxNode, part: Part): SyntaxNode[] {
  const first = owner.part(part);
  if (!first) return [];
  const otherwise = part === 'consequence' ? owner.part('alternative') : undefined;
  const statements = [first];
  // With no node for the body, its first statement stands for it, and the rest follow up to a keyword.
  for (const node of siblingsAfter(first)) {
    if (node === otherwise || (node.isNamed ? node.field !== first.field : !/^[;\n]$/.test(node.type))) break;
    if (node.isNamed && node.kind !== 'comment') statements.push(node);
  }
  return statements.flatMap(opened);
}

function opened(wrapped: SyntaxNode): SyntaxNode[] {
  const node = unwrap(wrapped);
  if (node.kind === 'comment') return [];
  return node.kind === 'block' ? node.named.flatMap(opened) : [node];
}

/** So many are enough to find what follows a node, however long the file. */
const MOST_SIBLINGS = 200;

export function siblingsAfter(node: SyntaxNode): SyntaxNode[] {
  const siblings = node.parent?.children ?? [];
  const next = firstFrom(siblings, node.start + 1);
  return siblings.slice(next, next + MOST_SIBLINGS);
}

/** The place of the first of these, which are in the order of the text, that starts at an offset or later. */
export function firstFrom(nodes: readonly { start: number }[], offset: number): number {
  let [low, high] = [0, nodes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((nodes[middle]?.start ?? 0) < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The statements that follow this one in its block. */
export function statementsAfter(node: SyntaxNode): SyntaxNode[] {
  if (node.parent?.kind === 'wrapper') return statementsAfter(node.parent);
  return siblingsAfter(node)
    .filter(({ isNamed }) => isNamed)
    .flatMap(opened);
}

/** The value of the first `return` among these, or else the last of them. */
export function resultOf(statements: SyntaxNode[]): SyntaxNode | undefined {
  const returned = statements.find(({ kind }) => kind === 'return');
  const result = returned ? returned.part('value') : statements.at(-1);
  return result && unwrap(result);
}

export const isFailure = (node: SyntaxNode): boolean => node.kind === 'throw' || isCallOf(node, 'errorCalls');

/** Whether it, or anything that holds it, passes the test. */
export function isWithin(node: SyntaxNode | undefined, test: (outer: SyntaxNode) => boolean): boolean {
  for (let outer = node; outer; outer = outer.parent) if (test(outer)) return true;
  return false;
}

/** What a method is called on. */
export function receiverOf(call: SyntaxNode): SyntaxNode | undefined {
  const callee = call.part('callee');
  const receiver = call.part('object') ?? (callee?.kind === 'member' ? callee.part('object') : undefined);
  return receiver && unwrap(receiver);
}

/** A function's name, or the name that it is given by an assignment or as a key. */
export function functionName(node: SyntaxNode): string | undefined {
  const { parent } = node;
  const given = parent?.kind === 'assignment' ? parent.part('target') : parent?.kind === 'pair' && parent.part('key');
  return (node.part('name') ?? (given || undefined))?.text;
}
