// An emptied function returns nothing, which even a test of its result's type notices. So a new function that the change's
// tests call is also made to return a wrong value of the right type.

import { statementsOfFunction } from '../../syntax/logic.ts';
import { withInsertions } from '../../syntax/probing.ts';
import { functionName } from '../../syntax/statements.ts';
import { ofKind, type SyntaxNode, unwrap } from '../../syntax/tree.ts';
import type { FileEdit } from '../change/change.ts';
import { wordsIn } from '../partial/touched-tests.ts';

/** Its file, so changed. Nothing, for another kind of function, or in a language that has no way to do it. */
export function withWrongResult(definition: SyntaxNode, edits: FileEdit[]): Buffer | undefined {
  const { source } = definition;
  const garble = source.language.probing?.garble;
  if (!garble || !isNew(definition, edits) || !isNamedByNewTest(definition, edits)) return undefined;
  const results = resultsOf(definition);
  // A function that only gives a status, such as 0, is called for its effects.
  if (results.every(isConstant)) return undefined;
  return withInsertions(
    source,
    results.flatMap(({ start, end }) => [
      { at: start, text: `${garble}((` },
      { at: end, text: '))' },
    ]),
  );
}

const shortName = (definition: SyntaxNode): string => functionName(definition)?.split('.').at(-1) ?? '';

const isNew = (definition: SyntaxNode, edits: FileEdit[]): boolean =>
  !edits.some(
    ({ parsed: { before } }) =>
      before && ofKind(before, 'function').some((old) => shortName(old) === shortName(definition)),
  );

const isNamedByNewTest = (definition: SyntaxNode, edits: FileEdit[]): boolean =>
  edits
    .filter(({ role }) => role === 'test')
    .some(({ hunks }) => wordsIn(hunks.flatMap(({ added }) => added).join('\n')).has(shortName(definition)));

/** What it returns, or its body if that is one expression. */
const resultsOf = (definition: SyntaxNode): SyntaxNode[] =>
  statementsOfFunction(definition).flatMap(({ node }) => {
    if (node === definition.part('body')) return node;
    return (node.kind === 'return' && node.part('value')) || [];
  });

const isConstant = (node: SyntaxNode): boolean => /^(number|boolean|null)$/.test(unwrap(node).kind ?? '');
