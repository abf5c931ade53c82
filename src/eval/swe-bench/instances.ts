// SWE-bench's instances, from a file, and how each one's tests are run and read.

import * as v from 'valibot';
import { readBounded } from '../../config/files/document.ts';
import { decodeText } from '../../config/files/text.ts';
import { isMapping } from '../../config/files/validate.ts';
import { attempt, SetupError } from '../../util/errors.ts';
import { listSome, shellQuote } from '../../util/text.ts';
import { MB } from '../../util/units.ts';
import { forEachTask } from '../suite.ts';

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
export type Instance = v.InferOutput<typeof Instance>;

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
    throw new SetupError(`${[...faults].join('; ')}. Mend it in ${file}, or choose others with --instance.`);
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
