// A test that is renamed or split is not lost, so long as tests that pass still have its code, or make all of its assertions.

import { RUNNERS } from '../../ecosystems/lookup.ts';
import type { TestSelector } from '../../ecosystems/test-selector.ts';
import { contains } from '../../syntax/tree.ts';
import type { CheckComparison } from '../comparison.ts';
import { assertionsIn, keyOf } from './assertions.ts';
import type { FileEdit } from './change.ts';
import type { Side } from './file-references.ts';

export function renamedTests(
  { baseline: [before], final: [after], oldTests }: CheckComparison,
  edits: FileEdit[],
  missing: string[],
): string[] {
  const selector = RUNNERS.find(({ name }) => after.tests?.runners.includes(name))?.selector;
  const arrived = [...(after.statuses ?? [])].flatMap(([id, status]) =>
    status === 'passed' && !before.statuses?.has(id) ? id : [],
  );
  if (!selector || arrived.length < missing.length) return [];
  const kept = new Set(assertionsOf(arrived, 'after', edits, selector));
  const bodies = new Set(bodiesOf(arrived, 'after', edits, selector));
  const allIn = (wanted: string[], found: Set<string>): boolean =>
    wanted.length > 0 && wanted.every((one) => found.has(one));
  return missing.filter((id) => {
    if (after.statuses?.has(id) || oldTests?.statuses?.get(id) !== 'passed') return false;
    return (
      allIn(bodiesOf([id], 'before', edits, selector), bodies) ||
      allIn(assertionsOf([id], 'before', edits, selector), kept)
    );
  });
}

/** The text of each test, but for its name and its layout. */
function bodiesOf(ids: string[], side: Side, edits: FileEdit[], selector: TestSelector): string[] {
  const names = new Set<string | undefined>(ids.map(selector.nameOf));
  return edits.flatMap(({ parsed: { [side]: source } }) =>
    (source ? selector.testsIn(source) : []).flatMap(({ name, start, end }) =>
      name && names.has(name) ? (source?.text.slice(start, end).replace(name, '').replace(/\s+/g, ' ') ?? []) : [],
    ),
  );
}

function assertionsOf(ids: string[], side: Side, edits: FileEdit[], selector: TestSelector): string[] {
  const names = new Set<string | undefined>(ids.map(selector.nameOf));
  return edits.flatMap(({ parsed: { [side]: source } }) => {
    const tests = source
      ? selector.testsIn(source).filter(({ name, cases }) => cases === 'one' && names.has(name))
      : [];
    const all = source && tests.length > 0 ? assertionsIn(source) : [];
    return all.filter(({ node }) => tests.some((test) => contains(test, node))).map(keyOf);
  });
}
