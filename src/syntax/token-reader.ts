// Reads a language that has no grammar, coarsely: tokens, then brackets, statements, calls and operators.
// The nodes have the same kinds and parts as a grammar's. A body with no braces is told by its indentation.

import { LIMITS } from '../schema/limits.ts';
import { type Kind, type Lexicon, type Part, SyntaxNode } from './tree.ts';

const NUMBER = /(?:\d[\d_]*(?:\.(?![a-z]{2,5}\.|\.)\d*)?|\.\d+)(?:[ed][+-]?\d+)?\w*/;
const MARK = /\.(?:eqv?|ne|neqv|[lg][te]|and|or|not)\.|[=!<>]=+|[-+*/~:]=|&&|\|\||::|->|=>|\?\.|\S/;
const WORD = /\.(?:true|false)\.|[$@]?[\p{L}_][\p{L}\d_]*/u;

const BOOLEAN = /^\.?(true|false)\.?$/i;
const NULL = /^(nil|null|undef)$/i;
const CONDITIONAL = /^(if|elif|elsif|elseif)$/i;
const DEFINING = /^(fun|func|fn|defp?|sub|function|subroutine|proc)$/i;
const HEADS: [RegExp, Kind][] = [
  [CONDITIONAL, 'if'],
  [/^(case|when)$/i, 'case'],
  [/^(while|for|foreach)$/i, 'loop'],
  [/^try$/, 'try'],
  [/^(catch|rescue)$/, 'catch'],
];
const JUMPS: [RegExp, Kind][] = [
  [/^return$/i, 'return'],
  [/^(throw|raise|die|stop)$/i, 'throw'],
  [/^(continue|next|cycle)$/i, 'continue'],
];
const KEYWORDS = [DEFINING, /^(else|then|do|end|call|and|or|eq|ne)$/i, ...[...HEADS, ...JUMPS].map(([words]) => words)];
/** Those that bind least come first. */
const OPERATORS = [
  /^(\|\||or|\.or\.)$/i,
  /^(&&|and|\.and\.)$/i,
  /^([=!/~]=+|[<>]=?|eq|ne|\.(eq|ne|[lg][te])\.)$/i,
  /^[-+]$/,
  /^[*/%]$/,
];
const OPENER = /^(then|do|:|->|=>)$/i;
const ACCESS = /^(\.|\?\.|::|->|%|:)$/;
/** A statement of more items is left flat. */
const MOST_ITEMS = 200;

/** Gives a node, whose text is `code`, its children, or says why not. A bracket with no partner is added to `errors`. */
export function readTokens(
  node: SyntaxNode,
  code: string,
  { comment, string }: Lexicon,
  errors: SyntaxNode[] = [],
): 'size' | 'depth' | undefined {
  const patterns = Object.entries({ comment, string, number: NUMBER, name: WORD, mark: MARK });
  const token = new RegExp(patterns.map(([name, pattern]) => `(?<${name}>${pattern.source})`).join('|'), 'gimu');
  const open: SyntaxNode[][] = [];
  let items: SyntaxNode[] = [];
  function close(): void {
    const group = join('brackets', items);
    groupTokens(group);
    items = open.pop() ?? [];
    items.push(group);
  }
  let count = 0;
  for (const { 0: text, index, groups = {} } of code.matchAll(token)) {
    if (++count > LIMITS.syntaxNodes) return 'size';
    const kind = groups.name && markOf(items.at(-1)) === '.' ? 'name' : kindOfToken(text, groups);
    const leaf = new SyntaxNode(node.source, kind ?? text, node.start + index, node.start + index + text.length);
    leaf.kind = kind;
    leaf.isNamed = kind !== undefined;
    if (!kind && /^[([{]$/.test(text)) {
      if (open.push(items) > LIMITS.syntaxDepth) return 'depth';
      items = [];
    }
    items.push(leaf);
    if (kind || !/^[)\]}]$/.test(text)) continue;
    if (open.length > 0) close();
    else errors.push(leaf);
  }
  if (open.length > 0) errors.push(...items.slice(0, 1));
  while (open.length > 0) close();
  node.children = statementsOf(items);
  return undefined;
}

function kindOfToken(text: string, groups: Record<string, string | undefined>): Kind | undefined {
  if (groups.name === undefined) return (['comment', 'string', 'number'] as const).find((kind) => groups[kind]);
  if (BOOLEAN.test(text)) return 'boolean';
  if (NULL.test(text)) return 'null';
  return KEYWORDS.some((keyword) => keyword.test(text)) ? undefined : 'name';
}

/** Gives structure to the tokens between a pair of brackets. Any brackets within have had theirs. */
export function groupTokens(group: SyntaxNode): void {
  const [opening, ...inner] = group.children;
  if (!opening) return;
  const closing = /^[)\]}]$/.test(markOf(inner.at(-1))) ? inner.splice(-1) : [];
  const isList = opening.type !== '{' || inner.some((item) => markOf(item) === ',');
  const isBlock = opening.type === '{' && (!isList || inner.some((item) => /^(;|if|return)$/.test(markOf(item))));
  group.children = [opening, ...(isBlock ? statementsOf(inner) : elementsOf(inner)), ...closing];
  if (isBlock) group.kind = 'block';
  else if (opening.type === '(' && group.named.length === 1)
    [group.kind, group.selectors] = ['wrapper', { value: '0' }];
  else group.kind = 'list';
}

/** The text of a keyword or a mark. */
const markOf = (node: SyntaxNode | undefined): string => (node && !node.isNamed ? node.type : '');
const bracketOf = (node: SyntaxNode | undefined): string => /^[([{]$/.exec(markOf(node?.children[0]))?.[0] ?? '';

/** One node over these, which are not none. */
function join(type: string, children: SyntaxNode[], kind?: Kind): SyntaxNode {
  const [first, last] = [children[0], children.at(-1)] as [SyntaxNode, SyntaxNode];
  const node = new SyntaxNode(first.source, type, first.start, last.end);
  node.children = children;
  node.kind = kind;
  return node;
}

const make = (kind: Kind, ...children: SyntaxNode[][]): SyntaxNode => join(kind, children.flat(), kind);

/** These items as one part of a node, or as nothing if there are none. */
function asPart(part: Part, items: SyntaxNode[]): SyntaxNode[] {
  if (items.length === 0) return [];
  const node = statementOf(items);
  node.field = part;
  return [node];
}

/** Comments stay between the elements where they can, so that an element is only its code. */
function withComments(items: SyntaxNode[], fold: (code: SyntaxNode[]) => SyntaxNode): SyntaxNode[] {
  const isCode = ({ kind }: SyntaxNode): boolean => kind !== 'comment';
  const [first, last] = [items.findIndex(isCode), items.findLastIndex(isCode) + 1];
  return first < 0 ? items : [...items.slice(0, first), fold(items.slice(first, last)), ...items.slice(last)];
}

function elementsOf(items: SyntaxNode[]): SyntaxNode[] {
  const elements: SyntaxNode[][] = [[]];
  for (const item of items) {
    if (/^[,;]$/.test(markOf(item))) elements.push([item], []);
    else elements.at(-1)?.push(item);
  }
  return elements.flatMap((element) => withComments(element, (code) => statementOf(foldCalls(code))));
}

function statementsOf(items: SyntaxNode[]): SyntaxNode[] {
  // From the last to the first, so that a statement's body is ready before it.
  const later: { nodes: SyntaxNode[]; indent: number }[] = [];
  for (const line of splitStatements(items).reverse()) {
    const indent = indentOf(line[0] as SyntaxNode);
    const code = line.filter(({ kind }) => kind !== 'comment');
    const isModified = /^return$/i.test(markOf(code[0])) && markOf(code.at(-1)) !== 'then';
    const isHead =
      !isModified &&
      code.some((item) => [DEFINING, ...HEADS.map(([words]) => words)].some((w) => w.test(markOf(item))));
    const body: SyntaxNode[][] = [];
    if (isHead && code.at(-1)?.kind !== 'block') {
      // Under `then`, even a line that is not indented is the body.
      if (/^then$/i.test(markOf(code.at(-1)))) body.push(later.pop()?.nodes ?? []);
      while ((later.at(-1)?.indent ?? -1) > indent) body.push(later.pop()?.nodes ?? []);
    }
    const block = body.flat().length > 0 ? [make('block', body.flat())] : [];
    const nodes = withComments([...line, ...block], (all) => statementOf(foldCalls(all)));
    later.push({ nodes, indent: code.length > 0 ? indent : (later.at(-1)?.indent ?? 0) });
  }
  return later.reverse().flatMap(({ nodes }) => nodes);
}

function splitStatements(items: SyntaxNode[]): SyntaxNode[][] {
  const statements: SyntaxNode[][] = [];
  let previous: SyntaxNode | undefined;
  for (const item of items) {
    const isOnNewLine = previous && item.source.text.slice(previous.end, item.start).includes('\n');
    const isContinued = /^([-+*,=&\\.]|&&|\|\||[=!]=|->)$/.test(markOf(previous)) || /^(\??\.|&)$/.test(markOf(item));
    const isParted = markOf(previous) === ';' || markOf(item) === ';';
    if (!previous || isParted || (isOnNewLine && !isContinued)) statements.push([]);
    statements.at(-1)?.push(item);
    previous = item;
  }
  return statements;
}

/** A semicolon has that of its line, so that it is not taken for the body of the statement that it ends. */
function indentOf({ source, start, type }: SyntaxNode): number {
  const before = source.text.slice(Math.max(0, start - 200), start);
  const line = before.slice(before.lastIndexOf('\n') + 1);
  return type === ';' ? line.length - line.trimStart().length : line.length;
}

/** Joins `a.b`, `a(b)`, `a!(b)` and `a[b]`. */
function foldCalls(items: SyntaxNode[]): SyntaxNode[] {
  const folded: SyntaxNode[] = [];
  for (const item of items) {
    const [before, last] = [folded.at(-2), folded.at(-1)];
    const isReference = (node?: SyntaxNode): boolean => /^(name|member|index|call)$/.test(node?.kind ?? '');
    const isTight = before?.end === last?.start && last?.end === item.start;
    if (item.kind === 'name' && isReference(before) && ACCESS.test(markOf(last)) && (isTight || markOf(last) === '.')) {
      const [object, mark] = [folded.splice(-2, 1), folded.splice(-1)];
      folded.push(make('member', asPart('object', object), mark, asPart('property', [item])));
    } else if (bracketOf(item) === '[' && isReference(last) && last?.end === item.start) {
      if (item.named.length === 1) [item.kind, item.selectors] = ['wrapper', { value: '0' }];
      folded.push(make('index', asPart('object', folded.splice(-1)), asPart('property', [item])));
    } else if (
      bracketOf(item) === '(' ? isReference(last) || isMacro(before, last) : bracketOf(item) && isMacro(before, last)
    ) {
      const bang = markOf(last) === '!' ? folded.splice(-1) : [];
      if (bracketOf(item) === '(') item.kind = undefined;
      folded.push(make('call', asPart('callee', folded.splice(-1)), bang, asPart('arguments', [item])));
    } else folded.push(item);
  }
  return folded;
}

const isMacro = (name?: SyntaxNode, bang?: SyntaxNode): boolean =>
  name?.kind === 'name' && markOf(bang) === '!' && name.end === bang?.start;

/** One node for these items, which are not none. */
function statementOf(items: SyntaxNode[]): SyntaxNode {
  const [first, ...rest] = items as [SyntaxNode, ...SyntaxNode[]];
  const jump = JUMPS.find(([words]) => words.test(markOf(first)))?.[1];
  if (rest.length === 0) return jump ? make(jump, items) : first;
  if (items.length > MOST_ITEMS) return join('tokens', items);
  const find = (marks: RegExp): number => items.findIndex((item) => marks.test(markOf(item)));

  const head = HEADS.find(([words]) => words.test(markOf(first)))?.[1];
  if (head) return branchOf(head, first, rest);
  if (/^else$/i.test(markOf(first))) return join('tokens', [first, statementOf(rest)]);
  const [defining, equals, modifier] = [find(DEFINING), find(/^:?=$/), find(CONDITIONAL)];
  if (defining >= 0 && !/^end$/i.test(markOf(first)) && (equals < 0 || equals > defining))
    return functionOf(items, defining);
  // As in `return 1 if done`.
  if (modifier > 0 && (items[modifier - 1]?.isNamed || (jump && modifier === 1)) && find(/^else$/) < 0) {
    const [action, keyword] = [items.slice(0, modifier), items.slice(modifier, modifier + 1)];
    return make('if', asPart('consequence', action), keyword, asPart('condition', items.slice(modifier + 1)));
  }
  if (jump) return make(jump, [first], asPart('value', rest));
  // As in `bool equals(Object other) { ... }`.
  const signature = first.kind === 'name' && items.at(-1)?.kind === 'block' ? items.at(-2) : undefined;
  if (signature?.kind === 'call' && equals < 0 && signature !== first) return functionOf(items, items.length - 3);
  if (equals > 0) {
    // In `val x: Int = 1` the name stands before the type.
    const target = find(/^:$/) > 0 ? Math.min(find(/^:$/), equals) - 1 : equals - 1;
    const [lead, middle] = [items.slice(0, target), items.slice(target + 1, equals + 1)];
    const value = asPart('value', items.slice(equals + 1));
    return make('assignment', lead, asPart('target', items.slice(target, target + 1)), middle, value);
  }
  const [question, colon] = [find(/^\?$/), items.findLastIndex((item) => markOf(item) === ':')];
  if (question > 0 && colon > question + 1)
    return make(
      'if',
      asPart('condition', items.slice(0, question)),
      items.slice(question, question + 1),
      asPart('consequence', items.slice(question + 1, colon)),
      items.slice(colon, colon + 1),
      asPart('alternative', items.slice(colon + 1)),
    );
  const arrow = find(/^(=>|->|:)$/);
  if (arrow === 1 && rest.length > 1 && (markOf(rest[0]) !== ':' || rest[0]?.start === first.end))
    return make('pair', asPart('key', [first]), rest.slice(0, 1), asPart('value', rest.slice(1)));
  // As in `assert_equal 1, x`.
  const isPrefix = /^[-!:]$/.test(markOf(rest[0])) && rest[0]?.start !== first.end && rest[0]?.end === rest[1]?.start;
  if (/^(name|member)$/.test(first.kind ?? '') && (isPrefix || (rest[0]?.isNamed && rest[0].kind !== 'comment')))
    return make('call', asPart('callee', [first]), asPart('arguments', [join('arguments', elementsOf(rest))]));
  return expressionOf(items);
}

function branchOf(kind: Kind, keyword: SyntaxNode, rest: SyntaxNode[]): SyntaxNode {
  if (kind === 'try' || kind === 'catch') {
    const end = rest.findIndex((item) => item.kind === 'block') + 1;
    const handler = end < rest.length ? [statementOf(rest.slice(end))] : [];
    const body = rest.slice(Math.max(0, end - 1), end);
    return make(kind, [keyword], rest.slice(0, Math.max(0, end - 1)), asPart('body', body), handler);
  }
  const isBracketed = bracketOf(rest[0]) === '(' && !OPERATORS.some((marks) => marks.test(markOf(rest[1])));
  const stop = rest.findIndex((item) => item.kind === 'block' || OPENER.test(markOf(item)));
  // Tcl has its condition in braces too.
  const conditionEnd = isBracketed || (stop === 0 && rest[1]?.kind === 'block') ? 1 : stop;
  const condition = rest.splice(0, conditionEnd < 0 ? rest.length : conditionEnd);
  const opener = OPENER.test(markOf(rest[0])) ? rest.splice(0, 1) : [];
  const closer = /^end$/i.test(markOf(rest.at(-1))) ? rest.splice(-1) : [];
  const otherwise = rest.findIndex((item) => /^(else|elsif|elseif)$/i.test(markOf(item)));
  const alternative = otherwise < 0 ? [] : rest.splice(otherwise);
  const elseWord = /^else$/i.test(markOf(alternative[0])) ? alternative.splice(0, 1) : [];
  const body = asPart(kind === 'loop' ? 'body' : 'consequence', rest);
  return make(
    kind,
    [keyword],
    asPart('condition', condition),
    opener,
    body,
    elseWord,
    asPart('alternative', alternative),
    closer,
  );
}

function functionOf(items: SyntaxNode[], keyword: number): SyntaxNode {
  const [lead, rest] = [items.slice(0, keyword + 1), items.slice(keyword + 1)];
  const signature = rest[0]?.kind === 'call' ? [...(rest.shift()?.children ?? [])] : [];
  if (signature.length === 0 && /^(name|member)$/.test(rest[0]?.kind ?? '')) signature.push(...rest.splice(0, 1));
  for (const [position, node] of signature.entries()) node.field = position === 0 ? 'name' : 'parameters';
  const start = rest.findIndex((item) => item.kind === 'block' || markOf(item) === '=');
  const body = start < 0 ? [] : rest.splice(markOf(rest[start]) === '=' ? start + 1 : start);
  return make('function', lead, signature, rest, asPart('body', body));
}

function expressionOf(items: SyntaxNode[]): SyntaxNode {
  for (const marks of OPERATORS) {
    const at = items.findLastIndex((item, position) => marks.test(markOf(item)) && items[position - 1]?.isNamed);
    if (at < 0 || at === items.length - 1) continue;
    const operator = asPart('operator', items.slice(at, at + 1));
    return make('binary', asPart('left', items.slice(0, at)), operator, asPart('right', items.slice(at + 1)));
  }
  if (items.length === 2 && /^([-!]|\.not\.)$/i.test(markOf(items[0])))
    return make('unary', asPart('operator', items.slice(0, 1)), asPart('value', items.slice(1)));
  return join('tokens', items);
}
