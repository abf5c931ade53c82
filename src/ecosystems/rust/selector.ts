// Choosing among the tests of `cargo test`. An id is "target > module::name".

import type { DeclaredTest } from '../../syntax/declared-tests.ts';
import { tokensOf } from '../../syntax/tokens.ts';
import { ancestor, ofKind, type Source, type SyntaxNode } from '../../syntax/tree.ts';
import { lacking } from '../../util/counts.ts';
import { type ChangedFile, lastPartOf, type TestSelector } from '../test-selector.ts';
import { attributesOf } from './attributes.ts';

const TEST_ATTRIBUTE = /^#\[(\w+::)*(test|rstest|test_case)\b/;

/** A macro that stands among the items may declare any number of tests. */
const isItemMacro = (node: SyntaxNode): boolean =>
  node.type === 'macro_invocation' && !ancestor(node, 'function', 'class', 'assignment', 'call');

const testsIn = (source: Source): DeclaredTest[] =>
  ofKind(source, 'function', 'call').flatMap((node): DeclaredTest[] => {
    if (isItemMacro(node)) return [{ start: node.start, end: node.end, cases: 'generated' }];
    const attributes = node.type === 'function_item' ? attributesOf(node) : [];
    if (!attributes.some(({ text }) => TEST_ATTRIBUTE.test(text))) return [];
    return [{ name: node.part('name')?.text, start: attributes[0]?.start ?? node.start, end: node.end, cases: 'one' }];
  });

function depthOf(node: SyntaxNode): number {
  return node.parent ? depthOf(node.parent) + 1 : 0;
}

/** All in a file that decides which tests are built from other code: modules, macros, doctests, and conditions on those. */
function switchesIn(source: Source | undefined): string[] {
  return (source?.nodes ?? []).flatMap((node) => {
    if (node.kind === 'comment') return node.text.match(/(```|~~~).*/g) ?? [];
    const isSwitch = /^(mod_item|macro_definition|inner_attribute_item)$/.test(node.type) || isItemMacro(node);
    if (!isSwitch) return [];
    const head = node.type === 'mod_item' ? [node.select('name') ?? node] : [node];
    return `${depthOf(node)} ${[...attributesOf(node), ...head].flatMap(tokensOf).join(' ')}`;
  });
}

const conditionsIn = (source: Source | undefined): string[] =>
  (source ? ofKind(source, 'attribute') : [])
    .map((node) => tokensOf(node).join(''))
    .filter((text) => /^#!?\[cfg/.test(text) && text !== '#[cfg(test)]');

function mayHideTests({ path, before, after, parsed }: ChangedFile): boolean {
  if (before === undefined) return /(^|\/)build\.rs$/.test(path);
  if (after === undefined) return true;
  const fences = (text: string): string[] => text.match(/(```|~~~).*/g) ?? [];
  // Prose can be part of a crate's documentation, and a build script or a custom harness can make tests from any data.
  if (!path.endsWith('.rs')) return !/\.md$/.test(path) || lacking(fences(before), fences(after), String).length > 0;
  if (!parsed.before || !parsed.after || /(^|\/)build\.rs$/.test(path) || /\bproc_macro|\bquote!/.test(before))
    return true;
  return (
    lacking(switchesIn(parsed.before), switchesIn(parsed.after), String).length > 0 ||
    lacking(conditionsIn(parsed.after), conditionsIn(parsed.before), String).length > 0
  );
}

export const cargoSelector: TestSelector = {
  testFile: /\.rs$/,
  testsIn,
  nameOf: (id) => lastPartOf(id).split('::').at(-1) ?? id,
  fit(id, path) {
    const target = id.split(' > ')[0] ?? '';
    const isIntegration = /(^|\/)tests\//.test(path) && !/(^|\/)src\//.test(path);
    if (!target.endsWith('.rs')) return isIntegration ? -1 : 0;
    if (`/${path}`.endsWith(`/${target}`)) return 1;
    return isIntegration ? 0 : -1;
  },
  hidden: mayHideTests,
  sharesNames: true,
  indexFile: 'mod',
  sharedSetup: /#\[(\w+::)?ctor\b|\bset_(var|current_dir)\(/,
};
