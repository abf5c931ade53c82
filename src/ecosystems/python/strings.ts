// One spelling for a Python string, however it is cut, joined or formatted.

import { fieldOf, filledIn } from '../../syntax/format-strings.ts';
import { stringValue, tokensOf } from '../../syntax/tokens.ts';
import type { SyntaxNode } from '../../syntax/tree.ts';

export function plainToken(node: SyntaxNode): string | undefined {
  const isCompound = node.type === 'concatenated_string' || (node.kind === 'string' && node.select('interpolation'));
  const text = isCompound ? contentOf(node) : formatted(node);
  return text === undefined ? undefined : `"${text}"`;
}

function contentOf(string: SyntaxNode): string {
  if (string.type === 'concatenated_string') return string.named.map(contentOf).join('');
  if (!string.select('interpolation')) return stringValue(string);
  const parts = string.named.slice(1, -1);
  return parts
    .map((part) =>
      part.type === 'interpolation' ? fieldOf(part.children.slice(1, -1).map(codeOf).join('')) : part.text,
    )
    .join('');
}

const codeOf = (node: SyntaxNode): string => (node.type === 'format_specifier' ? node.text : tokensOf(node).join(' '));

/** A call such as `"{}".format(a)`, as the f-string that it could be. */
function formatted(call: SyntaxNode): string | undefined {
  const callee = call.kind === 'call' ? call.part('callee') : undefined;
  const template = callee?.part('property')?.text === 'format' ? callee.part('object') : undefined;
  if (!template || !/^(concatenated_)?string$/.test(template.type)) return undefined;
  const positional: string[] = [];
  const named = new Map<string, string>();
  for (const argument of call.part('arguments')?.named ?? []) {
    const [name, value] = argument.type === 'keyword_argument' ? argument.named : [];
    if (name && value) named.set(name.text, codeOf(value));
    else positional.push(codeOf(argument));
  }
  // A field with no argument fails, where an f-string would find a variable.
  const text = contentOf(template);
  const isWhole = [...text.matchAll(/(?<!\{)\{([a-z_]\w*)/gi)].every(([, name = '']) => named.has(name));
  return isWhole ? filledIn(text, positional, named) : undefined;
}
