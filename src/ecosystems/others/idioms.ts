// What operators mean in the languages whose ecosystem has no module of its own, and how those run a script.

import { C_OPERATORS, type Idioms, STRICT_EQUALITY, WORD_OPERATORS } from '../../syntax/idioms.ts';

export const scriptIdioms: Partial<Idioms> = {
  operators: [C_OPERATORS, STRICT_EQUALITY, WORD_OPERATORS, { '==': 'eq', '!=': 'ne' }],
  runsOnLoad: true,
  isLibrary: ({ root }) => root.children.some(({ kind }) => kind === 'function' || kind === 'class'),
};

/** For a language that does not write inequality as C does. */
export const unequalAs = (spelling: string): Partial<Idioms> => ({
  operators: [{ ...C_OPERATORS, '!=': spelling }, WORD_OPERATORS],
});

export const cSharpIdioms: Partial<Idioms> = {
  otherDefinitions: (node) => (node.type === 'property_declaration' ? node.select('name') : undefined),
};
