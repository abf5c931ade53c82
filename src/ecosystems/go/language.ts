// The syntax of Go.

import wasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-go.wasm';
import { stringValue } from '../../syntax/tokens.ts';
import { descendants, type Grammar, type Import, type Language, type SyntaxNode } from '../../syntax/tree.ts';
import { idioms } from './idioms.ts';
import { probing } from './probing.ts';
import { surface } from './surface.ts';

const nodes: Grammar['nodes'] = {
  comment: 'comment',
  'interpreted_string_literal raw_string_literal rune_literal': 'string',
  'int_literal float_literal imaginary_literal': 'number',
  'true false': 'boolean',
  nil: 'null',
  'identifier field_identifier type_identifier package_identifier': 'name',
  selector_expression: ['member', { object: 'operand', property: 'field' }],
  index_expression: ['index', { object: 'operand', property: 'index' }],
  call_expression: ['call', { callee: 'function' }],
  'short_var_declaration const_spec var_spec': ['assignment', { target: 'left|name', value: 'right|value' }],
  assignment_statement: (node) =>
    node.select('operator')?.type === '=' ? ['assignment', { target: 'left', value: 'right' }] : ['binary'],
  'function_declaration method_declaration func_literal': 'function',
  type_spec: ['class', { body: 'type' }],
  if_statement: 'if',
  expression_switch_statement: 'switch',
  expression_case: ['case', { condition: 'value', consequence: 'statement_list' }],
  for_statement: (node) =>
    node.select('range_clause')
      ? ['loop', { value: 'range_clause/right' }]
      : ['loop', { condition: (loop) => (loop.named.length > 1 ? loop.select('for_clause/condition|0') : undefined) }],
  return_statement: ['return', { value: '0' }],
  continue_statement: 'continue',
  binary_expression: 'binary',
  unary_expression: ['unary', { value: 'operand' }],
  literal_value: (node) => [node.select('keyed_element') ? 'map' : 'list'],
  keyed_element: 'pair',
  expression_list: (node) => (node.named.length === 1 ? ['wrapper', { value: '0' }] : ['list']),
  'expression_statement parenthesized_expression literal_element': ['wrapper', { value: '0' }],
  composite_literal: ['wrapper', { value: 'body' }],
  'block statement_list': 'block',
  import_declaration: 'import',
};

function imports(node: SyntaxNode): Omit<Import, 'node'>[] {
  if (node.kind !== 'import') return [];
  return descendants(node).flatMap((spec) => {
    const path = spec.type === 'import_spec' ? spec.select('path') : undefined;
    // With no alias, the package's own name stands for itself.
    return path ? { module: stringValue(path), local: spec.select('name')?.text } : [];
  });
}

/** `gofmt -s` drops the type of an element where the list has given it already. */
function withoutRepeatedType(node: SyntaxNode): SyntaxNode | undefined {
  if (node.type !== 'composite_literal' || node.parent?.type !== 'literal_element') return undefined;
  let list: SyntaxNode | undefined = node.parent;
  while (list && list.type !== 'composite_literal') list = list.parent;
  return list?.select('type')?.text.endsWith(`]${node.select('type')?.text}`) ? node.select('body') : undefined;
}

export const languages: Language[] = [
  {
    name: 'go',
    extensions: ['go'],
    syntax: { wasm, nodes },
    plainToken: ({ type, text }) =>
      /^(interface_type|type_identifier)$/.test(type) && /^(any|interface\s*\{\s*\})$/.test(text) ? 'any' : undefined,
    bareValue: withoutRepeatedType,
    imports,
    idioms,
    probing,
    surface,
    testing: { assertions: /\/testify\/require\b/, random: /\brand\.[A-Z]/, clock: /\b(time\.Now|os\.Getpid)$/ },
    // The comment before `import "C"` is C, and one in an example is its expected output.
    directive: /^\/\/(go:|export | *\+build| *(Unordered o|O)utput:)|#(include|cgo)\b/,
    syntaxCheck: () => ({ command: 'gofmt -e <"$FILE" >/dev/null', error: /^<standard input>:(\d+):/m }),
  },
];
