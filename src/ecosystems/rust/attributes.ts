// In Rust's grammar, an item's attributes stand before it as its siblings.

import type { SyntaxNode } from '../../syntax/tree.ts';

export function attributesOf(item: SyntaxNode): SyntaxNode[] {
  const earlier = item.parent?.named.filter(({ start, kind }) => start < item.start && kind !== 'comment') ?? [];
  return earlier.slice(earlier.findLastIndex(({ type }) => type !== 'attribute_item') + 1);
}
