// The syntax of Python.

import wasm from '@vscode/tree-sitter-wasm/wasm/tree-sitter-python.wasm';
import { stringValue } from '../../syntax/tokens.ts';
import {
  ancestor,
  argumentsOf,
  type Grammar,
  type Import,
  type Language,
  perSource,
  type Source,
  type SyntaxNode,
  type Testing,
} from '../../syntax/tree.ts';
import { calling } from './calling.ts';
import { idioms } from './idioms.ts';
import { probing } from './probing.ts';
import { plainToken } from './strings.ts';
import { surface } from './surface.ts';

const nodes: Grammar['nodes'] = {
  comment: 'comment',
  // A docstring is a comment in all but syntax.
  string: (node) => {
    const isStatement = node.parent?.type === 'expression_statement' && node.parent.text === node.text;
    return [isStatement && !node.select('interpolation') ? 'comment' : 'string'];
  },
  'integer float': 'number',
  'true false': 'boolean',
  none: 'null',
  identifier: 'name',
  attribute: ['member', { property: 'attribute' }],
  subscript: ['index', { object: 'value', property: (node) => node.named[1] }],
  call: ['call', { callee: 'function' }],
  'assignment named_expression': ['assignment', { target: 'left|name', value: 'right|value' }],
  'function_definition lambda': 'function',
  class_definition: 'class',
  'if_statement elif_clause': 'if',
  conditional_expression: ['if', { consequence: '0', condition: '1', alternative: '2' }],
  match_statement: ['switch', { value: 'subject' }],
  case_clause: ['case', { condition: 'case_pattern' }],
  'for_statement while_statement': ['loop', { value: 'right' }],
  try_statement: 'try',
  except_clause: ['catch', { body: 'block' }],
  return_statement: ['return', { value: '0' }],
  raise_statement: 'throw',
  continue_statement: 'continue',
  assert_statement: ['assert', { condition: '0' }],
  'binary_operator boolean_operator augmented_assignment': 'binary',
  comparison_operator: ['binary', { left: '0', operator: 'operators', right: '1' }],
  'unary_operator not_operator': ['unary', { operator: 'operator|not', value: 'argument' }],
  'list tuple set expression_list': 'list',
  dictionary: 'map',
  'pair keyword_argument': ['pair', { key: 'key|name' }],
  'expression_statement parenthesized_expression await else_clause': ['wrapper', { value: '0' }],
  block: 'block',
  'import_statement import_from_statement': 'import',
  decorator: 'attribute',
};

function imports(node: SyntaxNode): Omit<Import, 'node'>[] {
  if (node.kind === 'call') {
    const isLoader = /^(__import__|(importlib\.)?import_module)$/.test(node.part('callee')?.text ?? '');
    const [module] = isLoader ? argumentsOf(node) : [];
    return module?.kind === 'string' ? [{ module: stringValue(module) }] : [];
  }
  const from = node.select('module_name')?.text;
  const items = node.children.filter(({ field }) => field === 'name');
  if (from && items.length === 0) return [{ module: from }];
  return items.map((item) => {
    const [name, alias] = [(item.select('name') ?? item).text, item.select('alias')?.text];
    // `import a.b` binds only `a`, which stands for itself.
    return from ? { module: from, name, local: alias ?? name } : { module: name, local: alias };
  });
}

function bareValue(node: SyntaxNode): SyntaxNode | undefined {
  // Formatters differ on whether an assertion's condition or its message gets the brackets.
  if (node.type === 'parenthesized_expression' && node.parent?.kind === 'assert') return node.part('value');
  const isCast = node.kind === 'call' && /^(t(yping)?\.)?cast$/.test(node.part('callee')?.text ?? '');
  return isCast ? node.part('arguments')?.named[1] : undefined;
}

const testing: Testing = {
  assertions: /^pytest\.(raises|warns)$/,
  disarms(node) {
    if (node.type === 'with_statement') return /\bsuppress\(/.test(node.select('with_clause')?.text ?? '');
    // unittest calls such a method, and never awaits it.
    const isAsyncTest = node.kind === 'function' && node.select('async') && node.part('name')?.text.startsWith('test');
    return Boolean(isAsyncTest && ancestor(node, 'class')) && !awaitsIn(node.source);
  },
  isSuffixFree: true,
  isLastDefinitionUsed: true,
  random: /(^|\.)(random|secrets)\.\w|\burandom$/,
  clock: /\b(time\.time(_ns)?|getpid)$/,
};

const awaitsIn = perSource(({ text }: Source) => /Async|asyncio|anyio|trio|await/.test(text));

/** The grammar takes any indentation, an empty block, and the statements of Python 2. */
function moreErrors(source: Source): SyntaxNode[] {
  const indentOf = ({ start }: SyntaxNode): string =>
    source.text.slice(source.text.lastIndexOf('\n', start - 1) + 1, start).replace('\uFEFF', '');
  return source.nodes.flatMap((node) => {
    if (node.type === 'print_statement' || node.type === 'exec_statement') return node;
    if (node.kind !== 'block' && node !== source.root) return [];
    const statements = node.named.filter((child, at, all) => child.line !== all[at - 1]?.endLine);
    const [first] = statements;
    if (!first) return node === source.root ? [] : node;
    const indent = node === source.root ? '' : indentOf(first);
    return statements.filter((statement) => indentOf(statement) !== indent);
  });
}

const python: Language = {
  name: 'python',
  extensions: ['py', 'pyi', 'pyw'],
  interpreters: /^(python|pypy)[\d.]*$/,
  syntax: { wasm, nodes },
  plainToken,
  bareValue,
  imports,
  idioms,
  probing,
  calling,
  surface,
  testing,
  directive: /^#.*\bcoding[:=]|^# *cython:/,
  moreErrors,
  syntaxCheck: () => ({
    command: `python3 -I -c 'import sys; compile(sys.stdin.buffer.read(), "file", "exec")' <"$FILE"`,
    error: /File "file", line (\d+)[\s\S]*^(?:Syntax|Indentation|Tab)Error/m,
  }),
};

export const languages: Language[] = [
  python,
  {
    ...python,
    name: 'cython',
    extensions: ['pyx'],
    interpreters: undefined,
    calling: undefined,
    syntaxCheck: undefined,
  },
];
