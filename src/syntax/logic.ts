// The statements of a file that do something when they are run, each with the code that is its own.
// A side of a conditional expression may count as one.

import { idiomsIn } from './idioms.ts';
import { isInlineTest } from './inline-tests.ts';
import { isComputedSide } from './probing.ts';
import { stringValue } from './tokens.ts';
import { ancestor, perSource, type Source, type SyntaxNode } from './tree.ts';

export interface Statement {
  node: SyntaxNode;
  /** Its words and marks, without types, comments and the statements within it. Layout makes no difference to it. */
  code: string;
  /** The lines that those stand on. */
  lines: number[];
}

const LAYOUT = /^[;,{}\n]$/;

/** In the order of the text. None, for a language that has no probes. */
export const statementsIn = perSource((source: Source): Statement[] => {
  const { probing } = source.language;
  if (!probing) return [];
  const { typeNodes } = idiomsIn(source);
  const tokensByStatement = new Map<SyntaxNode, SyntaxNode[]>();
  /** A parameter's default counts as run when the function's first statement is. */
  let defaults: SyntaxNode[] = [];

  function visit(node: SyntaxNode, outer: SyntaxNode[] | undefined): void {
    const isPlain = source.language.plainToken?.(node) !== undefined;
    if (node.kind === 'comment' || (!isPlain && node.isNamed && typeNodes.test(node.type))) return;
    let tokens = outer;
    if (node.isNamed && probing?.isDeclaration(node)) tokens = undefined;
    else if (node.isNamed && probing?.slotOf(node)) {
      tokens = defaults;
      defaults = [];
      tokensByStatement.set(node, tokens);
    } else if (isDefaultValue(node)) tokens = defaults;

    const isToken = isPlain || node.kind === 'string' || node.children.length === 0;
    if (isToken) tokens?.push(node);
    const bare = source.language.bareValue?.(node);
    for (const child of bare ? [bare] : node.children) visit(child, isToken ? undefined : tokens);
    if (node.kind === 'function') defaults = [];
  }
  visit(source.root, undefined);

  return [...tokensByStatement].flatMap(([node, all]) => {
    const tokens = all.filter((token) => !LAYOUT.test(token.type) && !isIdleBracket(token));
    if (tokens.length === 0 || isInlineTest(node)) return [];
    const shown = tokens.filter((token) => token.isNamed || token.start === node.start);
    const lines = new Set(shown.flatMap(({ line, endLine }) => range(line, endLine)));
    const code = tokens.map(spellingOf).join(' ');
    return { node, code, lines: [...lines].sort((one, other) => one - other) };
  });
});

/** A function's own, less the sides of its conditional expressions. */
export const statementsOfFunction = (definition: SyntaxNode): Statement[] =>
  statementsIn(definition.source).filter(
    ({ node }) => ancestor(node, 'function') === definition && !isComputedSide(node),
  );

/** A formatter puts brackets around a value that it breaks over lines. */
const isIdleBracket = ({ isNamed, parent }: SyntaxNode): boolean =>
  !isNamed &&
  parent?.type === 'parenthesized_expression' &&
  /^(return|assignment|pair)$/.test(parent.parent?.kind ?? '');

const spellingOf = (token: SyntaxNode): string =>
  token.source.language.plainToken?.(token) ?? (token.kind === 'string' ? `"${stringValue(token)}"` : token.text);

const isDefaultValue = ({ field, parent }: SyntaxNode): boolean =>
  /^(value|right|default)$/.test(field ?? '') && parent?.parent?.field === 'parameters';

const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
