// SWE-bench's instances as the tasks of a suite, made from a clone of their repository.

import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Places } from '../../config/places.ts';
import { inTemporaryFolder, openStore, snapshotOf } from '../../run/adapters.ts';
import { DEFAULT_TIMEOUT } from '../../schema/contract.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { SetupError } from '../../util/errors.ts';
import { packageFile } from '../../util/package.ts';
import { count, listSome } from '../../util/text.ts';
import { compare } from '../../workspace/checkout/revisions.ts';
import { removeFolder } from '../../workspace/files/transfer.ts';
import { line } from '../../workspace/git/git.ts';
import { treeWithPatch } from '../../workspace/git/packs.ts';
import { EMPTY_TREE, type FileVersion, type Store } from '../../workspace/git/store.ts';
import { putObject, treeReader, withEntries } from '../../workspace/git/trees.ts';
import { type NewTask, writeTask } from '../new-task.ts';
import { forEachTask } from '../suite.ts';
import { type Instance, readInstances, runnerOf } from './instances.ts';

interface Request {
  suite: string;
  file: string;
  ids: string[];
  check?: string;
}

/** `written` holds folders, and the others ids: of instances whose commit the clone lacks, and that the suite has already. */
type Imported = Record<'written' | 'skipped' | 'kept', string[]>;

/** Nothing is written unless every instance that would be is valid. */
export async function tasksFromSweBench(places: Places, env: NodeJS.ProcessEnv, request: Request): Promise<Imported> {
  const { suite, file, ids, check } = request;
  const instances = await readInstances(resolve(places.cwd, file), ids);
  const store = openStore(places, env);
  const input = instances.map(({ base_commit }) => `${base_commit}^{commit}\n`).join('');
  const found = existsSync(join(places.repository, '.git'))
    ? line(await store.git(['cat-file', '--batch-check=%(objecttype)'], { cwd: places.repository, input })).split('\n')
    : [];
  const named = instances.map((instance, index) => ({
    name: instance.instance_id,
    instance,
    isHere: found[index] === 'commit',
  }));
  const here = named.filter(({ isHere }) => isHere);
  if (here.length === 0) {
    const repos = listSome([...new Set(instances.map(({ repo }) => repo ?? 'their repository'))]);
    throw new SetupError(
      `${places.repository} has no base_commit of the ${count(named.length, 'instance')}. Start assay in a full clone of ${repos}.`,
    );
  }
  const fresh = here.filter(({ name }) => !existsSync(resolve(places.cwd, suite, name)));
  return inTemporaryFolder({ places }, async (scratch) => {
    const checkout = await snapshotOf({ places, env }, scratch);
    const tasks = await forEachTask(fresh, async ({ instance }) => {
      const folder = join(scratch, 'instance');
      const commit = instance.base_commit;
      mkdirSync(folder);
      try {
        const { base } = await compare(store, checkout, folder, { base: commit, head: commit });
        return await taskOf(store, folder, base, instance, check);
      } finally {
        await removeFolder(folder);
      }
    });
    const written: string[] = [];
    for (const task of tasks) written.push(await writeTask({ store, scratch, places }, suite, task));
    const without = (all: typeof named, excluded: typeof named): string[] =>
      all.flatMap((entry) => (excluded.includes(entry) ? [] : entry.name));
    return { written, skipped: without(named, here), kept: without(here, fresh) };
  });
}

async function taskOf(
  store: Store,
  scratch: string,
  base: TreeId,
  instance: Instance,
  check?: string,
): Promise<NewTask> {
  const { instance_id: name, problem_statement: goal, base_commit: commit, FAIL_TO_PASS, PASS_TO_PASS } = instance;
  async function treeAfter(field: 'patch' | 'test_patch'): Promise<TreeId> {
    const tree = await treeWithPatch(store, scratch, base, Buffer.from(instance[field].replace(/(?<!\n)$/, '\n')));
    if (tree) return tree;
    throw new SetupError(`\`${field}\` does not apply to ${commit}. Mend it, or choose others with --instance.`);
  }
  const solved = await treeAfter('patch');
  const tested = await treeAfter('test_patch');
  const changes = await store.changes(base, tested);
  const deleted = changes.flatMap(({ path, status }) => (status === 'deleted' ? path : []));
  const files = changes.flatMap(({ path, status }) => (status === 'deleted' ? [] : path));
  const grading = { ...runnerOf(instance, check, files), deleted, FAIL_TO_PASS, PASS_TO_PASS };
  const stored = async (bytes: Buffer): Promise<FileVersion> => ({
    mode: '100644',
    object: await putObject(store, bytes),
  });
  const tests = await treeReader(store, scratch).compose(EMPTY_TREE, tested, (path) => files.includes(path));
  const heldOut = await withEntries(store, scratch, tests, [
    ['.swe-bench/grade.py', await stored(readFileSync(packageFile('../integrations/swe-bench/grade.py')))],
    ['.swe-bench/instance.json', await stored(Buffer.from(JSON.stringify(grading, null, 2)))],
  ]);
  const run = 'python3 -I .swe-bench/grade.py';
  return {
    name,
    base,
    contract: {
      goal,
      // Only the listed tests count, so no runner's report may fail the check.
      checks: [{ name: 'held-out', run, timeout: DEFAULT_TIMEOUT, reports: false, locked: { heldOut } }],
      // Naming the files would point at the held-out tests.
      mayChangeTests: ['**'],
      // A second attempt would follow word that the held-out tests failed, which SWE-bench gives no agent.
      budget: { attempts: 1 },
    },
    about: { tags: ['swe-bench'], origin: `SWE-bench instance ${name}, at ${commit}` },
    solution: await store.patch(base, solved),
  };
}
