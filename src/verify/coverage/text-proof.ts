// A test that searches the source for a string fails before a change and passes after it, and shows nothing of behaviour.

import { ancestor } from '../../syntax/tree.ts';
import { nameOf } from '../../util/paths.ts';
import type { ChangeSet } from '../change/change.ts';
import { changedCode } from '../change/read-change.ts';
import { rawText } from '../change/texts.ts';
import type { Coverage } from './coverage.ts';

const READS = /\b(read\w*|open|e?grep|rg|cat|include_str)\b/i;
const TAKES_SOURCE = /\bgetsource\w*\(|\b\w+\.__file__\)|\b[\w.]+\.toString\(\)\W*(includes|match|toContain|toMatch)\b/;

/** The tests that gave proof read a changed source file, and ran none of its changed logic. */
export function isProofByText(
  { edits, commands }: ChangeSet,
  { marks, firstRounds, rounds, unknown }: Coverage,
): boolean {
  if (unknown || !rounds.some(({ proves }) => proves)) return false;
  // What a file does as it is loaded is run by any test that has an import of it.
  const inFunctions = [...marks.keys()].filter(({ node }) => ancestor(node, 'function'));
  const telling = inFunctions.length > 0 ? inFunctions : [...marks.keys()];
  if (telling.length === 0 || telling.some((statement) => rounds[firstRounds.get(statement) ?? -1]?.proves))
    return false;

  const added = edits.filter(({ role }) => role === 'test').flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.added));
  const text = [commands, ...added].join('\n');
  const namesSource = changedCode(edits).some(({ path }) => text.includes(rawText(nameOf(path))));
  return TAKES_SOURCE.test(text) || (namesSource && READS.test(text));
}
