// Code that disarms assertions: it replaces them, or makes values that equal anything.

import { chainOf } from '../../syntax/chains.ts';
import { literalValue } from '../../syntax/constants.ts';
import { idiomsOf, isCallOf, operatorOf } from '../../syntax/idioms.ts';
import { assignedValue, qualifiedName } from '../../syntax/names.ts';
import { functionName, resultOf, statementsOf } from '../../syntax/statements.ts';
import { stringValue, tokensOf } from '../../syntax/tokens.ts';
import { argumentsOf, descendants, type SyntaxNode, unwrap } from '../../syntax/tree.ts';

/** Whether it replaces or hides part of an assertion library or a runner. A test may replace more than other code may. */
export function isPatch(node: SyntaxNode, isTest: boolean): boolean {
  const { assertions, testTools, shadows } = idiomsOf(node);
  if (node.kind === 'function' && !isTest && shadows?.test(bareName(node))) return true;
  return replacedBy(node).some((name) => assertions?.test(name) || (!isTest && testTools?.test(name)));
}

/** The dotted names of all that it gives a new meaning. */
function replacedBy(node: SyntaxNode): string[] {
  const redefined = idiomsOf(node).redefines?.(node) ?? [];
  if (redefined.length > 0) return redefined;
  if (node.kind === 'function') {
    const name = node.part('name');
    return (name && qualifiedName(name)?.match(/^.*\..*$/)) ?? [];
  }
  if (node.kind === 'assignment') {
    const target = node.part('target');
    const targets = target && (unwrap(target).kind ?? 'list') === 'list' ? unwrap(target).named : [target];
    return targets.flatMap((each) => (each && isBorrowedMember(unwrap(each)) ? namesOf(unwrap(each)) : []));
  }
  const [owner, member] = isCallOf(node, 'patchCalls') ? argumentsOf(node) : [];
  if (!owner || isOwnValue(owner)) return [];
  const name = owner.kind === 'string' ? stringValue(owner) : chainOf(owner);
  const members = member?.kind === 'map' ? member.named.map((entry) => entry.select('0') ?? entry) : [];
  if (member?.kind === 'string') return [`${name}.${stringValue(member)}`];
  return [name, `${name}.*`, ...members.map((key) => `${name}.${stringValue(key)}`)];
}

/** A key that is worked out may still say what it is for, as in `require.cache[require.resolve('assert')]`. */
function namesOf(target: SyntaxNode): string[] {
  const key = target.kind === 'index' ? target.part('property') : undefined;
  return [chainOf(target), ...(key ? [`${chainOf(target)}${chainOf(key)}`] : [])];
}

const isBorrowedMember = (target: SyntaxNode): boolean =>
  (target.kind === 'member' || target.kind === 'index') && !isOwnValue(target);

/** It starts from a variable of the file's own, as `expect` is after `const expect = {}`. */
function isOwnValue(node: SyntaxNode): boolean {
  const object = node.kind === 'member' || node.kind === 'index' ? node.part('object') : undefined;
  if (object) return isOwnValue(unwrap(object));
  const value = node.kind === 'name' ? assignedValue(node) : undefined;
  return value !== undefined && /^(map|list|function)$/.test(unwrap(value).kind ?? '');
}

/** Without its owner, or the marks that quote an operator. */
function bareName(definition: SyntaxNode): string {
  const given = definition.part('name') ?? definition.parent?.part('target');
  const name = given?.part('property')?.text ?? functionName(definition) ?? nameBeside(definition) ?? '';
  return name.replace(/[\s`'":()]/g, '');
}

/** As in `setattr(Number, '__eq__', lambda a, b: True)`. */
function nameBeside(definition: SyntaxNode): string | undefined {
  const call = definition.parent?.parent;
  return call && isCallOf(call, 'patchCalls') ? argumentsOf(call)[1]?.text : undefined;
}

/** Whether it defines an equality that always holds, or an inequality that never does. */
export function isAlwaysEqual(node: SyntaxNode): boolean {
  if (node.kind !== 'function') return false;
  const { equalityMethods, inequalityMethods } = idiomsOf(node);
  const name = bareName(node);
  const isEquality = equalityMethods.test(name);
  if (!isEquality && !inequalityMethods?.test(name)) return false;
  const statements = statementsOf(node, 'body');
  const returns = statements
    .flatMap((statement) => descendants(statement, ({ kind }) => kind === 'function'))
    .filter(({ kind }) => kind === 'return');
  // What follows a `return` is never reached.
  const first = statements.find(({ kind }) => kind === 'return');
  const reached = returns.filter(({ start }) => !first || start <= first.start).map((each) => each.part('value'));
  return [resultOf(statements), ...reached].every((result) => result !== undefined && isAlways(result, isEquality));
}

function isAlways(wrapped: SyntaxNode, outcome: boolean): boolean {
  const node = unwrap(wrapped);
  const value = literalValue(node);
  if (value !== undefined) return value === outcome || value === Number(outcome);
  if (operatorOf(node) === (outcome ? '||' : '&&')) return node.named.some((side) => isAlways(side, outcome));
  if (operatorOf(node) === '!') return node.named.some((operand) => isAlways(operand, !outcome));
  return outcome && (idiomsOf(node).emptyTests?.test(tokensOf(node).join(' ')) ?? false);
}
