// A whole chain of names, members, keys and calls as one text that a pattern can match: `sys.modules.get(pytest)`.

import { literalValue } from './constants.ts';
import { operatorOf } from './idioms.ts';
import { qualifiedName } from './names.ts';
import { firstFrom } from './statements.ts';
import { argumentsOf, contains, perSource, type SyntaxNode, unwrap } from './tree.ts';

const LINKS = /^(name|member|index|call)$/;
const LONGEST_CHAIN = 400;

const chainsIn = perSource(() => new Map<SyntaxNode, string>());

/** Imports and aliases are followed. `'a' in b` is `b.a`, as is `b['a']`. */
export function chainOf(wrapped: SyntaxNode): string {
  const node = unwrap(wrapped);
  // Each link of a chain is asked about, and each is made from the one before.
  const known = chainsIn(node.source);
  const chain = known.get(node) ?? spell(node).slice(0, LONGEST_CHAIN);
  known.set(node, chain);
  return chain;
}

function spell(node: SyntaxNode): string {
  const before = (part: SyntaxNode | undefined): string => (part ? chainOf(part) : '?');
  const keyOf = (key: SyntaxNode | undefined): string | undefined => {
    const value = key && literalValue(unwrap(key));
    return value === undefined ? undefined : String(value).slice(0, 100);
  };
  const [object, property] = [node.part('object'), node.part('property')];
  switch (node.kind) {
    case 'name':
      return qualifiedName(node) ?? '?';
    case 'member':
      return object ? `${before(object)}.${property?.text}` : before(property);
    case 'index': {
      const key = keyOf(property);
      return key === undefined ? `${before(object)}[]` : `${before(object)}.${key}`;
    }
    case 'call': {
      const imported = node.source.language.imports?.(node)[0]?.module;
      const callee = object ? `${before(object)}.${node.part('callee')?.text}` : before(node.part('callee'));
      const [first] = argumentsOf(node);
      return imported ?? `${callee}(${(first?.kind === 'string' && keyOf(first)) || ''})`;
    }
    default:
      return /in$/.test(operatorOf(node) ?? '') ? `${before(node.part('right'))}.${keyOf(node.part('left'))}` : '?';
  }
}

/** Whether a node is a chain, and no part of a longer one. */
export function isWholeChain(node: SyntaxNode): boolean {
  const { parent } = node;
  if (!LINKS.test(node.kind ?? '')) return /in$/.test(operatorOf(node) ?? '');
  if (parent?.kind === 'member') return false;
  return (
    !parent || !LINKS.test(parent.kind ?? '') || (parent.part('object') !== node && parent.part('callee') !== node)
  );
}

const MOST_TOKENS = 40;

/** A node's first tokens, with a space between each. */
export function openingOf(node: SyntaxNode): string {
  const { nodes } = node.source;
  const tokens: string[] = [];
  for (let at = firstFrom(nodes, node.start), end = node.start; tokens.length < MOST_TOKENS; at++) {
    const next = nodes[at];
    if (!next || next.start >= node.end) break;
    const isToken = next.children.length === 0 || next.kind === 'string' || next.kind === 'comment';
    if (!isToken || next.start < end || !contains(node, next)) continue;
    end = next.end;
    if (next.kind !== 'comment' && next.text.trim()) tokens.push(next.text.slice(0, 200).trim());
  }
  return tokens.join(' ');
}
