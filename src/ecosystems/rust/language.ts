// The syntax of Rust, which keeps tests in its source files.

import wasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-rust.wasm';
import { filledIn } from '../../syntax/format-strings.ts';
import { namesakeValue, stringValue, tokensOf } from '../../syntax/tokens.ts';
import type { Grammar, Import, InlineTest, Language, Source, SyntaxNode } from '../../syntax/tree.ts';
import { idioms } from './idioms.ts';
import { probing } from './probing.ts';
import { surface } from './surface.ts';

const nodes: Grammar['nodes'] = {
  'line_comment block_comment': 'comment',
  'string_literal raw_string_literal char_literal': 'string',
  'integer_literal float_literal': 'number',
  boolean_literal: 'boolean',
  'identifier field_identifier type_identifier self': 'name',
  'field_expression scoped_identifier': ['member', { object: 'value|path', property: 'field|name' }],
  index_expression: ['index', { object: '0', property: '1' }],
  call_expression: ['call', { callee: 'function' }],
  macro_invocation: ['call', { callee: 'macro', arguments: 'token_tree' }],
  'let_declaration const_item static_item assignment_expression': [
    'assignment',
    { target: 'pattern|name|left', value: 'value|right' },
  ],
  'function_item closure_expression macro_definition': 'function',
  'struct_item enum_item union_item trait_item': 'class',
  impl_item: ['class', { name: 'type' }],
  if_expression: 'if',
  match_expression: 'switch',
  match_arm: ['case', { condition: 'pattern', consequence: 'value' }],
  'for_expression while_expression loop_expression': 'loop',
  return_expression: ['return', { value: '0' }],
  continue_expression: 'continue',
  'binary_expression compound_assignment_expr': 'binary',
  let_condition: ['binary', { left: 'pattern', operator: '=', right: 'value' }],
  unary_expression: ['unary', { operator: (node) => node.children[0], value: '0' }],
  'array_expression tuple_expression': 'list',
  field_initializer_list: 'map',
  field_initializer: ['pair', { key: 'field' }],
  'expression_statement parenthesized_expression await_expression try_expression else_clause generic_function': [
    'wrapper',
    { value: '0' },
  ],
  'reference_expression type_cast_expression': 'wrapper',
  block: 'block',
  use_declaration: 'import',
  'attribute_item inner_attribute_item': 'attribute',
};

function imports(node: SyntaxNode): Omit<Import, 'node'>[] {
  const used = (item: SyntaxNode | undefined, prefix: string[]): Omit<Import, 'node'>[] => {
    if (!item) return [];
    const pathOf = (path?: SyntaxNode): string[] => [...prefix, ...(path?.text.split(/\s*::\s*/) ?? [])];
    if (item.type === 'use_list') return item.named.flatMap((inner) => used(inner, prefix));
    if (item.type === 'scoped_use_list') return used(item.select('list'), pathOf(item.select('path')));
    const alias = item.select('alias')?.text;
    const path = pathOf(alias ? item.select('path') : item).filter((word) => word !== 'self' && word !== '*');
    return [{ module: path.join('.'), local: item.type === 'use_wildcard' ? undefined : (alias ?? path.at(-1)) }];
  };
  return node.kind === 'import' ? used(node.select('argument'), []) : [];
}

const TEST_ATTRIBUTE = /^#\[(cfg\((all\()?test\b|(\w+::)?(test|rstest|test_case)\b)/;
const ITEM = /_item$|^(use_declaration|extern_crate_declaration|macro_definition)$/;

function inlineTests({ root }: Source): InlineTest[] {
  const found: InlineTest[] = [];
  function search(parent: SyntaxNode): void {
    let attributes: SyntaxNode[] = [];
    for (const node of parent.named) {
      if (node.type === 'attribute_item') {
        attributes.push(node);
        continue;
      }
      const isTest = attributes.some((attribute) => TEST_ATTRIBUTE.test(tokensOf(attribute).join('')));
      if (isTest && ITEM.test(node.type)) {
        const key = (/^[^{;]*/.exec(node.text)?.[0] ?? '').replace(/\s+/g, ' ').trim();
        found.push({ start: (attributes[0] ?? node).start, end: node.end, key, isNested: parent !== root });
      } else search(node);
      attributes = [];
    }
  }
  search(root);
  return found;
}

const FORMATS = /^(format(_args)?|write(ln)?|e?print(ln)?|panic)$/;

/** The arguments of a macro such as `format!`, with those that follow the template moved into it. */
function plainFormat(node: SyntaxNode): string | undefined {
  if (node.type !== 'token_tree' || !FORMATS.test(macroNameOf(node))) return undefined;
  const args: SyntaxNode[][] = [[]];
  for (const child of node.children.slice(1, -1))
    if (child.type === ',') args.push([]);
    else if (child.kind !== 'comment') args.at(-1)?.push(child);
  const at = args.findIndex(([first]) => first?.kind === 'string');
  const template = args[at]?.[0];
  if (!template) return undefined;
  const codeOf = (nodes: SyntaxNode[]): string => nodes.flatMap(tokensOf).join(' ');
  const positional: string[] = [];
  const named = new Map<string, string>();
  for (const argument of args.slice(at + 1)) {
    const [, name, value = ''] = /^(\w+) = (.*)/s.exec(codeOf(argument)) ?? [];
    if (name) named.set(name, value);
    else if (argument.length > 0) positional.push(codeOf(argument));
  }
  const text = filledIn(stringValue(template), positional, named);
  return text && `(${args.slice(0, at).map(codeOf).join()} "${text}")`;
}

/** Within another macro, the name is only the word before the `!`. */
const macroNameOf = ({ source, start }: SyntaxNode): string =>
  /(\w+)!$/.exec(source.text.slice(Math.max(0, start - 20), start))?.[1] ?? '';

export const languages: Language[] = [
  {
    name: 'rust',
    extensions: ['rs'],
    syntax: { wasm, nodes, unparsed: 'token_tree' },
    plainToken: plainFormat,
    bareValue: (node) => (node.type === 'field_initializer' ? namesakeValue(node) : undefined),
    // A backslash at a line's end takes the next line's indentation with it.
    stringValue: ({ text }) =>
      text.startsWith('"') ? text.slice(1, -1).replace(/\\(?:(\\)|\r?\n\s*)/g, '$1$1') : undefined,
    imports,
    idioms,
    probing,
    surface,
    inlineTests,
    testing: { random: /\brand\.\w/, clock: /\bSystemTime\.now$/ },
    // Under a `cfg` that is never true, the file is parsed and no more.
    syntaxCheck: () => ({
      command: `{ printf '#![cfg(any())] '; sed '1s/^#!\\/.*//' "$FILE"; } | rustc --edition 2021 --crate-type lib --emit metadata --out-dir "$(mktemp -d)" -`,
      error: /^error(?:\[E07(?:48|58|6[2356])\])?: .*\n *--> <anon>:(\d+)/m,
    }),
  },
];
