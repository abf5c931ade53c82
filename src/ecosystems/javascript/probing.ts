// Probes for JavaScript and TypeScript. The same text passes the type checker, in a module or a script, under any runner.

import {
  BEFORE_COMMA,
  before,
  IN_BRACES,
  IN_LIST,
  isBareBody,
  isComputedSide,
  type Probing,
} from '../../syntax/probing.ts';
import type { SyntaxNode } from '../../syntax/tree.ts';

const DECLARATIONS =
  /^((generator_)?function|(abstract_)?class|interface|type_alias|enum|ambient)_declaration$|^(import_(statement|alias)|function_signature|empty_statement|hash_bang_line|(internal_)?module)$/;

function isDeclaration(node: SyntaxNode): boolean {
  if (node.type === 'export_statement') return !node.select('lexical_declaration|variable_declaration|value');
  // A directive, such as 'use strict', has to stay first.
  if (node.type === 'expression_statement') return /^(string|internal_module)$/.test(node.named[0]?.type ?? '');
  return DECLARATIONS.test(node.type);
}

/** A function of one expression that has a name. One that is only passed on is part of its statement. */
const isNamedArrowsBody = ({ field, kind, parent }: SyntaxNode): boolean =>
  field === 'body' &&
  kind !== 'block' &&
  parent?.type === 'arrow_function' &&
  (parent.parent?.kind === 'assignment' || parent.parent?.type === 'export_statement');

const WRONG_VALUES = [
  "if (typeof v === 'boolean') return !v;",
  'if (Number.isFinite(v)) return Math.abs(v) * 2 + 1;',
  "if (typeof v === 'string') return '?'.repeat(v.length + 1);",
  'if (Array.isArray(v)) return [null, ...v].fill(null);',
  "if (v.constructor === Object) return { '?': null };",
  'throw new TypeError();',
];

export const probing: Probing = {
  slotOf(node) {
    const { parent, field } = node;
    if (isNamedArrowsBody(node) || isComputedSide(node)) return BEFORE_COMMA;
    if (isBareBody(node)) return IN_BRACES;
    const isInCase = field === 'body' && /^switch_(case|default)$/.test(parent?.type ?? '');
    return isInCase || parent?.kind === 'block' || parent === node.source.root ? IN_LIST : undefined;
  },
  isDeclaration,
  // With no file system, as in a browser, it throws. The tests then fail, and nobody takes the line for one that was not run.
  probe: ({ name, path }) =>
    `globalThis.Object(globalThis.Function).${name} || globalThis.Function("process.getBuiltinModule('fs').writeFileSync('${path}', ''); Function.${name} = 1")()`,
  emptying(definition, first) {
    // The type checker takes the value for anything, and the rest for code that may still run.
    const [always, nothing] = ['globalThis.Object(1)', 'globalThis.Object().none'];
    const result = definition.part('name')?.text === 'constructor' || definition.select('set') ? '' : nothing;
    return isNamedArrowsBody(first)
      ? [{ at: first.start, text: `${always} ? ${nothing} : ` }]
      : before(first, `if (${always}) return ${result}`);
  },
  garble: `globalThis.Function('v', "${WRONG_VALUES.join(' ')}")`,
  systemTests:
    /\b(process\.(platform|arch|versions)|os\.(platform|type)\(|typeof (window|document|navigator|self|process|Buffer|Deno|Bun)\b|require\.main|import\.meta\.main)/,
  unreachable:
    /^(return |throw )?(new )?(assert(Never|Unreachable|Exhaustive)|unreachable\w*|exhaustive\w*|assert\.fail)\(|^const \w+: never\b/i,
};
