// The names of a Python module. One with no underscore before it is public, unless `__all__` leaves it out.

import { importsOf } from '../../syntax/names.ts';
import { type Declared, EVERYTHING, type Parameter, type Surface } from '../../syntax/surface.ts';
import { stringValue } from '../../syntax/tokens.ts';
import { ancestor, descendants, ofKind, type Source, type SyntaxNode, unwrap } from '../../syntax/tree.ts';
import { escapeRegExp } from '../../util/text.ts';

const isPublic = (name: string): boolean => !name.startsWith('_') || /^__(init|call)__$/.test(name);

function parametersOf(definition: SyntaxNode, isMethod: boolean): Parameter[] {
  const all = definition.part('parameters')?.named.slice(isMethod ? 1 : 0) ?? [];
  const slash = all.findIndex(({ text }) => text === '/');
  const star = all.findIndex(({ text }) => /^\*(?!\*)/.test(text));
  return all.flatMap((node, at): Parameter | [] => {
    const [, stars, name] = /^(\*{0,2})\s*(\w*)/.exec(node.text) ?? [];
    if (!name) return [];
    if (stars) return { name, takesRest: stars === '*' ? 'positions' : 'names' };
    const by = star >= 0 && at > star ? 'name' : 'either';
    return {
      name,
      isOptional: node.select('value') !== undefined,
      by: at < slash || name.startsWith('_') ? undefined : by,
    };
  });
}

/** With those under an `if` or a `try`. */
const itemsIn = (body: SyntaxNode): SyntaxNode[] =>
  descendants(body, ({ kind, type }) => kind === 'function' || kind === 'class' || type === 'expression_statement');

function declaredIn(body: SyntaxNode, isOffered: (name: string) => boolean, owner?: string): Declared[] {
  return itemsIn(body).flatMap((item): Declared[] => {
    const node = unwrap(item);
    const name = (node.kind === 'assignment' ? node.part('target') : node.select('name'))?.text ?? '';
    const own = { name, owner, node, isExported: isOffered(name) };
    // A variable in lower case, such as a logger, is seldom meant for others.
    if (node.kind === 'assignment') return /^\w+$/.test(name) ? [{ ...own, isBorrowed: !/^[A-Z]{2}/.test(name) }] : [];
    const members = node.kind === 'class' ? node.part('body') : undefined;
    if (members)
      return [own, ...(owner ? [] : declaredIn(members, (member) => own.isExported && isPublic(member), name))];
    if (node.type !== 'function_definition') return [];
    const decorators =
      node.parent?.named
        .filter(({ kind }) => kind === 'attribute')
        .map(({ text }) => text)
        .join() ?? '';
    if (/overload\b|\.(setter|deleter|register)\b/.test(decorators)) return [];
    return [{ ...own, parameters: parametersOf(node, owner !== undefined && !decorators.includes('staticmethod')) }];
  });
}

/** No program can import it. */
function isOnlyForTypes({ node }: Declared): boolean {
  const branch = ancestor(node, 'if');
  const isUnderFlag = /^(\w+\.)?TYPE_CHECKING$/.test(branch?.part('condition')?.text ?? '');
  return isUnderFlag && branch?.part('alternative') === undefined;
}

/** A module's `__getattr__` can keep a name alive, which the module then compares or looks up as a string. */
function servedOnRequest(source: Source, own: Declared[]): Declared[] {
  if (!own.some(({ name, owner }) => name === '__getattr__' && !owner)) return [];
  return ofKind(source, 'string')
    .filter(({ parent }) => /^(binary|pair)$/.test(parent?.kind ?? ''))
    .map((node) => ({ name: stringValue(node), node, isExported: true, isBorrowed: true }));
}

function declared(source: Source): Declared[] {
  const lists = itemsIn(source.root).filter(
    ({ type, text }) => type === 'expression_statement' && text.startsWith('__all__'),
  );
  const listed = lists.flatMap((list) => descendants(list).filter(({ kind }) => kind === 'string'));
  const names = listed.map(stringValue);
  const own = declaredIn(source.root, (name) => (names.length > 0 ? names.includes(name) : isPublic(name)));
  const imported = importsOf(source).flatMap(({ local, name, module, node }): Declared | [] => {
    if (node.select('wildcard_import')) return { name: EVERYTHING, node, isExported: true };
    const isOffered =
      local !== undefined && (names.includes(local) || (name === local && node.text.includes(`${name} as ${name}`)));
    return { name: local ?? module, node, isExported: true, isBorrowed: !isOffered };
  });
  return [...own.filter((one) => !isOnlyForTypes(one)), ...imported, ...servedOnRequest(source, own)];
}

export const surface: Surface = {
  declared,
  namespaceOf: (path) => path.replace(/(\/__init__)?\.py[iw]?$/, ''),
  internal: /(^|\/)(_(?!_init__)|internal\/|migrations\/|scripts\/)/,
  entry: {
    path: /(^|\/)__init__\.py$/,
    top: /(^|\/)__init__\.py$/,
    offersAll: (module) => new RegExp(String.raw`\b${escapeRegExp(module)} import \*`),
  },
};
