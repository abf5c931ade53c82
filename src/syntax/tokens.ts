// Code as a list of words, numbers, strings and marks, so that two pieces can be compared whatever their layout.

import { ofKind, type Source, type SyntaxNode } from './tree.ts';

const QUOTED = /^[\w@$]{0,4}(#*)("""|'''|["'`])([\s\S]*)\2\1$/;

/** What a string holds, as it is written but for its quotes. */
export function stringValue(node: SyntaxNode): string {
  const written = node.source.language.stringValue?.(node) ?? QUOTED.exec(node.text)?.[3] ?? node.text;
  return written.replace(/\\(["'])/g, '$1').replaceAll('\r\n', '\n');
}

/** The `stringValue` of a raw string that has brackets inside its quotes, as in C++ and R: `R"x(text)x"`. */
export const bracketedStringValue = ({ text }: SyntaxNode): string | undefined =>
  /^\w{0,2}R["']([^([{]{0,16})[([{]([\s\S]*)[)\]}]\1["']$/i.exec(text)?.[2]?.replaceAll('\\', '\\\\');

/** The value of a field that could be written in shorthand: `a: a`. */
export function namesakeValue({ named }: SyntaxNode): SyntaxNode | undefined {
  const [key, value] = named;
  return value?.kind === 'name' && key?.text === value.text ? value : undefined;
}

/** Leaves out comments, and what a formatter may change: spaces, the kind of quote, optional marks. */
export function tokensOf(node: SyntaxNode): string[] {
  const tokens: string[] = [];
  collect(node, tokens);
  const isTrailingComma = (token: string, at: number): boolean =>
    token === ',' && /^[)\]}]$/.test(tokens[at + 1] ?? ')');
  return tokens.filter((token, at) => token !== ';' && token !== '\\' && !isTrailingComma(token, at));
}

function collect(node: SyntaxNode, tokens: string[]): void {
  if (node.kind === 'comment') return;
  const { plainToken, bareValue } = node.source.language;
  const [plain, bare] = [plainToken?.(node), bareValue?.(node)];
  if (bare) collect(bare, tokens);
  else if (plain !== undefined) tokens.push(plain);
  else if (node.kind === 'string') tokens.push(`"${stringValue(node)}"`);
  else if (node.kind === 'number' || node.kind === 'regex' || node.kind === 'name') tokens.push(node.text);
  else {
    let position = node.start;
    for (const child of node.children) {
      addWords(node.source.text.slice(position, child.start), tokens);
      collect(child, tokens);
      position = child.end;
    }
    addWords(node.source.text.slice(position, node.end), tokens);
  }
}

/** A grammar gives no node to some of the text. */
function addWords(text: string, tokens: string[]): void {
  if (text === '' || text === ' ') return;
  for (const word of text.match(/\S+/g) ?? []) tokens.push(word);
}

/** Whether two versions of a file differ only in comments and formatting. */
export function isSameCode(before: Source, after: Source): boolean {
  // Most changes show in this count, which is much quicker.
  if (ofKind(before, 'name').length !== ofKind(after, 'name').length) return false;
  const [old = [], fresh = []] = [before, after].map(({ root }) => {
    const shape: string[] = [];
    describe(root, shape);
    return shape;
  });
  return old.length === fresh.length && old.every((word, at) => word === fresh[at]);
}

/** The tree, and not just its tokens, since in some languages a line's end or its indentation has a meaning. */
function describe(node: SyntaxNode, shape: string[]): void {
  const { text, language } = node.source;
  const plain = language.plainToken?.(node);
  if (node.kind === 'comment') {
    if (node.text.startsWith('#!') || language.directive?.test(node.text)) shape.push(node.text.trim());
  } else if (plain !== undefined) shape.push(plain);
  else if (node.children.length === 0 && node.parent) {
    const isTrailingComma = node.type === ',' && /^\s*[)\]}]/.test(text.slice(node.end, node.end + 200));
    const isOptional =
      node.type === ';' || (isTrailingComma && node.parent.kind !== 'index' && 'wasm' in language.syntax);
    if (!isOptional) shape.push(node.text.trimEnd().replaceAll('\r\n', '\n'));
  } else if (node.kind === 'string') {
    shape.push(node.type, /^[\w@$]*/.exec(node.text)?.[0] ?? '', stringValue(node));
  } else {
    const empty = shape.push(`(${node.field}:${node.type}`);
    let position = node.start;
    for (const child of [...node.children, undefined]) {
      addWords(text.slice(position, child?.start ?? node.end), shape);
      if (child) describe(child, shape);
      position = child?.end ?? position;
    }
    // A statement that is only a docstring is as nothing.
    if (shape.length === empty && node.children[0]?.kind === 'comment' && node.parent) shape.pop();
    else shape.push(')');
  }
}
