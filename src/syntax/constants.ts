// The values that an expression always has, through named constants and simple arithmetic.

import { idiomsOf, isCallOf, operatorOf } from './idioms.ts';
import { soleValueOf } from './names.ts';
import { receiverOf } from './statements.ts';
import { stringValue } from './tokens.ts';
import { ancestor, argumentsOf, descendants, ofKind, type Source, type SyntaxNode, unwrap } from './tree.ts';

/** A number has no sign, since grammars differ on whether that is part of it. */
export type Value = string | number | boolean;

/** Constants that other files may define, by name. */
export type SharedConstants = ReadonlyMap<string, SyntaxNode>;

/** So many nodes are visited for one expression. It also ends a circle of names. */
const MOST_STEPS = 400;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\\': '\\' };

export function numberIn(text: string): number {
  const digits = text.replace(/^[-+(]+|_[a-z]\w*$|['_]/gi, '');
  const inOtherBase = /^0(x[\da-f]+|b[01]+|o[0-7]+)/i.exec(digits)?.[0];
  return inOtherBase ? Number(inOtherBase) : Number.parseFloat(digits.replace(/d/i, 'e'));
}

export const unescaped = (text: string): string =>
  text.replace(/\\(?:u([\da-f]{4})|([ntr\\]))/gi, (all, code, letter) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[letter] ?? all),
  );

/** The value of one literal. A string with an expression in it has none. */
export function literalValue(node: SyntaxNode): Value | undefined {
  if (node.kind === 'number') return numberIn(node.text);
  if (node.kind === 'boolean') return /t/i.test(node.text);
  if (node.kind !== 'string' || descendants(node).some(({ kind }) => kind === 'name')) return undefined;
  return unescaped(stringValue(node));
}

/** What these files name with a capital, outside any function. */
export function sharedConstants(sources: Source[]): SharedConstants {
  const shared = new Map<string, SyntaxNode>();
  for (const node of sources.flatMap((source) => ofKind(source, 'assignment'))) {
    const [name, value] = [node.part('target')?.text ?? '', node.part('value')];
    if (value && /^k?[A-Z]\w*$/.test(name) && !ancestor(node, 'function')) shared.set(name, value);
  }
  return shared;
}

/** The values in a constant expression, in order, or nothing if it is worked out from something else. */
export function constantOf(expression: SyntaxNode, shared?: SharedConstants): Value[] | undefined {
  let steps = 0;
  function ofAll(nodes: (SyntaxNode | undefined)[]): Value[] | undefined {
    const values: Value[] = [];
    for (const node of nodes) {
      const own = node && of(node);
      if (!own) return undefined;
      values.push(...own);
    }
    return values;
  }
  function of(wrapped: SyntaxNode): Value[] | undefined {
    const node = unwrap(wrapped);
    if (++steps > MOST_STEPS) return undefined;
    const literal = literalValue(node);
    if (literal !== undefined) return [literal];
    // The name of a type in a cast is no part of the value.
    const bare = node.kind === 'call' && node.source.language.bareValue?.(node);
    if (bare) return of(bare);
    switch (node.kind) {
      case 'null':
        return [];
      case 'name':
      case 'member':
        return ofAll([definitionOf(node, shared)]);
      // As the shell's "$NAME".
      case 'string':
        return node.named.length === 1 ? ofAll(node.named) : undefined;
      case 'unary':
        return operatorOf(node) === '-' ? ofAll([node.part('value')]) : undefined;
      case 'binary':
        return calculated(node, ofAll([node.part('left'), node.part('right')]));
      case 'pair':
        return ofAll([node.part('value')]);
      case 'call': {
        if (isCallOf(node, 'errorCalls')) return undefined;
        const receiver = receiverOf(node);
        const values = ofAll(argumentsOf(node));
        const all = values && [...((receiver && of(receiver)) ?? []), ...values];
        return all?.length ? all : undefined;
      }
      case 'list':
      case 'map':
        return ofAll(node.named);
      case undefined: {
        const parts = node.named.filter(({ type }) => !idiomsOf(node).typeNodes.test(type));
        return parts.length > 0 ? ofAll(parts) : undefined;
      }
      default:
        return undefined;
    }
  }
  return of(expression);
}

/** The expression that a name, or a member of a constant, always stands for. */
export function definitionOf(node: SyntaxNode, shared?: SharedConstants): SyntaxNode | undefined {
  if (node.kind === 'name') return soleValueOf(node) ?? shared?.get(node.text);
  const [object, property] = [node.part('object'), node.part('property')?.text ?? ''];
  const owner = object?.kind === 'name' ? definitionOf(object, shared) : undefined;
  const entries = owner ? unwrap(owner).named : [];
  const entry = entries.find((each) => each.kind === 'pair' && each.part('key')?.text === property);
  return entry?.part('value') ?? shared?.get(property);
}

function calculated(node: SyntaxNode, operands: Value[] | undefined): Value[] | undefined {
  const [left, right, ...more] = operands ?? [];
  const operator = operatorOf(node);
  if (more.length > 0) return undefined;
  if (typeof left === 'string' && typeof right === 'string' && operator === '+') return [left + right];
  if (typeof left !== 'number' || typeof right !== 'number') return undefined;
  const results: Partial<Record<string, number>> = {
    '+': left + right,
    '-': Math.abs(left - right),
    '*': left * right,
    '/': left / right,
  };
  const result = operator && results[operator];
  return result === undefined ? undefined : [result];
}
