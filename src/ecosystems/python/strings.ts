// One spelling for a Python string, however it is cut, joined or formatted.

import { fieldOf, filledIn } from '../../syntax/format-strings.ts';
import { stringValue, tokensOf } from '../../syntax/tokens.ts';
import { type SyntaxNode, unwrap } from '../../syntax/tree.ts';

export function plainToken(node: SyntaxNode): string | undefined {
  const isCompound = node.type === 'concatenated_string' || (node.kind === 'string' && node.select('interpolation'));
  const text = isCompound ? contentOf(node) : (formatted(node) ?? interpolated(node));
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

const isString = ({ type }: SyntaxNode): boolean => /^(concatenated_)?string$/.test(type);

const codeOf = (node: SyntaxNode): string => (node.type === 'format_specifier' ? node.text : tokensOf(node).join(' '));

/** A call such as `"{}".format(a)`, as the f-string that it could be. */
function formatted(call: SyntaxNode): string | undefined {
  const callee = call.kind === 'call' ? call.part('callee') : undefined;
  const template = callee?.part('property')?.text === 'format' ? callee.part('object') : undefined;
  if (!template || !isString(template)) return undefined;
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

const PERCENT_FIELDS: Record<string, string> = { '%s': '{}', '%r': '{!r}', '%%': '%', '{': '{{', '}': '}}' };

/** The same for `"%s and %r" % (a, b)`. Any other kind of field converts its value, and so is logic. */
function interpolated(node: SyntaxNode): string | undefined {
  if (node.kind !== 'binary' || node.select('operator')?.type !== '%') return undefined;
  const [template, given] = [node.part('left'), node.part('right')].map((side) => side && unwrap(side));
  // A lone value may be a tuple, which `%` spreads and an f-string does not.
  if (!template || !isString(template) || given?.type !== 'tuple') return undefined;
  const parts = contentOf(template).split(/(%.?|[{}])/s);
  if (parts.some((part, at) => at % 2 === 1 && !PERCENT_FIELDS[part])) return undefined;
  const text = parts.map((part, at) => (at % 2 === 1 ? PERCENT_FIELDS[part] : part)).join('');
  return filledIn(text, given.named.map(codeOf), new Map());
}
