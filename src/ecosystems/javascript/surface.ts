// What a module exports, by `export` or through `exports`.

import {
  type Accepted,
  type Declared,
  EVERYTHING,
  type Parameter,
  type Surface,
  typeText,
} from '../../syntax/surface.ts';
import { stringValue } from '../../syntax/tokens.ts';
import { type Source, type SyntaxNode, unwrap } from '../../syntax/tree.ts';
import { escapeRegExp } from '../../util/text.ts';

const ENTRY = /(^|\/)(index|main|mod)(\.d)?\.[cm]?[jt]sx?$/;

/** Plain JavaScript has no mark for an optional parameter, so it is one if the body sees to its being absent. */
function isTestedIn(body: string, name: string): boolean {
  const word = `(?<![\\w.$])${escapeRegExp(name)}`;
  return new RegExp(
    `(if \\(|!|typeof |\\.\\.\\.)${word}\\b|${word} *(\\?|\\|\\||&&|[!=]==? *(undefined|null|true))`,
  ).test(body);
}

/** As `[name]` in the comment above the function. */
function isOptionalInDocs(definition: SyntaxNode, name: string): boolean {
  const above = definition.source.text.slice(Math.max(0, definition.start - 3000), definition.start);
  const docs = /\*\/[^;{}]*$/.test(above) ? above.slice(above.lastIndexOf('/**')) : '';
  return new RegExp(String.raw`@param\b.*(\[${escapeRegExp(name)}[\]=]|=\} ${escapeRegExp(name)}\b)`).test(docs);
}

/** `unbound` are the function's type parameters that extend nothing. */
function acceptedBy(type: SyntaxNode, unbound: string[]): Accepted[] {
  if (type.type === 'union_type') return type.named.flatMap((member) => acceptedBy(member, unbound));
  const text = typeText(type).replaceAll('"', "'");
  if (['any', 'unknown', ...unbound].includes(text)) return [{ text, is: 'anything' }];
  // An optional parameter takes it anyway.
  if (text === 'undefined') return [];
  const literal = type.type === 'literal_type' ? type.named[0] : undefined;
  const isPrimitive = literal !== undefined || /^(string|number|boolean|bigint|symbol)$/.test(text);
  return [{ text, is: isPrimitive ? 'primitive' : 'named', within: literal?.kind }];
}

function parametersOf(definition: SyntaxNode): Parameter[] {
  const list = definition.part('parameters');
  const all = list?.kind === 'name' ? [list] : (list?.named ?? []);
  const typeParameters = definition.select('type_parameters')?.named ?? [];
  const unbound = typeParameters.flatMap((one) => (one.select('constraint') ? [] : (one.select('name')?.text ?? [])));
  return all.flatMap((node): Parameter | [] => {
    const pattern = node.select('pattern|left') ?? node;
    if (pattern.type === 'this' || node.kind === 'attribute') return [];
    const name = pattern.text.replace(/^\.\.\./, '').slice(0, 40);
    const isMarked = node.type === 'optional_parameter' || node.select('value|right') !== undefined;
    const isOptional =
      isMarked ||
      (node === pattern &&
        (isTestedIn(definition.part('body')?.text ?? '', name) || isOptionalInDocs(definition, name)));
    const type = node.select('type/0');
    return {
      name,
      accepts: type && acceptedBy(type, unbound),
      isOptional,
      takesRest: pattern.type === 'rest_pattern' ? 'positions' : undefined,
    };
  });
}

/** A name with what it stands for, and the members of a class. */
function withMembers(name: string, node: SyntaxNode, value: SyntaxNode | undefined, isExported: boolean): Declared[] {
  const own = { name, node, isExported, parameters: value?.kind === 'function' ? parametersOf(value) : undefined };
  const members = /class/.test(value?.type ?? '') ? (value?.part('body')?.named ?? []) : [];
  const methods = members.flatMap((member): Declared | [] => {
    const key = member.kind === 'function' ? member.part('name')?.text : undefined;
    if (!key) return [];
    const isHidden = /^[#_]/.test(key) || member.select('accessibility_modifier')?.text === 'private';
    const parameters = member.select('get|set') ? undefined : parametersOf(member);
    return { name: key, owner: name, node: member, isExported: isExported && !isHidden, parameters };
  });
  return [own, ...methods];
}

/** Each name that a statement defines, with its value. */
function definitionsOf(statement: SyntaxNode): [name: string, node: SyntaxNode, value?: SyntaxNode][] {
  if (/^(lexical|variable)_declaration$/.test(statement.type))
    return statement.named.flatMap((item) => {
      const [target, value] = [item.part('target'), item.part('value')];
      return target?.kind === 'name' ? [[target.text, item, value && unwrap(value)]] : [];
    });
  const name = statement.select('name')?.text;
  return name && statement.type !== 'function_signature' ? [[name, statement, statement]] : [];
}

/** What a statement exports: each outer name, with a value or else the module's own name for it. */
function exportsOf(statement: SyntaxNode): [name: string, node: SyntaxNode, value?: SyntaxNode][] {
  if (statement.type === 'export_statement') {
    const [declaration, clause] = [statement.select('declaration|value'), statement.select('export_clause')];
    if (statement.select('default')) return [['default', statement, declaration]];
    if (clause) return clause.named.map((item) => [item.select('alias|name')?.text ?? '', item, item.select('name')]);
    if (declaration) return definitionsOf(declaration);
    return statement.select('source') ? [[statement.select('namespace_export/0')?.text ?? EVERYTHING, statement]] : [];
  }
  const assignment = unwrap(statement);
  const [target, given] = assignment.kind === 'assignment' ? [assignment.part('target'), assignment.part('value')] : [];
  const value = given && unwrap(given);
  const name = /^(?:module\.)?exports\.([\w$]+)$/.exec(target?.text ?? '')?.[1];
  if (name) return [[name, statement, value]];
  if (target?.text !== 'module.exports' || !value) return [];
  if (value.kind !== 'map') return [[value.kind === 'call' ? EVERYTHING : 'default', statement, value]];
  return value.named.map((entry) => {
    if (entry.type === 'spread_element') return [EVERYTHING, entry];
    const key = entry.select('key|name') ?? entry;
    return [stringValue(key), entry, entry.kind === 'pair' ? entry.part('value') : entry];
  });
}

function declared({ root }: Source): Declared[] {
  const locals = new Map(root.named.flatMap(definitionsOf).map((local) => [local[0], local]));
  const exported = root.named.flatMap(exportsOf).flatMap(([name, node, value]) => {
    const local = value?.kind === 'name' ? locals.get(value.text) : undefined;
    return withMembers(name, local?.[1] ?? node, local ? local[2] : value, !name.startsWith('_'));
  });
  const nodes = new Set(exported.map(({ node }) => node));
  const hidden = [...locals.values()].filter(([, node]) => !nodes.has(node));
  return [...exported, ...hidden.flatMap(([name, node, value]) => withMembers(name, node, value, false))];
}

export const surface: Surface = {
  declared,
  namespaceOf: (path) => (ENTRY.test(path) ? path.replace(/\.[\w.]+$/, '') : ''),
  internal: /(^|\/)(_|internals?\/)/,
  entry: {
    path: ENTRY,
    top: /^((src|lib|source)\/)?(index|main|mod)\./,
    offersAll: (module) =>
      new RegExp(
        String.raw`(export \*( as \w+)? from |(\.\.\.|exports(\.\w+)? = |\w: )require\()['"][^'"]*/${escapeRegExp(module)}(\.\w+)?['"](?!\)\.)`,
      ),
    isOnlyWayIn: { manifest: 'package.json' },
  },
};
