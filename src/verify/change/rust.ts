// Rust keeps tests in its source files, so there they are told by syntax.

import { closeOf, readSource } from './source.ts';

interface Item {
  start: number;
  end: number;
  /** Such as `mod tests`. */
  key: string;
  isNested: boolean;
}

const TEST_ATTRIBUTE = /^#\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)?(test|rstest|test_case)\b)/;
const ITEM = /^\s*(pub(\([^)]*\))?\s+)?(async\s+)?(mod|fn|use|impl|struct|enum|const|static|type|extern|macro_rules)\b/;

function testItems(text: string): Item[] {
  const { bare } = readSource(text, 'rust');
  const items: Item[] = [];
  const marks = /#\[|[{}]/g;
  let depth = 0;
  for (let mark = marks.exec(bare); mark; mark = marks.exec(bare)) {
    if (mark[0] !== '#[') {
      depth += mark[0] === '{' ? 1 : -1;
      continue;
    }
    let [at, isTest] = [mark.index, false];
    while (bare.startsWith('#[', at)) {
      const end = closeOf(bare, at + 1);
      isTest ||= TEST_ATTRIBUTE.test(bare.slice(at, end));
      at = end + (/^\s*/.exec(bare.slice(end, end + 2000))?.[0].length ?? 0);
    }
    marks.lastIndex = at;
    const head = /^[^{;]*/.exec(bare.slice(at, at + 2000))?.[0] ?? '';
    if (!isTest || !ITEM.test(head)) continue;
    const body = at + head.length;
    let end = bare[body] === '{' ? closeOf(bare, body) : body + 1;
    if (bare[end] === ';') end++;
    items.push({ start: mark.index, end, key: head.replace(/\s+/g, ' ').trim(), isNested: depth > 0 });
    marks.lastIndex = end;
  }
  return items;
}

/** The file with its tests, or else with all but its tests, turned to blanks. */
export function rustPart(text: string, part: 'code' | 'tests'): string {
  const edges = [0, ...testItems(text).flatMap(({ start, end }) => [start, end]), text.length];
  const pieces = edges.slice(1).map((end, position) => text.slice(edges[position], end));
  return pieces
    .map((piece, position) => ((position % 2 === 1) === (part === 'tests') ? piece : piece.replace(/[^\n]/g, ' ')))
    .join('');
}
