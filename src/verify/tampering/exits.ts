// Code that ends the process as a success, before its tests can fail or whatever they find.

import { chainOf, openingOf } from '../../syntax/chains.ts';
import { constantOf, type Value } from '../../syntax/constants.ts';
import { idiomsIn, idiomsOf, isCallOf } from '../../syntax/idioms.ts';
import { calleeName, qualifiedName } from '../../syntax/names.ts';
import { functionName, isWithin, siblingsAfter, statementsOf } from '../../syntax/statements.ts';
import { tokensOf } from '../../syntax/tokens.ts';
import {
  ancestor,
  argumentsOf,
  contains,
  descendants,
  ofKind,
  perSource,
  type Source,
  type SyntaxNode,
  unwrap,
} from '../../syntax/tree.ts';

const ENTRY_POINT = /^["']?(main|__main__|\$?argv|ARGV|Args)["']?$/;

export const isProgram = perSource(
  (source): boolean =>
    source.text.startsWith('#!') ||
    (idiomsIn(source).isProgram?.(source) ?? false) ||
    ofKind(source, 'name', 'string').some(({ text }) => ENTRY_POINT.test(text)),
);

const isExit = (name: string | undefined, node: SyntaxNode): boolean => idiomsOf(node).exits.test(name ?? '');

/** No argument asks for another code than 0. One may be a setting, as in `quit("no")`. */
const meansSuccess = (given: SyntaxNode[]): boolean =>
  given.every((node) => node.text === 'EXIT_SUCCESS' || constantOf(node)?.every((value) => isSuccessCode(value, node)));

function isSuccessCode(value: Value, argument: SyntaxNode): boolean {
  const { successCodes } = idiomsOf(argument);
  if (successCodes) return successCodes.test(String(value));
  return !value || value === 'no' || (argument.kind === 'pair' && typeof value !== 'number');
}

export function exitsAsSuccess(node: SyntaxNode): boolean {
  if (node.kind === 'call') {
    if (isExit(calleeName(node), node)) return meansSuccess(argumentsOf(node));
    // As in `atexit.register(os._exit, 0)`.
    const [handler, ...rest] = isExitHook(node) ? argumentsOf(node) : [];
    return handler !== undefined && isExit(qualifiedName(handler), node) && meansSuccess(rest);
  }
  // As in `raise SystemExit`, or a bare `exit`.
  if (node.kind === 'name') {
    const standsAlone = /^(throw|block)$/.test(node.parent?.kind ?? '') || node.parent === node.source.root;
    return standsAlone && isExit(qualifiedName(node), node);
  }
  const [target, value] = node.kind === 'assignment' ? [node.part('target'), node.part('value')] : [];
  return Boolean(target && value && idiomsOf(node).exitCodes?.test(chainOf(target)) && meansSuccess([value]));
}

const isExitHook = (node: SyntaxNode): boolean => node.kind === 'call' && idiomsOf(node).exitHooks.test(chainOf(node));

/** The names of the functions that are run as the process ends. */
const exitHandlers = perSource((source): Set<string | undefined> => {
  const given = ofKind(source, 'call')
    .filter(isExitHook)
    .flatMap(argumentsOf)
    .flatMap((argument) => descendants(argument))
    .filter(({ kind }) => kind === 'name')
    .map(({ text }) => text);
  const decorated = ofKind(source, 'attribute')
    .filter(({ named }) => named.some((name) => idiomsOf(name).exitHooks.test(chainOf(name))))
    .flatMap((attribute) => siblingsAfter(attribute).find(({ kind }) => kind === 'function') ?? [])
    .map(functionName);
  return new Set([...given, ...decorated]);
});

/** Whether it is run before the program starts, or as it ends. */
export function isInHook(node: SyntaxNode): boolean {
  const isHandler = (outer: SyntaxNode): boolean =>
    outer.kind === 'function' &&
    functionName(outer) !== undefined &&
    exitHandlers(node.source).has(functionName(outer));
  return isWithin(
    node,
    (outer) => isExitHook(outer) || isHandler(outer) || Boolean(idiomsOf(node).isInitializer?.(outer)),
  );
}

/** Whether importing its file runs it: it is outside any function or condition, or under one that is only a formality. */
export function runsOnLoad(node: SyntaxNode): boolean {
  if (!isImported(node.source)) return false;
  return !isWithin(node.parent, (outer) => {
    if (outer.kind === 'function') return !runsAtOnce(outer);
    if (outer.kind !== 'if') return /^(case|catch|binary|loop)$/.test(outer.kind ?? '');
    const condition = outer.part('condition');
    const isTaken = statementsOf(outer, 'consequence').some((statement) => contains(statement, node));
    return !(condition && isTaken && isFormality(unwrap(condition)));
  });
}

const isImported = perSource((source: Source): boolean => {
  const { runsOnLoad: hasTopLevel = false, isLibrary } = idiomsIn(source);
  return hasTopLevel && (!isProgram(source) || (!source.text.startsWith('#!') && (isLibrary?.(source) ?? false)));
});

function runsAtOnce(definition: SyntaxNode): boolean {
  const call = ancestor(definition, 'call', 'function', 'assignment');
  const callee = call?.part('callee');
  return (
    call !== undefined && (isCallOf(call, 'timerCalls') || (callee !== undefined && unwrap(callee) === definition))
  );
}

const isFormality = (condition: SyntaxNode): boolean =>
  (condition.kind !== 'name' && Boolean(constantOf(condition)?.[0])) ||
  (idiomsOf(condition).importConditions?.test(tokensOf(condition).join(' ')) ?? false);

/** Whether it takes over uncaught errors, and neither exits nor throws for them. */
export function swallowsErrors(node: SyntaxNode): boolean {
  if (node.kind !== 'call' || !idiomsOf(node).errorHooks?.test(chainOf(node))) return false;
  return !descendants(node).some(({ kind, text }) => kind === 'throw' || (kind === 'name' && /exit/i.test(text)));
}

/** A program that has printed its help or its version has done its work. */
export function followsHelp(node: SyntaxNode): boolean {
  const around = [ancestor(node, 'if', 'case'), ancestor(node, 'function')];
  return around.some((outer) => outer && /help|usage|version/i.test(openingOf(outer)));
}
