// Code as a list of words, numbers, strings and marks, so that two pieces can be compared whatever their layout.

import type { SyntaxNode } from './tree.ts';

const QUOTED = /^[\w@$]{0,4}(#*)("""|'''|["'`])([\s\S]*)\2\1$/;

/** What a string holds, as it is written but for its quotes. */
export function stringValue({ text }: SyntaxNode): string {
  return (QUOTED.exec(text)?.[3] ?? text).replace(/\\(["'])/g, '$1').replaceAll('\r\n', '\n');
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
  if (node.kind === 'string') tokens.push(`"${stringValue(node)}"`);
  else if (node.kind === 'number' || node.kind === 'regex') tokens.push(node.text);
  else {
    // A grammar gives no node to some of the text.
    const addText = (start: number, end: number): void => {
      if (end <= start) return;
      for (const word of node.source.text.slice(start, end).match(/\S+/g) ?? []) tokens.push(word);
    };
    let position = node.start;
    for (const child of node.children) {
      addText(position, child.start);
      collect(child, tokens);
      position = child.end;
    }
    addText(position, node.end);
  }
}
