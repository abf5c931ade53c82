// Probes for Go. One that has fired allocates nothing, and the race detector accepts it.

import { before, IN_LIST, type Probing, type Slot } from '../../syntax/probing.ts';
import { ancestor, descendants, type SyntaxNode } from '../../syntax/tree.ts';

/** As in `if err != nil { return 0, fmt.Errorf("reading: %w", err) }`. */
function handsOnError(statement: SyntaxNode): boolean {
  const condition = ancestor(statement, 'if', 'function')?.part('condition')?.text ?? '';
  const error = /^(\w*[eE]rr\w*|e) != nil$/.exec(condition)?.[1];
  if (!error || statement.kind !== 'return' || statement.parent?.named.length !== 1) return false;
  const handed = statement.part('value')?.named.at(-1);
  // With named results, a bare `return` has the error already.
  if (!handed) return true;
  // Any call but the one that wraps the error can go wrong, as on a result that is nil.
  const isWork = (node: SyntaxNode): boolean =>
    node.kind === 'call' && node !== handed && node.text !== `${error}.Error()`;
  return handed.text.split(/\W+/).includes(error) && !descendants(statement).some(isWork);
}

function slotOf(node: SyntaxNode): Slot | undefined {
  if (node.parent?.type !== 'statement_list') return undefined;
  const [label, labelled] = node.type === 'labeled_statement' ? node.named : [];
  if (!label || !labelled) return IN_LIST;
  // A `goto` would jump over a probe before the label, but `break` and `continue` need the label right on its loop.
  const namesLabel = ({ type, named }: SyntaxNode): boolean =>
    /^(break|continue)_statement$/.test(type) && named[0]?.text === label.text;
  return descendants(labelled).some(namesLabel) ? IN_LIST : { ...IN_LIST, start: labelled.start };
}

export const probing: Probing = {
  slotOf,
  isDeclaration: ({ type }) => /^((type|const)_declaration|empty_statement)$/.test(type),
  probe: ({ group, index, path }) =>
    `if assayAtomic.SwapUint32(&${group}[${index}], 1) == 0 { _ = assayOs.WriteFile("${path}", []byte{}, 0600) }`,
  support: ({ root, text }, probes) => [
    { at: root.select('package_clause')?.end ?? 0, text: '; import (assayAtomic "sync/atomic"; assayOs "os")' },
    { at: text.length, text: `\nvar ${probes[0]?.group} [${probes.length}]uint32\n` },
  ],
  emptying(definition, first) {
    const result = definition.select('result');
    const list = result?.type === 'parameter_list' ? result.named : [result ?? []].flat();
    const values = list.some((one) => one.type === 'parameter_declaration' && one.select('name'))
      ? []
      : list.map((one) => `*new(${(one.type === 'parameter_declaration' ? one.select('type') : one)?.text})`);
    return before(first, `if true { return ${values.join(', ')} }`);
  },
  systemTests: /\bruntime\.GO(OS|ARCH)\b/,
  buildConditionOf: (node) => (node === node.source.root ? /^\/\/go:build (.*)/m.exec(node.text)?.[1] : undefined),
  handsOnError,
};
