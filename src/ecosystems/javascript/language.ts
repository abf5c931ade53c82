// The syntax of JavaScript and TypeScript, with JSX, and of the scripts in Vue's and Svelte's components.

import javascriptWasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-javascript.wasm';
import tsxWasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-tsx.wasm';
import typescriptWasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-typescript.wasm';
import { stringValue } from '../../syntax/tokens.ts';
import { argumentsOf, type Grammar, type Import, type Language, type SyntaxNode } from '../../syntax/tree.ts';

const nodes: Grammar['nodes'] = {
  'comment html_comment': 'comment',
  'string template_string': 'string',
  regex: 'regex',
  number: 'number',
  'true false': 'boolean',
  'null undefined': 'null',
  'identifier this property_identifier private_property_identifier type_identifier': 'name',
  'shorthand_property_identifier shorthand_property_identifier_pattern': 'name',
  member_expression: 'member',
  subscript_expression: ['index', { property: 'index' }],
  'call_expression new_expression': ['call', { callee: 'function|constructor' }],
  'assignment_expression variable_declarator field_definition public_field_definition': [
    'assignment',
    { target: 'left|name|property', value: 'right|value' },
  ],
  'function_declaration function_expression generator_function generator_function_declaration method_definition':
    'function',
  arrow_function: ['function', { parameters: 'parameters|parameter' }],
  'class class_declaration abstract_class_declaration interface_declaration enum_declaration': 'class',
  'if_statement ternary_expression': 'if',
  switch_statement: 'switch',
  switch_case: ['case', { condition: 'value', consequence: 'body' }],
  'for_statement for_in_statement while_statement': ['loop', { value: 'right' }],
  do_statement: ['loop', { condition: () => undefined }],
  try_statement: 'try',
  catch_clause: 'catch',
  return_statement: ['return', { value: '0' }],
  throw_statement: 'throw',
  continue_statement: 'continue',
  'binary_expression augmented_assignment_expression': 'binary',
  unary_expression: ['unary', { value: 'argument' }],
  array: 'list',
  'object object_pattern': 'map',
  'pair pair_pattern': 'pair',
  'expression_statement parenthesized_expression await_expression else_clause': ['wrapper', { value: '0' }],
  'as_expression satisfies_expression non_null_expression': ['wrapper', { value: '0' }],
  type_assertion: ['wrapper', { value: '-1' }],
  statement_block: 'block',
  import_statement: 'import',
  export_statement: (node) => (node.select('source') ? ['import'] : undefined),
  decorator: 'attribute',
};

const LOADERS = /^(require|import|process\.getBuiltinModule|(jest\.require|vi\.import)Actual)$/;

function imports(node: SyntaxNode): Omit<Import, 'node'>[] {
  const moduleOf = (specifier: SyntaxNode): string => stringValue(specifier).replace(/^node:/, '');
  if (node.kind === 'call') {
    const callee = node.part('callee');
    const [specifier] = callee && LOADERS.test(callee.text) ? argumentsOf(node) : [];
    return specifier?.kind === 'string' ? [{ module: moduleOf(specifier) }] : [];
  }
  const specifier = node.select('source|import_require_clause/source');
  if (!specifier) return [];
  const module = moduleOf(specifier);
  const clauses = node.select('import_clause|import_require_clause')?.named ?? [];
  const bound = clauses.flatMap((clause): Omit<Import, 'node'>[] => {
    if (clause.kind === 'name') return [{ module, local: clause.text }];
    if (clause.type === 'namespace_import') return [{ module, local: clause.select('0')?.text }];
    if (clause.type !== 'named_imports') return [];
    return clause.named.map((item) => {
      const name = item.select('name')?.text;
      return { module, name: name === 'default' ? undefined : name, local: item.select('alias|name')?.text };
    });
  });
  return bound.length > 0 ? bound : [{ module }];
}

/** A component with all but its scripts turned to blanks. */
function scriptsIn(text: string): string {
  const pieces = text.split(/(<script\b(?:"[^"]{0,500}"|[^>"]){0,500}>|<\/script>)/);
  const isScript = (at: number): boolean => at % 2 === 0 && Boolean(pieces[at - 1]?.startsWith('<script'));
  return pieces.map((piece, at) => (isScript(at) ? piece : piece.replace(/[^\n]/g, ' '))).join('');
}

const javascript: Language = {
  name: 'javascript',
  extensions: ['js', 'jsx', 'mjs', 'cjs'],
  interpreters: /^(node(js)?|bun)$/,
  syntax: { wasm: javascriptWasm, nodes },
  imports,
};
const typescript: Language = {
  ...javascript,
  name: 'typescript',
  extensions: ['ts', 'mts', 'cts'],
  interpreters: /^(tsx|ts-node|deno)$/,
  syntax: { wasm: typescriptWasm, nodes },
};

export const languages: Language[] = [
  javascript,
  typescript,
  { ...typescript, name: 'tsx', extensions: ['tsx'], interpreters: undefined, syntax: { wasm: tsxWasm, nodes } },
  { ...typescript, name: 'component', extensions: ['vue', 'svelte'], interpreters: undefined, codeIn: scriptsIn },
];
