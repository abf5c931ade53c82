// The names of a Go package. Those with a capital are public.

import { type Declared, type Parameter, type Surface, typeText } from '../../syntax/surface.ts';
import { descendants, type Source, type SyntaxNode } from '../../syntax/tree.ts';
import { parentOf } from '../../util/paths.ts';

const isPublic = (name: string): boolean => /^\p{Lu}/u.test(name);

const namesOf = ({ children }: SyntaxNode): SyntaxNode[] => children.filter(({ field }) => field === 'name');

/** Names mean nothing to a caller, so each parameter is known by its place. */
function parametersOf(definition: SyntaxNode): Parameter[] {
  const typesIn = (list: SyntaxNode | undefined): [string, SyntaxNode][] =>
    (list?.named ?? []).flatMap((node) => {
      const type = typeText(node.select('type')).replaceAll('interface{}', 'any');
      return Array.from({ length: namesOf(node).length || 1 }, (): [string, SyntaxNode] => [type, node]);
    });
  const given = definition.select('result');
  const result =
    given?.type === 'parameter_list'
      ? typesIn(given)
          .map(([type]) => type)
          .join()
      : typeText(given);
  // Those who implement an interface depend even on the lack of a result.
  const none = definition.kind === 'function' ? '' : 'none';
  return [
    { name: 'the result', type: result.replaceAll('interface{}', 'any') || none },
    ...typesIn(definition.part('parameters')).map(
      ([type, node], at): Parameter => ({
        name: `parameter ${at + 1}`,
        type,
        takesRest: node.type.startsWith('variadic') ? 'positions' : undefined,
      }),
    ),
  ];
}

function promisesOf(node: SyntaxNode): string[] {
  if (node.type === 'const_spec') return ['`const`'];
  const receiver = node.select('receiver/0/type');
  return receiver && receiver.type !== 'pointer_type' ? ['a method of values, as well as of pointers'] : [];
}

/** No other package can implement an interface that has a private method. */
function methodsToImplement(node: SyntaxNode): string[] | undefined {
  const methods = node.select('interface_type')?.named.flatMap(namesOf);
  return methods?.every(({ text }) => isPublic(text)) ? methods.map(({ text }) => text) : undefined;
}

function declared({ root }: Source): Declared[] {
  const isLibrary = root.select('package_clause/0')?.text !== 'main';
  const items = descendants(root, ({ kind }) => kind === 'function' || kind === 'class' || kind === 'assignment');
  return items.flatMap((node): Declared[] => {
    if (!/^((function|method)_declaration|(type|const|var)_spec|type_alias)$/.test(node.type)) return [];
    const owner = /\w+/.exec(node.select('receiver/0/type')?.text ?? '')?.[0];
    const parameters = node.kind === 'function' ? parametersOf(node) : undefined;
    return namesOf(node).flatMap(({ text: name }) => {
      const isExported = isLibrary && isPublic(name) && isPublic(owner ?? name);
      const fields = (node.select('struct_type/field_declaration_list')?.named ?? []).flatMap(namesOf);
      return [
        { name, owner, node, isExported, parameters, promises: promisesOf(node), demands: methodsToImplement(node) },
        ...fields.map((field) => ({
          name: field.text,
          owner: name,
          node: field,
          isExported: isExported && isPublic(field.text),
        })),
      ];
    });
  });
}

export const surface: Surface = { declared, namespaceOf: parentOf, internal: /(^|\/)internal\// };
