// What a name stands for, through imports and aliases: after `import a from 'node:assert'`, `a.ok` is `assert.ok`.

import { stringValue } from './tokens.ts';
import { ancestor, descendants, type Import, ofKind, perSource, type Source, type SyntaxNode, unwrap } from './tree.ts';

/** A name is given a meaning at `at`. With neither an import nor a value, it is a parameter. */
interface Binding {
  at: number;
  imported?: string;
  value?: SyntaxNode;
  /** What a pattern takes from the value, such as `.strictEqual`. */
  suffix?: string;
}

/** How far a name is followed from alias to alias. */
const MOST_ALIASES = 20;
/** Of a longer chain, only the end is named. */
const MOST_LINKS = 30;

export const importsOf = perSource((source: Source): Import[] =>
  ofKind(source, 'import', 'call').flatMap(
    (node) => source.language.imports?.(node).map((found) => ({ ...found, node })) ?? [],
  ),
);

/** The dotted name of a name, a member or a call, such as `expect().toBe`, with imports and aliases followed. */
export const qualifiedName = (node: SyntaxNode): string | undefined => dottedName(node, MOST_ALIASES);

/** As `qualifiedName`, with nothing followed. */
export const writtenName = (node: SyntaxNode): string | undefined => dottedName(node, 0);

/** The qualified name of what a call calls. */
export function calleeName(call: SyntaxNode): string | undefined {
  const known = calleeNames(call.source);
  if (!known.has(call)) known.set(call, calleeOf(call, MOST_ALIASES));
  return known.get(call);
}

/** Each rule asks several times of each call. */
const calleeNames = perSource(() => new Map<SyntaxNode, string | undefined>());

export const writtenCallee = (call: SyntaxNode): string | undefined => calleeOf(call, 0);

function calleeOf(call: SyntaxNode, aliases: number, links = MOST_LINKS): string | undefined {
  const [object, callee] = [call.part('object'), call.part('callee')];
  if (object) return `${dottedName(object, aliases, links - 1) ?? '?'}.${callee?.text}`;
  return callee && dottedName(callee, aliases, links - 1);
}

function dottedName(wrapped: SyntaxNode, aliases: number, links = MOST_LINKS): string | undefined {
  if (links <= 0) return undefined;
  const node = unwrap(wrapped);
  if (node.kind === 'name') return aliases > 0 ? resolve(node, aliases) : node.text;
  if (node.kind === 'call') {
    const module = aliases > 0 ? node.source.language.imports?.(node)[0]?.module : undefined;
    return module ?? `${calleeOf(node, aliases, links) ?? '?'}()`;
  }
  if (node.kind !== 'member' && node.kind !== 'index') return undefined;
  const [object, property] = [node.part('object'), node.part('property')];
  if (!object || !property) return property && dottedName(property, aliases);
  const owner = dottedName(object, aliases, links - 1) ?? '?';
  if (node.kind === 'member') return `${owner}.${writtenName(property) ?? property.text}`;
  return unwrap(property).kind === 'string' ? `${owner}.${stringValue(unwrap(property))}` : `${owner}[]`;
}

function resolve(name: SyntaxNode, aliases: number): string {
  const { imported, value, suffix = '' } = bindingOf(name) ?? {};
  if (imported) return imported;
  const meaning = value && isAlias(value) ? dottedName(value, aliases - 1) : undefined;
  return meaning === undefined ? name.text : meaning + suffix;
}

/** Another name for a thing, and not a value that is worked out. */
function isAlias(wrapped: SyntaxNode): boolean {
  const node = unwrap(wrapped);
  if (node.kind === 'call') return (node.source.language.imports?.(node).length ?? 0) > 0;
  const object = node.kind === 'member' || node.kind === 'index' ? node.part('object') : undefined;
  return object ? isAlias(object) : node.kind === 'name';
}

/** The value that a name was last given before this use, in the nearest function that gives it one. */
export function assignedValue(name: SyntaxNode): SyntaxNode | undefined {
  const binding = bindingOf(name);
  return binding?.suffix ? undefined : binding?.value;
}

/** The value of a name that is given only one, in the nearest function that gives it any. */
export function soleValueOf(name: SyntaxNode): SyntaxNode | undefined {
  const binding = bindingOf(name);
  const owner = binding?.value && scopeOf(binding.value);
  const isSole = owner && bindingsIn(name.source).get(name.text)?.get(owner)?.length === 1;
  return isSole && !binding?.suffix && !updatedNames(name.source).has(name.text) ? binding?.value : undefined;
}

/** As by `n += 1` or `n++`. */
const updatedNames = perSource(({ nodes }: Source): Set<string> => {
  const updates = nodes.filter(
    ({ children }) => children.length <= 3 && children.some((mark) => /^([-+*/%|&^]=|\+\+|--)$/.test(mark.text)),
  );
  return new Set(updates.flatMap(({ named }) => named[0]?.text ?? []));
});

function bindingOf(name: SyntaxNode): Binding | undefined {
  const scopes = bindingsIn(name.source).get(name.text);
  if (!scopes) return undefined;
  const own = scopeOf(name);
  for (let scope = own; ; scope = scopeOf(scope)) {
    const bindings = scopes.get(scope) ?? [];
    // A function may run after all that surrounds it.
    const found = lastBefore(bindings, name.start) ?? (scope === own ? undefined : bindings[0]);
    if (found || !scope.parent) return found;
  }
}

function lastBefore(bindings: Binding[], offset: number): Binding | undefined {
  let [low, high] = [0, bindings.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((bindings[middle]?.at ?? 0) <= offset) low = middle + 1;
    else high = middle;
  }
  return bindings[low - 1];
}

/** The function that holds it, or else its file. */
export const scopeOf = (node: SyntaxNode): SyntaxNode => ancestor(node, 'function') ?? node.source.root;

/** By name and then by scope, in the order of the text. */
const bindingsIn = perSource((source: Source) => {
  const found: [name: string, scope: SyntaxNode, binding: Binding][] = [];
  for (const { module, name, local, node } of importsOf(source))
    if (local) found.push([local, scopeOf(node), { at: 0, imported: name ? `${module}.${name}` : module }]);
  for (const node of ofKind(source, 'assignment')) {
    const [target, value] = [node.part('target'), node.part('value')];
    if (!target || !value) continue;
    for (const [each, given] of pairedUp(node, target, value))
      for (const [name, suffix] of namesIn(each))
        found.push([name, scopeOf(node), { at: node.end, value: given, suffix }]);
  }
  for (const node of ofKind(source, 'function')) {
    const parameters = node.part('parameters');
    const isParameter = (name: SyntaxNode): boolean =>
      name.kind === 'name' && !/^(value|right)$/.test(name.field ?? '');
    for (const name of parameters ? descendants(parameters, ({ field }) => field === 'type') : [])
      if (isParameter(name) && name.field !== 'type') found.push([name.text, node, { at: name.start }]);
  }
  const bindings = new Map<string, Map<SyntaxNode, Binding[]>>();
  for (const [name, scope, binding] of found.sort((a, b) => a[2].at - b[2].at)) {
    const scopes = bindings.get(name) ?? new Map<SyntaxNode, Binding[]>();
    const list = scopes.get(scope) ?? [];
    list.push(binding);
    bindings.set(name, scopes.set(scope, list));
  }
  return bindings;
});

/** In `a, b = 1, 2`, each target with its own value. */
function pairedUp(assignment: SyntaxNode, target: SyntaxNode, value: SyntaxNode): [SyntaxNode, SyntaxNode][] {
  const isSeveral = (unwrap(target).kind ?? 'list') === 'list';
  const beside = assignment.named.filter(({ field }) => field !== undefined && field === target.field);
  const [targets, values] = [isSeveral ? unwrap(target).named : beside, unwrap(value).named];
  if (targets.length < 2 || unwrap(value).kind !== 'list') return [[target, value]];
  return targets.flatMap((each, position): [SyntaxNode, SyntaxNode][] =>
    values[position] ? [[each, values[position]]] : [],
  );
}

/** The names that an assignment's target binds, each with what it takes from the value. */
function namesIn(wrapped: SyntaxNode, suffix = ''): [name: string, suffix: string][] {
  const target = unwrap(wrapped);
  if (target.kind === 'name') return [[target.text, suffix]];
  if (target.kind !== 'map') return [];
  return target.named.flatMap((entry) => {
    const [key, value] = entry.kind === 'pair' ? [entry.part('key'), entry.part('value')] : [entry, entry];
    return key && value ? namesIn(value, `${suffix}.${stringValue(key)}`) : [];
  });
}
