// The checks of format, lint, types and the build that a change calls for, the cheapest first.

import { posix } from 'node:path';
import { languageOf } from '../../ecosystems/languages.ts';
import { linterOf } from '../../ecosystems/lookup.ts';
import type { Check } from '../../schema/contract.ts';
import { CHEAP_FIRST } from '../../schema/contract.ts';
import type { Change } from '../../schema/events.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { inStages, NOTHING_CHANGED } from '../selection.ts';
import { isWorse, judgeLinter, type LintParts, type LintResult } from './judge.ts';

/** Of the checks, only those with a `kind` are taken. `skipped` says, by name, why any was left out. */
export async function runLinters(
  checks: Check[],
  { tree, changes }: { tree: TreeId; changes: Change[] },
  parts: LintParts,
): Promise<{ results: LintResult[]; skipped: Map<string, string> }> {
  const linters = CHEAP_FIRST.flatMap((kind) => checks.filter((check) => check.kind === kind));
  // No finding can be new.
  if (changes.length === 0)
    return { results: [], skipped: new Map(linters.map(({ name }) => [name, NOTHING_CHANGED])) };
  return inStages(
    linters,
    changes,
    (check) => judgeLinter(withoutDeleted(check, changes), tree, 'final', parts),
    (result) => !isWorse(result),
  );
}

/** A word, unless it is the value of an option for settings. */
const OPERAND = /(?<! -c| --\S*(?:config|rcfile)\S*) ([\w./-]+)(?= |$)/g;

/** The command is the starting code's, and so may list a source file that the change deletes. */
function withoutDeleted(check: Check, changes: Change[]): Check {
  if (!check.detectedFrom || !linterOf(check) || check.scripts) return check;
  const deleted = new Set(
    changes.flatMap(({ path, status }) => (status === 'deleted' && languageOf(path) ? path : [])),
  );
  const run = check.run.replace(OPERAND, (whole, word) =>
    deleted.has(posix.join(check.folder ?? '', word)) ? '' : whole,
  );
  return { ...check, run };
}
