// Probes for Ruby.

import { before, IN_LIST, isComputedSide, type Probing } from '../../syntax/probing.ts';

const LISTS = /^(body_statement|block_body|begin|then|else|do|ensure)$/;
const CLAUSES = /^(rescue|else|ensure|heredoc_body)$/;

export const probing: Probing = {
  slotOf(node) {
    const { type, field, parent, source } = node;
    const isModified = /^(if|unless)_modifier$/.test(parent?.type ?? '');
    const isEndless = /^(singleton_)?method$/.test(parent?.type ?? '') && type !== 'body_statement';
    if ((field === 'body' && (isModified || isEndless)) || isComputedSide(node))
      return { open: '(', gap: '; ', close: ')' };
    return (parent === source.root || LISTS.test(parent?.type ?? '')) && !CLAUSES.test(type) ? IN_LIST : undefined;
  },
  isDeclaration: ({ type }) => /^((singleton_)?(method|class)|module|empty_statement|heredoc_body)$/.test(type),
  probe: ({ name, path }) => `$${name} ||= ::IO.write('${path}', '')`,
  emptying: (definition, first) =>
    definition.type.endsWith('method') ? before(first, 'return nil if self') : undefined,
  systemTests: /\b(RUBY_(PLATFORM|ENGINE|VERSION)|win_platform|host_os|LoadError|__FILE__)\b/,
  unreachable: /^raise NotImplementedError\b/,
};
