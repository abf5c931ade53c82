// Probes for Python. They go round `open` and `os`, which tests often replace.

import { BEFORE_COMMA, before, IN_LIST, isComputedSide, type Probing } from '../../syntax/probing.ts';
import { ancestor, type SyntaxNode } from '../../syntax/tree.ts';

const DECLARATIONS = /_definition$|^((future_)?import(_from)?|pass|global|nonlocal|type_alias)_statement$/;
const COMPOUND = /^(if|for|while|try|with|match)_statement$/;

/** A docstring has to stay first. It is a comment, and so its statement has nothing in it. */
function isDeclaration(node: SyntaxNode): boolean {
  const inner = node.type === 'expression_statement' ? node.named[0] : undefined;
  const isAnnotation = inner?.type === 'assignment' && !inner.part('value');
  return (
    DECLARATIONS.test(node.type) ||
    isAnnotation ||
    inner?.type === 'ellipsis' ||
    (node.type === 'expression_statement' && !inner)
  );
}

const WRONG_VALUES = [
  'bool: lambda: not v',
  'int: lambda: abs(v) * 2 + 1',
  'float: lambda: abs(v) * 2 + 1',
  'str: lambda: "?" * (len(v) + 1)',
  'list: lambda: [None] * (len(v) + 1)',
  'dict: lambda: {"?": None}',
];

export const probing: Probing = {
  slotOf(node) {
    const { type, parent, source, start } = node;
    // Older versions allow no quote of the same kind within an f-string.
    if (isComputedSide(node) && !ancestor(node, 'string')) return { ...BEFORE_COMMA, close: ')[1]' };
    const isInList = parent?.kind === 'block' || parent === source.root;
    if (!isInList || type === 'case_clause' || type === 'line_continuation') return undefined;
    if (!COMPOUND.test(type)) return IN_LIST;
    const indent = source.text.slice(source.text.lastIndexOf('\n', start - 1) + 1, start).replace('\uFEFF', '');
    return { gap: `\n${indent}` };
  },
  isDeclaration,
  probe: ({ name, path }) =>
    `'${name}' in __import__('sys').__dict__ or __import__('sys').__dict__.update(${name}=__import__('_io').FileIO('${path}', 'w').close())`,
  emptying: (_, first) => before(first, 'return'),
  garble: `(lambda v: {${WRONG_VALUES.join(', ')}}[type(v)]())`,
  systemTests:
    /\b(sys\.(platform|version_info|implementation)|os\.name|platform\.(system|machine|python_\w+)|TYPE_CHECKING|PY\d\w*|ImportError|ModuleNotFoundError)\b|^__name__ == .__main__/,
  unreachable: /^(assert (False|0)\b|raise (AssertionError|NotImplementedError)\b|(\w+\.)?assert_never\()/,
};
