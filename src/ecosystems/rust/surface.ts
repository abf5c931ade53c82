// The items of a Rust module. Those that are plainly `pub` are public, if the crate leads to them.

import { isInlineTest } from '../../syntax/inline-tests.ts';
import { importsOf } from '../../syntax/names.ts';
import {
  type Accepted,
  type Declared,
  EVERYTHING,
  type Parameter,
  type Surface,
  typeText,
} from '../../syntax/surface.ts';
import type { Source, SyntaxNode } from '../../syntax/tree.ts';
import { escapeRegExp } from '../../util/text.ts';
import { attributesOf } from './attributes.ts';

const isPublic = (node: SyntaxNode): boolean => node.select('visibility_modifier')?.text === 'pub';

/** A generic parameter may well accept what a plain one did, and a name may be an alias. So only primitive types are compared. */
function parametersOf(definition: SyntaxNode): Parameter[] {
  const generics = [definition, definition.parent?.parent]
    .flatMap((item) => item?.select('type_parameters')?.named ?? [])
    .map(({ text }) => /^\w+/.exec(text)?.[0]);
  function acceptedBy(type = ''): Accepted {
    const inner = type.replace(/^&\s*('\w+\s+)?(mut\s+)?/, '');
    const isOpen = generics.includes(inner) || /^\(?(impl|dyn)\b/.test(inner);
    return { text: type, is: isOpen ? 'anything' : 'named' };
  }
  const all = definition.part('parameters')?.named.filter(({ kind }) => kind !== 'attribute') ?? [];
  return all.map((node, at) => ({
    name: `parameter ${at + 1}`,
    type: /^[iuf]\d+$|^([iu]size|bool|char)$/.exec(typeText(node.select('type')))?.[0],
    accepts: [acceptedBy(node.select('type')?.text)],
  }));
}

const isNonExhaustive = (node: SyntaxNode): boolean =>
  attributesOf(node).some(({ text }) => /non_exhaustive/.test(text));

/** The fields of a struct's literal, the variants in a `match`, and the methods that a trait has no default for. */
function membersToSpellOut(node: SyntaxNode): string[] | undefined {
  const members = node.select('body')?.named.filter((member) => member.select('name')) ?? [];
  const namesOf = (all: SyntaxNode[]): string[] => all.flatMap((member) => member.select('name')?.text ?? []);
  if (node.type === 'trait_item') {
    const isSealed = /sealed/i.test(node.select('bounds')?.text ?? '');
    return isSealed ? undefined : namesOf(members.filter(({ type }) => type === 'function_signature_item'));
  }
  const isOpen = node.type === 'enum_item' || (node.type === 'struct_item' && members.every(isPublic));
  return isOpen && members.length > 0 && !isNonExhaustive(node) ? namesOf(members) : undefined;
}

function declaredIn(body: SyntaxNode | undefined, isOpen: boolean, owner?: string): Declared[] {
  return (body?.named ?? []).flatMap((node): Declared[] => {
    if (isInlineTest(node)) return [];
    if (node.type === 'impl_item') {
      const type = /\w+/.exec(node.select('type')?.text ?? '')?.[0];
      return node.select('trait') ? [] : declaredIn(node.select('body'), isOpen, type);
    }
    const name = node.select('name')?.text;
    if (!name) return [];
    const isExported = isOpen && (isPublic(node) || /^(enum|trait)_item$/.test(body?.parent?.type ?? ''));
    const parameters = node.type.startsWith('function_') ? parametersOf(node) : undefined;
    const members = parameters || owner ? [] : declaredIn(node.select('body'), isExported, name);
    const isConstant = node.type === 'const_item' || node.select('function_modifiers/const') !== undefined;
    const promises = isConstant ? ['`const`'] : [];
    return [{ name, owner, node, isExported, parameters, promises, demands: membersToSpellOut(node) }, ...members];
  });
}

function declared(source: Source): Declared[] {
  const used = importsOf(source).filter(({ node }) => isPublic(node));
  return [
    ...declaredIn(source.root, true),
    ...used.map(({ local, node }) => ({ name: local ?? EVERYTHING, node, isExported: true })),
  ];
}

export const surface: Surface = {
  declared,
  namespaceOf: (path) => (path.endsWith('lib.rs') ? path : ''),
  internal: /(^|\/)(main\.rs|bin\/)/,
  entry: {
    path: /(^|\/)(lib|mod)\.rs$/,
    top: /^(src\/)?lib\.rs$/,
    offersAll: (module) =>
      new RegExp(String.raw`\bpub (mod ${escapeRegExp(module)};|use [\w:]*\b${escapeRegExp(module)}::\*)`),
    isOnlyWayIn: { manifest: 'Cargo.toml' },
  },
};
