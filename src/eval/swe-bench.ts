// SWE-bench's instances as the tasks of a suite, made from a clone of their repository.

import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as v from 'valibot';
import { readBounded } from '../config/files/document.ts';
import { decodeText } from '../config/files/text.ts';
import { isMapping } from '../config/files/validate.ts';
import type { Places } from '../config/places.ts';
import { inTemporaryFolder, openStore, snapshotOf } from '../run/adapters.ts';
import { DEFAULT_TIMEOUT } from '../schema/contract.ts';
import type { TreeId } from '../schema/evidence.ts';
import { attempt, SetupError } from '../util/errors.ts';
import { packageFile } from '../util/package.ts';
import { count, listSome, shellQuote } from '../util/text.ts';
import { MB } from '../util/units.ts';
import { compareRevisions } from '../workspace/checkout/revisions.ts';
import { removeFolder } from '../workspace/files/transfer.ts';
import { trimmedOutput } from '../workspace/git/git.ts';
import { treeWithPatch } from '../workspace/git/packs.ts';
import { EMPTY_TREE, type FileVersion, type Store } from '../workspace/git/store.ts';
import { putObject, treeReader, withEntries } from '../workspace/git/trees.ts';
import { type NewTask, writeTask } from './new-task.ts';
import { forEachTask } from './suite.ts';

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
    ? trimmedOutput(
        await store.git(['cat-file', '--batch-check=%(objecttype)'], { cwd: places.repository, input }),
      ).split('\n')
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
        const { base } = await compareRevisions(store, checkout, folder, { base: commit, head: commit });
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
    throw new SetupError(`\`${field}\` does not apply to ${commit}. Fix it, or choose others with --instance.`);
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

const MAX_BYTES = 500 * MB;

const matching = (form: RegExp, message: string): v.GenericSchema<string> =>
  v.pipe(v.string(message), v.regex(form, message));
const nonEmptyText = matching(/\S/, 'must be text, and not empty');
const NAMES = 'must be a list of test names, or such a list as a JSON string';
const names = v.pipe(
  v.unknown(),
  v.transform((given) => (typeof given === 'string' ? attempt(() => JSON.parse(given)) : given)),
  v.array(v.string(NAMES), NAMES),
);

const Instance = v.object(
  {
    // It becomes a folder's name.
    instance_id: matching(/^\w[\w.-]{0,199}$/, 'must be letters, digits, dots, dashes and underscores'),
    base_commit: matching(/^[\da-f]{7,64}$/i, "must be a commit's hash"),
    problem_statement: nonEmptyText,
    patch: nonEmptyText,
    test_patch: nonEmptyText,
    FAIL_TO_PASS: v.pipe(names, v.minLength(1, 'must name a test')),
    PASS_TO_PASS: names,
    repo: v.nullish(v.string('must be text')),
    eval_script: v.nullish(v.string('must be text')),
    log_parser: v.nullish(v.string('must be text')),
    eval_type: v.nullish(v.string('must be text')),
  },
  'is missing',
);
type Instance = v.InferOutput<typeof Instance>;

/** All of the file's, or those with these ids. */
export async function readInstances(file: string, ids: string[]): Promise<Instance[]> {
  const rows = rowsOf(await decodeText(readBounded(file, MAX_BYTES), file), file).map((row, index) => ({
    name: isMapping(row) && typeof row.instance_id === 'string' ? row.instance_id : `number ${index + 1}`,
    row,
  }));
  const all = rows.map(({ name }) => name);
  if (all.length === 0) throw new SetupError(`${file} has no instances. Save the dataset's rows as JSON Lines.`);
  const unknown = ids.filter((id) => !all.includes(id));
  if (unknown.length > 0)
    throw new SetupError(`${file} has no instance ${listSome(unknown)}. It has ${listSome(all)}.`);
  const seen = new Set<string>();
  const chosen = rows.filter(({ name }) => ids.length === 0 || ids.includes(name));
  return forEachTask(chosen, async ({ name, row }) => {
    if (seen.has(name)) throw new SetupError(`${file} has it twice. Keep one.`);
    seen.add(name);
    const { success, output, issues } = v.safeParse(Instance, isMapping(row) ? row : {}, { abortPipeEarly: true });
    if (success) return output;
    const faults = new Set(issues.map(({ path, message }) => `\`${path?.[0].key}\` ${message}`));
    throw new SetupError(`${[...faults].join('; ')}. Fix it in ${file}, or choose others with --instance.`);
  });
}

function rowsOf(text: string, file: string): unknown[] {
  const whole: unknown = attempt(() => JSON.parse(text));
  if (whole !== undefined) return [whole].flat();
  return text.split('\n').flatMap((line, index) => {
    const row: unknown = attempt(() => JSON.parse(line));
    if (row !== undefined || !line.trim()) return row === undefined ? [] : [row];
    throw new SetupError(
      `${file} is not JSON, and its line ${index + 1} is not either. Save the dataset's rows as JSON Lines.`,
    );
  });
}

/** The ways that grade.py reads a log, and the parsers of SWE-bench's that each stands for. */
const STYLES = {
  pytest: ['pytest', 'astroid', 'flask', 'marshmallow', 'pvlib', 'pyvista', 'sqlfluff', 'xarray'],
  paths: ['pytest_options', 'pydicom', 'pylint', 'requests'],
  whole: ['pytest_v2', 'astropy', 'scikit', 'sphinx'],
  matplotlib: ['matplotlib'],
  seaborn: ['seaborn'],
  django: ['django'],
  sympy: ['sympy'],
};

/** Older copies of the dataset name no parser, but each is called after its project. */
function styleOf({ log_parser: parser, eval_type: grading, repo }: Instance): string {
  const name = parser ? parser.replace('parse_log_', '') : (/\/([^-]+)/.exec(repo ?? '')?.[1] ?? '');
  const style = Object.entries(STYLES).find(([, parsers]) => parsers.includes(name))?.[0];
  if ((style || !parser) && (!grading || grading === 'pass_and_fail')) return style ?? 'pytest';
  throw new SetupError(
    `assay grades only SWE-bench's Python projects, and not by ${[parser, grading].filter(Boolean).join(' and ')}. Choose others with --instance.`,
  );
}

const TEST_COMMAND = /^.*\n([\s\S]*?)\n.*>>>>> End Test Output/;

/** `check` is the person's runner, which is given the `files` that test_patch leaves. */
export function runnerOf(
  instance: Instance,
  check: string | undefined,
  files: string[],
): { command: string; style: string } {
  const style = styleOf(instance);
  if (check === undefined) {
    const [, marked = ''] = instance.eval_script?.replaceAll('\r\n', '\n').split('>>>>> Start Test Output') ?? [];
    const command = TEST_COMMAND.exec(marked)?.[1]?.trim();
    if (command) return { command, style };
    throw new SetupError(
      'it has no `eval_script` with a test command. Name the runner, as in --check "python -m pytest".',
    );
  }
  const modules = files.filter((path) => path.endsWith('.py'));
  const labels = modules.map((path) => path.replace(/^tests\/|\.py$/g, '').replaceAll('/', '.'));
  // Without -rA, pytest does not name the tests that passed.
  const words = style === 'django' ? labels : [...(/\bpy\.?test\b/.test(check) ? ['-rA'] : []), ...modules];
  return { command: [check.trim(), ...words.map(shellQuote)].join(' '), style };
}
