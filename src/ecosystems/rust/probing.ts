// Probes for Rust. Each brings in `std` for itself, so that it also compiles in a `no_std` crate's tests.

import { before, IN_BRACES, IN_LIST, type Probing } from '../../syntax/probing.ts';
import { isWithin } from '../../syntax/statements.ts';
import type { SyntaxNode } from '../../syntax/tree.ts';
import { attributesOf } from './attributes.ts';

const DECLARATIONS = /_item$|^((use|extern_crate)_declaration|macro_definition|empty_statement|label)$/;

const isConstant = (node: SyntaxNode): boolean =>
  /^(const_(item|block)|static_item|array_type)$/.test(node.type) ||
  (node.type === 'function_item' && node.select('function_modifiers/const') !== undefined);

/** A match arm holds its own attributes. */
const buildConditionOf = (node: SyntaxNode): string | undefined =>
  [...attributesOf(node), ...(node.type === 'match_arm' ? node.named : [])].find(({ text }) =>
    text.startsWith('#[cfg('),
  )?.text;

const hasCondition = (node: SyntaxNode): boolean => buildConditionOf(node) !== undefined;

/** rustfmt puts braces around a closure's value, or takes them off, as its length requires. */
const isValueOfClosure = ({ parent, type }: SyntaxNode): boolean =>
  parent?.parent?.type === 'closure_expression' && parent.named.length === 1 && !/_(statement|declaration)$/.test(type);

export const probing: Probing = {
  slotOf(node) {
    const { parent, field, kind } = node;
    const isArm = parent?.type === 'match_arm' && field === 'value' && kind !== 'block';
    if ((!isArm && parent?.type !== 'block') || isWithin(node, isConstant)) return undefined;
    if (isArm) return IN_BRACES;
    if (isValueOfClosure(node)) return undefined;
    // A probe would fire though the statement is not built.
    return hasCondition(node) ? undefined : { ...IN_LIST, start: attributesOf(node)[0]?.start };
  },
  isDeclaration: (node) => DECLARATIONS.test(node.type) || (node.parent?.type === 'block' && hasCondition(node)),
  probe: ({ path }) =>
    `{ extern crate std as assay; static PROBE: assay::sync::Once = assay::sync::Once::new(); PROBE.call_once(|| { let _file = assay::fs::File::create("${path}"); }); }`,
  emptying(definition, first) {
    const result = definition.select('return_type')?.text ?? '';
    const value = /^[\w:]*Result\b/.test(result) ? 'Ok(Default::default())' : 'Default::default()';
    return before(first, `if true { return ${value}; }`);
  },
  systemTests: /\bcfg!\(/,
  buildConditionOf,
  unreachable: /^(unsafe \{ *)?(\w+::)*unreachable(!|_unchecked)/,
};
