// What a file defines: its functions, types and constants.

import { idiomsOf } from './idioms.ts';
import { isWithin } from './statements.ts';
import { ancestor, descendants, type Source, type SyntaxNode, unwrap } from './tree.ts';

export interface Definition {
  name: string;
  /** The line of its name. */
  line: number;
  /** It is a class or the like, which may hold methods. */
  isType: boolean;
  /** It may only announce what another file defines, as a prototype does. */
  isDeclaration: boolean;
}

const TYPE_WORD = /^(class|struct|interface|trait|enum|impl|module|namespace|object|record|type)$/i;

/** In the order of the text, one to a line. */
export function definitionsIn(source: Source): Definition[] {
  const found = new Map<number, Definition>();
  function add(named: SyntaxNode | undefined, isType: boolean, isDeclaration = false): void {
    const node = named && plainName(named);
    if (!node || found.has(node.line)) return;
    found.set(node.line, { name: node.text.replace(/^["'`]|["'`]$/g, ''), line: node.line, isType, isDeclaration });
  }
  for (const node of source.nodes.filter(({ isNamed }) => isNamed)) {
    add(idiomsOf(node).otherDefinitions?.(node), isContainer(node), true);
    add(definedBy(node), node.kind === 'class');
  }
  // Where no grammar could follow the text, a keyword is all that there is to go by.
  const isCoarse = !('wasm' in source.language.syntax) || source.errors.length > 0;
  for (const tokens of isCoarse ? tokensByLine(source) : []) {
    const { definingWords } = idiomsOf(source.root);
    const position = tokens.findIndex(({ text }) => definingWords.test(text));
    const [keyword, first] = [tokens[position], tokens[0]];
    if (!keyword || !first || /^end$/i.test(first.text) || tokens.slice(0, position).some(isExpression)) continue;
    // As in `enum class`.
    const rest = tokens.slice(position + (definingWords.test(tokens[position + 1]?.text ?? '') ? 2 : 1));
    add(nameAfter(rest), TYPE_WORD.test(keyword.text));
  }
  return [...found.values()].sort((a, b) => a.line - b.line);
}

const isContainer = ({ type }: SyntaxNode): boolean =>
  type.split('_').some((word) => word !== 'type' && TYPE_WORD.test(word));

function definedBy(node: SyntaxNode): SyntaxNode | undefined {
  const { globalNames } = idiomsOf(node);
  if (node.kind === 'function' || node.kind === 'class') return node.part('name');
  const [target, value] = node.kind === 'assignment' ? [node.part('target'), node.part('value')] : [];
  if (!target || !value || ancestor(node, 'function')) return undefined;
  if (unwrap(value).kind === 'function') return unwrap(value).part('name') ?? target;
  const isImported = descendants(value, ({ kind }) => kind !== 'member' && kind !== 'wrapper').some(isImport);
  const isGlobal = !ancestor(node, 'class', 'block') && (globalNames?.test(target.text) ?? false);
  return isGlobal && !isImported ? target : undefined;
}

const isImport = (node: SyntaxNode): boolean =>
  node.kind === 'call' && Boolean(node.source.language.imports?.(node).length);

/** Without its owner, its type's parameters or what it extends. */
function plainName(node: SyntaxNode): SyntaxNode | undefined {
  if (node.kind === 'name' || node.kind === 'string') return node;
  const inner = node.kind === 'member' ? node.part('property') : node.named[0];
  return inner && plainName(inner);
}

function tokensByLine({ nodes }: Source): SyntaxNode[][] {
  const lines: SyntaxNode[][] = [];
  for (const node of nodes) {
    if (node.children.length > 0 || isWithin(node, ({ kind }) => kind === 'comment' || kind === 'string')) continue;
    if (lines.at(-1)?.[0]?.line !== node.line) lines.push([]);
    lines.at(-1)?.push(node);
  }
  return lines;
}

const isExpression = ({ text }: SyntaxNode): boolean => /^([=.:]|::)$/.test(text);

/** The last name of `a.b` or `<T> List<T>.b(`, or the one after Fortran's `::`. */
function nameAfter(tokens: SyntaxNode[]): SyntaxNode | undefined {
  const start = tokens[0]?.text === ',' ? tokens.findIndex(({ text }) => text === '::') + 1 : 0;
  let position = start + (tokens[start]?.text === '::' ? 1 : 0);
  const bracket = tokens.findIndex(({ text }) => text === '(');
  if (tokens[0]?.text === '<' || tokens[bracket - 2]?.text === '.') position = bracket - 1;
  while (/^(\.|::)$/.test(tokens[position + 1]?.text ?? '')) position += 2;
  const name = tokens[position];
  return name?.kind === 'name' && !/^(procedure|is)$/i.test(name.text) ? name : undefined;
}
