// Which of a tester's tests are run with probes. A line counts as run only by a test that passes.

import type { TestSelector } from '../../ecosystems/test-selector.ts';
import type { TreeId } from '../../schema/evidence.ts';
import type { IndependentTest } from '../../schema/independent-tests.ts';
import type { DeclaredTest } from '../../syntax/declared-tests.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet } from '../change/change.ts';
import { parseText } from '../change/parsed.ts';
import type { Round } from '../coverage/rounds.ts';
import { selectorOf } from '../partial/suite.ts';
import { selectionOf } from '../partial/wanted.ts';
import type { MeasuredUnit } from './at-end.ts';
import { ownTests } from './at-start.ts';

/** The tests that prove the change, and then all that pass. */
export async function roundsOf(trees: Trees, unit: MeasuredUnit, change: ChangeSet): Promise<Round[]> {
  const { check, runs, final, tests, path } = unit;
  const selector = selectorOf(final, change.commands);
  const comparison: Round['comparison'] = { check, baseline: runs, final: [final] };
  const passing = tests.filter(({ passed }) => passed);
  const proving = passing.filter(({ kind }) => kind !== 'guard');
  if (passing.length === 0) return [];
  if (!selector) {
    // A runner that takes no selection runs the project's own tests too.
    const proves = (final.statuses?.size ?? 1) === proving.length;
    return [{ comparison, only: check.only, tree: final.tree, tests: proves ? 'proof' : 'near', proves }];
  }

  const roundOf = async (some: IndependentTest[], proves: boolean): Promise<Round> => {
    const wanted = some.map(({ id }) => ({ path, name: selector.nameOf(id) }));
    const only = selectionOf({ selector }, wanted);
    const tree = only.names ? final.tree : await treeWithOnly(trees, unit, selector, some);
    return { comparison, only, tree, tests: proves ? 'proof' : 'near', proves };
  };
  return Promise.all([
    ...(proving.length > 0 ? [roundOf(proving, true)] : []),
    ...(passing.length > proving.length ? [roundOf(passing, false)] : []),
  ]);
}

/** For a runner that can be kept only to whole files: the file's other tests are cut out of it. */
async function treeWithOnly(
  trees: Trees,
  unit: MeasuredUnit,
  selector: TestSelector,
  kept: IndependentTest[],
): Promise<TreeId> {
  const { path, files, final } = unit;
  const others = [...ownTests(unit, final).keys()].filter((id) => !kept.some((test) => test.id === id));
  const source = others.length > 0 && (await parseText(path, files.get(path)?.toString('latin1')));
  if (!source) return final.tree;

  const declared = selector.testsIn(source);
  const declaredName = (id: string): string | undefined =>
    declared.find(({ name }) => name === selector.nameOf(id))?.name;
  // A test whose name the selector cannot read may be any that has none, unless its first line tells which it is.
  const names = new Set(others.map(declaredName));
  const mentions = (line: string, id: string): boolean => line.includes(selector.nameOf(id));
  const isCut = ({ name, start, end }: DeclaredTest): boolean => {
    const [line = ''] = source.text.slice(start, end).split('\n', 1);
    const isKept = kept.some(({ id }) => mentions(line, id)) && !others.some((id) => mentions(line, id));
    return names.has(name) && (name !== undefined || !isKept);
  };
  let [text, end] = ['', 0];
  for (const test of declared.filter(isCut).sort((one, other) => one.start - other.start)) {
    if (test.start < end) continue;
    text += source.text.slice(end, test.start) + (selector.inPlaceOfTest ?? '');
    end = test.end;
  }
  return trees.withFiles(final.tree, new Map([[path, source.encode(text + source.text.slice(end))]]));
}
