// The small faults that can be made in a syntax tree. Each mutator offers a replacement for one node, or for none.

import { idiomsOf, isCallOf, type Operator, operatorNamed, operatorOf } from '../../syntax/idioms.ts';
import { isInlineTest } from '../../syntax/inline-tests.ts';
import { isComputedSide } from '../../syntax/probing.ts';
import { tokensOf } from '../../syntax/tokens.ts';
import { ancestor, argumentsOf, descendants, type Source, type SyntaxNode, unwrap } from '../../syntax/tree.ts';
import { shorten } from '../../util/text.ts';

export interface Mutation {
  /** It lies on one line. */
  node: SyntaxNode;
  replacement: string;
}

type Mutator = (node: SyntaxNode) => Mutation | undefined;

/** An operator for another of its own set, as `-eq` for `-ne`. */
const swapOperator =
  (swaps: Partial<Record<Operator, Operator>>): Mutator =>
  (node) => {
    const operator = operatorIn(node);
    const found = operator && operatorNamed(operator.text, node);
    const other = found && swaps[found.meaning];
    const replacement = other && found.set[other];
    return operator && replacement ? { node: operator, replacement } : undefined;
  };

function operatorIn(node: SyntaxNode): SyntaxNode | undefined {
  // As the shell's `test a -eq b`.
  if (node.kind === 'call' && node.source.language.isShell)
    return node.part('callee')?.text === 'test' ? argumentsOf(node)[1] : undefined;
  const [operator, right] = node.kind === 'binary' ? [node.part('operator'), node.part('right')] : [];
  // With no grammar, `List<Item>` reads as a comparison.
  const isTypeArgument =
    !('wasm' in node.source.language.syntax) && /^[<>]$/.test(operator?.text ?? '') && /<[A-Z]/.test(node.text);
  return right && !isTypeArgument ? operator : undefined;
}

const negateComparison = swapOperator({
  '==': '!=',
  '!=': '==',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
  in: 'not in',
  'not in': 'in',
});

const swapLogic = swapOperator({ '&&': '||', '||': '&&' });

const swapSum = swapOperator({ '+': '-', '-': '+', '*': '/', '/': '*', '%': '*', '+=': '-=', '-=': '+=' });

/** To subtract a string only throws, which any test would notice. */
const swapArithmetic: Mutator = (node) =>
  node.kind === 'binary' && !node.named.some(({ kind }) => kind === 'string') ? swapSum(node) : undefined;

const swapBoundary = swapOperator({ '<': '<=', '<=': '<', '>': '>=', '>=': '>' });

/** In `x < low ? low : x`, the boundary makes no difference. */
const moveBoundary: Mutator = (node) => {
  const mutation = swapBoundary(node);
  const consequence = mutation && ancestor(node, 'if')?.part('consequence');
  const bound = node.part('right')?.text ?? '';
  const isClamp =
    consequence && consequence.endLine <= node.line + 2 && descendants(consequence).some(({ text }) => text === bound);
  return isClamp ? undefined : mutation;
};

const dropNegation: Mutator = (node) => {
  const operator = operatorOf(node) === '!' ? node.part('operator') : undefined;
  return operator && { node: operator, replacement: '' };
};

/** For a condition that has no operator to change. */
const negateCondition: Mutator = (node) => {
  const condition = node.kind === 'if' ? node.part('condition') : undefined;
  const test = condition && unwrap(condition);
  const not = test && idiomsOf(node).operators.findLast((set) => set['!'])?.['!'];
  if (!test || !not || !/^(name|member|index|call)$/.test(test.kind ?? '') || operatorIn(test)) return undefined;
  if (idiomsOf(node).buildConditions?.test(node.type)) return undefined;
  const isWord = /\w$/.test(not) || node.source.language.isShell;
  return { node: test, replacement: `${not}${isWord ? ' ' : ''}${test.text}` };
};

const flipBoolean: Mutator = (node) => {
  if (node.kind !== 'boolean') return undefined;
  const replacement = node.text.replace(/true|false/i, (word) => {
    const other = /^t/i.test(word) ? 'false' : 'true';
    if (word === word.toUpperCase()) return other.toUpperCase();
    return word === word.toLowerCase() ? other : other.charAt(0).toUpperCase() + other.slice(1);
  });
  return { node, replacement };
};

const OPPOSITE_CALLS = new Map(
  [
    ['min', 'max'],
    ['Min', 'Max'],
    ['floor', 'ceil'],
    ['Floor', 'Ceil'],
  ].flatMap(([one = '', other = '']): [string, string][] => [
    [one, other],
    [other, one],
  ]),
);

const swapCall: Mutator = (node) => {
  const callee = node.kind === 'call' ? node.part('callee') : undefined;
  const name = callee?.kind === 'member' ? callee.part('property') : callee;
  const replacement = name?.kind === 'name' && OPPOSITE_CALLS.get(name.text);
  return name && replacement ? { node: name, replacement } : undefined;
};

const raiseNumber: Mutator = (node) => {
  const whole = node.kind === 'number' ? /^(-?)(0|[1-9]\d{0,8})(?![\dxob_'])/i.exec(node.text) : null;
  return whole
    ? { node, replacement: `${whole[1]}${Number(whole[2]) + 1}${node.text.slice(whole[0].length)}` }
    : undefined;
};

const replaceResult: Mutator = (node) => {
  const value = node.kind === 'return' ? node.part('value') : idiomsOf(node).implicitResult?.(node);
  return value && unwrap(value).kind !== 'null' && tokensOf(value).join() !== '0'
    ? { node: value, replacement: '0' }
    : undefined;
};

/** One that is only there for its effect: a call, an update, or an assignment to a member. */
const deleteStatement: Mutator = (node) => {
  const inner = unwrap(node);
  const { probing } = node.source.language;
  const target = inner.kind === 'assignment' ? inner.part('target') : undefined;
  const hasEffect =
    inner.kind === 'call' ||
    /^[-+]=$/.test(operatorOf(inner) ?? '') ||
    /^(member|index)$/.test((target && unwrap(target).kind) ?? '');
  const isStatement =
    probing?.slotOf(node) !== undefined &&
    node.parent?.kind !== 'function' &&
    !isComputedSide(node) &&
    !probing.isDeclaration(node);
  // In Rust, the last expression of a block is its value.
  const isValue = node === inner && node.parent?.children.at(-1)?.type === '}' && node.parent.named.at(-1) === node;
  return hasEffect && isStatement && !isValue && ancestor(node, 'function') && !isCallOf(inner, 'logCalls')
    ? { node, replacement: idiomsOf(node).emptyStatement }
    : undefined;
};

const forceCondition: Mutator = (node) => {
  const condition = node.kind === 'if' ? node.part('condition') : undefined;
  const { falseCondition, buildConditions } = idiomsOf(node);
  if (!condition || !node.source.language.probing || buildConditions?.test(node.type)) return undefined;
  return { node: node.source.language.isShell ? condition : unwrap(condition), replacement: falseCondition };
};

/** These take away a whole step, so one that survives says the most. */
const COARSE = [deleteStatement, forceCondition];

/** Those that are surest to change behaviour come first. */
const MUTATORS = [
  negateComparison,
  swapLogic,
  swapArithmetic,
  dropNegation,
  negateCondition,
  flipBoolean,
  swapCall,
  raiseNumber,
  moveBoundary,
  replaceResult,
];

/** What no test is meant to notice. In the shell, much of the code stands in strings. */
function isInert(node: SyntaxNode): boolean {
  const { typeNodes, buildConditions } = idiomsOf(node);
  if (node.kind === 'string') return !node.source.language.isShell;
  if (node.kind === 'comment' || node.kind === 'import' || node.kind === 'attribute') return true;
  if (node.field === 'condition' && buildConditions?.test(node.parent?.type ?? '')) return true;
  return typeNodes.test(node.type) || isCallOf(node, 'logCalls') || (node.parent !== undefined && isInlineTest(node));
}

/** The mutations of these lines, the surest first. */
export function mutationsIn({ root }: Source, lines: Set<number>, { coarseFirst = false } = {}): Mutation[] {
  const nodes = descendants(root, isInert).filter((node) => node.kind !== undefined && !isInert(node));
  const mutators = coarseFirst ? [...COARSE, ...MUTATORS] : [...MUTATORS, ...COARSE];
  return mutators
    .flatMap((mutate) => nodes.flatMap((node) => mutate(node) ?? []))
    .filter(({ node }) => node.line === node.endLine && lines.has(node.line));
}

/** The mutated file, and its line as it was and as it is. */
export function applyMutation({ node, replacement }: Mutation): {
  content: Buffer;
  line: number;
  before: string;
  after: string;
} {
  const { source, line } = node;
  const mutated = source.text.slice(0, node.start) + replacement + source.text.slice(node.end);
  const [before = '', after = ''] = [source.text, mutated].map((text) =>
    shorten(text.split('\n')[line - 1]?.trim() ?? '', 200),
  );
  return { content: source.encode(mutated), line, before, after };
}

/** A rank from 0 to 1 for the nth of some lines. Steps of the golden ratio fall evenly, however many are taken. */
export const spread = (position: number): number => (position * 0.618) % 1;
