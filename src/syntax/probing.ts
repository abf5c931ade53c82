// How a language's code is made to tell which of its statements ran. A probe is written before a statement, in a copy, and
// creates a file when it is first reached. It must work in any process, with nothing installed and nothing in the environment.

import { ancestor, descendants, type Source, type SyntaxNode, unwrap } from './tree.ts';

export interface Probe {
  /** From 0, within its file. */
  index: number;
  /** A name that no other probe has. */
  name: string;
  /** The file that it creates. It has only letters, digits, `/`, `.`, `_` and `-`. */
  path: string;
  /** A name that the probes of one file share, and no others. */
  group: string;
}

/** The text around a statement's probe: `open`, the probe, `gap`, the statement and `close`. */
export interface Slot {
  /** The offset, if it is not the statement's own. */
  start?: number;
  open?: string;
  gap: string;
  close?: string;
}

export interface Insertion {
  at: number;
  text: string;
}

export interface Probing {
  /** Nothing, unless the node is a statement, a body or a side of a conditional expression that a probe can go before. */
  slotOf(node: SyntaxNode): Slot | undefined;
  /** It only declares something, or is worked out by the compiler. Functions within it may still have statements. */
  isDeclaration(node: SyntaxNode): boolean;
  probe(probe: Probe, statement: SyntaxNode): string;
  /** What else a file needs, once it has these probes. */
  support?(source: Source, probes: Probe[]): Insertion[];
  /** What makes a function return at once, with an empty value. `first` is its first statement. */
  emptying?(definition: SyntaxNode, first: SyntaxNode): Insertion[] | undefined;
  /**
   * Code for a function that gives a wrong value of its argument's type: a boolean, a number, a string, a list or a record.
   * It throws for any other, so that nobody takes the result for one that no test checks.
   */
  garble?: string;
  /** Matches a condition, or the head of a `catch`, that tells one system or version of the language from another. */
  systemTests?: RegExp;
  /** The condition under which a node is compiled, if it has one. It is empty if it cannot be told. */
  buildConditionOf?(node: SyntaxNode): string | undefined;
  /** Matches the start of a statement that is meant never to be reached. */
  unreachable?: RegExp;
  /** It only hands on an error, as other languages do with no line of code. */
  handsOnError?(statement: SyntaxNode): boolean;
}

declare module './tree.ts' {
  interface Language {
    probing?: Probing;
  }
}

export const IN_LIST: Slot = { gap: '; ' };

export const BEFORE_COMMA: Slot = { open: '(', gap: ', ', close: ')' };

export const IN_BRACES: Slot = { open: '{ ', gap: '; ', close: ' }' };

/** The one statement that an `if`, an `else` or a loop has in place of a block. */
export function isBareBody({ type, field, kind, parent }: SyntaxNode): boolean {
  if (kind === 'block' || !parent) return false;
  if (parent.type === 'else_clause') return true;
  if (parent.kind === 'loop') return field === 'body';
  return (
    parent.type === 'if_statement' && (field === 'consequence' || (field === 'alternative' && type !== 'else_clause'))
  );
}

/** A side of a conditional expression that works something out. A name or a literal has no logic to test. */
export function isComputedSide(node: SyntaxNode): boolean {
  const { parent } = node;
  if (parent?.kind !== 'if' || !/^(ternary_expression|conditional(_expression)?)$/.test(parent.type)) return false;
  if (node !== parent.part('consequence') && node !== parent.part('alternative')) return false;
  const isStep = ({ kind }: SyntaxNode): boolean => kind === 'call' || kind === 'binary';
  // What stands outside a function may have to be a constant.
  return unwrap(node).kind !== 'if' && ancestor(node, 'function') !== undefined && descendants(node).some(isStep);
}

/** What puts `code` before a statement. */
export function before(statement: SyntaxNode, code: string): [opening: Insertion, closing: Insertion] {
  const {
    start = statement.start,
    open = '',
    gap,
    close = '',
  } = statement.source.language.probing?.slotOf(statement) ?? IN_LIST;
  return [
    { at: start, text: open + code + gap },
    { at: statement.end, text: close },
  ];
}

/** Those at one offset go in the order given. */
export function withInsertions(source: Source, insertions: Insertion[]): Buffer {
  let [text, position] = ['', 0];
  for (const { at, text: inserted } of insertions.toSorted((one, other) => one.at - other.at)) {
    text += source.text.slice(position, at) + inserted;
    position = at;
  }
  return source.encode(text + source.text.slice(position));
}

/** The file with a probe before each of these statements. */
export function withProbes(source: Source, probed: { statement: SyntaxNode; probe: Probe }[]): Buffer {
  const { probing } = source.language;
  const outerFirst = probed.toSorted(
    ({ statement: one }, { statement: other }) => one.start - other.start || other.end - one.end,
  );
  const pairs = outerFirst.map(({ statement, probe }) => before(statement, probing?.probe(probe, statement) ?? ''));
  const probes = probed.map(({ probe }) => probe);
  return withInsertions(source, [
    ...pairs.map(([, closing]) => closing).reverse(),
    ...(probing?.support?.(source, probes) ?? []),
    ...pairs.map(([opening]) => opening),
  ]);
}
