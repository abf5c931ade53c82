// A flaky test says nothing against a change that it does not reach. Probes on every function of the changed files tell.

import { statementsIn } from '../../syntax/logic.ts';
import { isWithin } from '../../syntax/statements.ts';
import { ancestor, type Source, type SyntaxNode } from '../../syntax/tree.ts';
import { groupBy } from '../../util/counts.ts';
import type { Trees } from '../../workspace/workspace.ts';
import { holdsNoLogic } from '../basis.ts';
import type { ChangeSet, FileEdit } from '../change/change.ts';
import { addedLines, removedLines } from '../change/read-change.ts';
import { type CheckComparison, type CheckRunner, flakesOnlyAtStart, flaky } from '../comparison.ts';
import { readSuite } from '../partial/suite.ts';
import { selectionOf, testsWithIds } from '../partial/wanted.ts';
import { probedTree } from './probed-tree.ts';

/** Unlike those of the rounds that measure coverage. */
const ROUND = 1000;

/** The check's flaky tests, if they are unchanged and call no function of a changed file. Otherwise none. */
export async function unrelatedFlakyTests(
  { workspace, checkRunner }: { workspace: Trees; checkRunner: CheckRunner },
  change: ChangeSet,
  comparison: CheckComparison,
): Promise<string[]> {
  const ids = flaky(comparison);
  if (ids.length === 0) return [];
  const logic = change.edits.filter((edit) => !holdsNoLogic(edit));
  const isOldFlake = flakesOnlyAtStart(comparison);
  if (!isOldFlake && !logic.every(changesOnlyFunctions)) return [];
  const code = logic.filter(({ parsed }) => parsed.after?.language.probing);
  const { check, final } = comparison;
  const suite = await readSuite(workspace, change, check, final[0], { isParsed: true, evenIfQuick: true });
  const wanted = suite && testsWithIds(suite, ids);
  if (!suite || !wanted) return [];
  const changedTests = change.edits.filter(({ role }) => role === 'test').map(({ path }) => path);
  // Any other changed file of the tests may be a helper of these.
  const isApart = (path: string): boolean => suite.idsIn(path).length > 0 && wanted.every((test) => test.path !== path);
  if (!changedTests.every(isApart)) return [];

  const entries = code.flatMap((edit) => {
    const byFunction = groupBy(statementsIn(edit.parsed.after as Source), ({ node }) => ancestor(node, 'function'));
    return [...byFunction].flatMap(([definition, [first]]) =>
      definition && first ? { ...first, edit, changedLines: [] } : [],
    );
  });
  if (entries.length === 0) return logic.length === 0 || isOldFlake ? ids : [];
  const { tree, paths } = await probedTree(workspace, change.tree, entries, ROUND);
  const run = await checkRunner(
    { ...check, only: selectionOf(suite, wanted), probed: paths, isAltered: true },
    tree,
    'probed',
  );
  return run.fired?.length === 0 && ids.every((id) => run.statuses?.has(id)) && !run.unbuilt ? ids : [];
}

/** A constant, an import or a type can reach a test with no call. */
function changesOnlyFunctions(edit: FileEdit): boolean {
  const { before, after } = edit.parsed;
  const isWithinFunctions = ({ nodes }: Source, lines: Set<number>): boolean =>
    nodes
      .filter((node) => node.isNamed && node.children.length === 0 && lines.has(node.line))
      .every(
        (node) => isWithin(node, ({ kind }) => kind === 'function' || kind === 'comment') || isFunctionsName(node),
      );
  if (edit.role !== 'subject' || !before || !after?.language.probing) return false;
  return isWithinFunctions(before, removedLines(edit)) && isWithinFunctions(after, addedLines(edit));
}

/** As in `exports.add = () => …`. */
const isFunctionsName = (node: SyntaxNode): boolean => ancestor(node, 'assignment')?.part('value')?.kind === 'function';
