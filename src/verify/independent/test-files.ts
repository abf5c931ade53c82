// Which of a tester's changes are kept, and how they are divided for running.

import { languageOf } from '../../ecosystems/languages.ts';
import { readProject } from '../../project/project.ts';
import type { Contract } from '../../schema/contract.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { stemOf } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';
import { isAnyTestFile, mayHoldTests } from '../partial/suite.ts';

export type Files = Map<string, Buffer>;

/** Only new files of the tests. Source, old tests and a runner's settings are the change's to alter, and not the tester's. */
export async function addedTests(
  trees: Trees,
  tree: TreeId,
  { checks }: Contract,
): Promise<{ files: Files; otherPaths: string[] }> {
  const [changes, { roleOf }] = await Promise.all([trees.changes(tree), readProject(trees, trees.base, checks)]);
  const paths = changes
    .flatMap(({ path, status }) => (status === 'added' && roleOf(path, true) === 'test' ? path : []))
    .slice(0, LIMITS.testerFiles);
  const contents = await trees.read(tree, paths, LIMITS.testerFileBytes);
  const files = new Map(paths.flatMap((path, at) => (contents[at] ? [[path, contents[at]] as const] : [])));
  return { files, otherPaths: changes.flatMap(({ path }) => (files.has(path) ? [] : path)) };
}

/** One test file, with what it needs. */
export interface TestUnit {
  path: string;
  files: Files;
}

/** Each is run without the others, as one that does not compile would take them all with it. */
export function unitsOf(files: Files): TestUnit[] {
  const paths = [...files.keys()];
  const named = paths.filter(isAnyTestFile);
  const known = named.length > 0 ? named : paths.filter(mayHoldTests);
  // Of an unknown runner's files, nothing tells the tests from their data.
  if (known.length === 0)
    return [paths.find((path) => languageOf(path)) ?? paths.slice(0, 1)].flat().map((path) => ({ path, files }));
  return known.map((path) => {
    const isNeeded = (other: string): boolean =>
      other === path || !known.includes(other) || Boolean(files.get(path)?.includes(stemOf(other)));
    return { path, files: new Map([...files].filter(([other]) => isNeeded(other))) };
  });
}
