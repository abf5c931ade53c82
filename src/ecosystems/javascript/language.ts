// The syntax of JavaScript and TypeScript, with JSX, and of the scripts in Vue's and Svelte's components.

import javascriptWasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-javascript.wasm';
import tsxWasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-tsx.wasm';
import typescriptWasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-typescript.wasm';
import { namesakeValue, stringValue } from '../../syntax/tokens.ts';
import {
  argumentsOf,
  type Grammar,
  type Import,
  type Language,
  ofKind,
  perSource,
  type Source,
  type SyntaxCheck,
  type SyntaxNode,
  type Testing,
} from '../../syntax/tree.ts';
import { calling } from './calling.ts';
import { idioms } from './idioms.ts';
import { probing } from './probing.ts';
import { surface } from './surface.ts';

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

const makesLoader = (node: SyntaxNode | undefined): boolean =>
  node?.kind === 'call' && Boolean(node.part('callee')?.text.endsWith('createRequire'));

/** The names that a file gives to a `require` of its own. */
const ownLoaders = perSource(
  (source) =>
    new Set(
      ofKind(source, 'assignment').flatMap((node) =>
        makesLoader(node.part('value')) ? node.part('target')?.text : [],
      ),
    ),
);

const isLoader = (callee: SyntaxNode): boolean =>
  LOADERS.test(callee.text) ||
  makesLoader(callee) ||
  (callee.kind === 'name' && ownLoaders(callee.source).has(callee.text));

function imports(node: SyntaxNode): Omit<Import, 'node'>[] {
  const moduleOf = (specifier: SyntaxNode): string => stringValue(specifier).replace(/^node:/, '');
  if (node.kind === 'call') {
    const callee = node.part('callee');
    const [specifier] = callee && isLoader(callee) ? argumentsOf(node) : [];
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

const CAST = /^(as|satisfies|non_null)_expression$/;

/** Brackets that are there for a cast go with it. */
function bareValue(node: SyntaxNode): SyntaxNode | undefined {
  const { type } = node;
  if (type === 'pair') return namesakeValue(node);
  const inner = node.kind === 'wrapper' ? node.named[0] : undefined;
  const isForCast =
    type === 'parenthesized_expression' && CAST.test(inner?.type ?? '') && inner?.named[0]?.kind !== 'binary';
  return CAST.test(type) || isForCast ? inner : undefined;
}

const blanked = (text: string): string => text.replace(/[^\n]/g, ' ');

/** Markup as blanks, with each of its comments as a script's comment of the same length. */
const blankedMarkup = (markup: string): string =>
  markup
    .split(/(<!--(?:(?!<!--)[\s\S]){0,5000}?-->)/)
    .map((piece, at) => (at % 2 === 1 ? `/*${blanked(piece.slice(2, -2))}*/` : blanked(piece)))
    .join('');

/** A component with all but its scripts and comments turned to blanks. */
function scriptsIn(text: string): string {
  const pieces = text.split(/(<script\b(?:"[^"]{0,500}"|[^>"]){0,500}>|<\/script>)/);
  const isScript = (at: number): boolean => at % 2 === 0 && Boolean(pieces[at - 1]?.startsWith('<script'));
  return pieces.map((piece, at) => (isScript(at) ? piece : blankedMarkup(piece))).join('');
}

const testing: Testing = {
  assertions: /^(vitest|chai|@jest\/globals|bun:test|@playwright\/test)\.expect\b|^chai\.(?!use|config|should)/,
  plainName: (name) =>
    name
      .replace(/^assert[./]strict\.equal$/, 'assert.strictEqual')
      .replace(/^assert[./]strict\.deepEqual$/, 'assert.deepStrictEqual')
      .replace(/^assert[./](strict|default)\b/, 'assert'),
  isSuffixFree: true,
  isLastDefinitionUsed: true,
  random: /\bMath\.random$|\b(random(Int|Bytes|UUID)?|getRandomValues)$/,
  clock: /\b(Date\.now|hrtime|process\.pid)\b/,
};

/** It may be a script or a module. */
const NODE_CHECK: SyntaxCheck = {
  command: 'node --input-type=commonjs --check <"$FILE" 2>/dev/null || node --input-type=module --check <"$FILE"',
  error: /^\[stdin\]:(\d+)$[\s\S]*^SyntaxError/m,
};

/** The project's compiler, on a copy that no tsconfig.json governs. Its other errors, of types and options, do not count. */
const COMPILER_CHECK: SyntaxCheck = {
  command: `PATH=$PWD/$(dirname "$FILE")/node_modules/.bin:$PWD/node_modules/.bin:$PATH
    copy=$(mktemp -d) && cp "$FILE" "$copy" && cd "$copy" && file=./$(basename "$FILE")
    if command -v tsc >/dev/null; then tsc --noEmit --noResolve --noLib --allowJs --jsx preserve --target esnext "$file"
    else esbuild --loader:.js=jsx --log-level=error --color=false "$file" >/dev/null; fi`,
  error:
    /\((\d+),\d+\): error TS(?:10(?:0[2359]|1[012]|68)|11(?:09|10|2[6-9]|3\d|4[0-6]|6[01]|8[015])|138[12]|14(?:3[4-9]|4[0-3]|72)|1700[28]):|\[ERROR\] (?:Expected|Unexpected|Unterminated|Syntax error)/,
};

/** Node reads neither JSX nor Flow's types. */
function checkOfJavaScript(versions: Source[]): SyntaxCheck | undefined {
  if (versions.some((source) => ofKind(source, 'comment').some(({ text }) => /@(no)?flow\b/.test(text))))
    return undefined;
  const needsCompiler = ({ type }: SyntaxNode): boolean => type.startsWith('jsx_') || type === 'decorator';
  return versions.some((source) => source.nodes.some(needsCompiler)) ? COMPILER_CHECK : NODE_CHECK;
}

const javascript: Language = {
  name: 'javascript',
  extensions: ['js', 'jsx', 'mjs', 'cjs'],
  interpreters: /^(node(js)?|bun)$/,
  syntax: { wasm: javascriptWasm, nodes },
  bareValue,
  imports,
  idioms,
  probing,
  calling,
  surface,
  testing,
  directive: /@(ts-(nocheck|ignore|expect-error)|jsx\w*|(jest|vitest)-environment)\b|^\/\/\/ *<reference/,
  syntaxCheck: checkOfJavaScript,
};
export const typescript: Language = {
  ...javascript,
  name: 'typescript',
  extensions: ['ts', 'mts', 'cts'],
  interpreters: /^(tsx|ts-node|deno)$/,
  syntax: { wasm: typescriptWasm, nodes },
  syntaxCheck: () => COMPILER_CHECK,
};

export const languages: Language[] = [
  javascript,
  typescript,
  { ...typescript, name: 'tsx', extensions: ['tsx'], interpreters: undefined, syntax: { wasm: tsxWasm, nodes } },
  {
    ...typescript,
    name: 'component',
    extensions: ['vue', 'svelte'],
    interpreters: undefined,
    codeIn: scriptsIn,
    syntaxCheck: undefined,
  },
];
