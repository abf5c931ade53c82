// One check on one exact tree, in a sandbox of its own.

import { gather, RUNNERS } from '../ecosystems/lookup.ts';
import { resolveIn } from '../project/commands.ts';
import { activationFor } from '../sandbox/activation.ts';
import { RENAME_REFUSED, runUntilFailure, strictCommand } from '../sandbox/commands.ts';
import { type ExecEnding, type ExecResult, FileError, type Sandbox, type SetupFailure } from '../sandbox/sandbox.ts';
import type { ConnectionAttempt } from '../schema/access.ts';
import type { Check, Selection } from '../schema/contract.ts';
import type { CheckRun, TreeId } from '../schema/evidence.ts';
import { oneLine, shellJoin, shellQuote, shorten } from '../util/text.ts';
import type { BuildReuse, Trees } from '../workspace/workspace.ts';
import { collectArtifacts, markStart, type OutputFile, reportsFolder } from './artifacts.ts';
import { type Assessment, assess, assessNumbers } from './assess.ts';
import { aimProbes, firedProbes } from './coverage/probed-tree.ts';
import { keptToTree } from './linting/own-files.ts';
import { buildPackages } from './monorepo/builds.ts';
import { examineFailure } from './monorepo/cut-short.ts';
import { execWithin, type Patience } from './patience.ts';
import { collectReports } from './reports/collect.ts';
import { collectScreenshots } from './screenshots.ts';
import { pathToNeighbours } from './startup/programs.ts';

export type Diagnosis = Pick<CheckRun, 'obstacle' | 'unseen'>;

/** Says what a run lacked. `sandbox` is the one that it has just ended in. */
export type Diagnose = (
  sandbox: Sandbox,
  check: Check,
  run: Pick<ExecResult, 'ending' | 'output'> & Pick<Assessment, 'rows' | 'tally' | 'idle'>,
  signal: AbortSignal,
) => Promise<Diagnosis>;

export interface CheckOptions {
  build: string[];
  signal: AbortSignal;
  /** What `expect` compares with, or why there is nothing. */
  reference?: Buffer | string;
  artifacts?: string[];
  /** Also note the versions of the tools that it uses. */
  versions?: boolean;
  /** For a repeat. A first run has the environment's, or else 1: the same on every tree, so that only code differs. */
  hashSeed?: number;
  /** Is called once the sandbox is ready, as the first command goes to it. */
  onReady?(): void;
  diagnose?: Diagnose;
  reuse?: BuildReuse;
  patience?: Patience;
  /** For a run on inputs that nobody chose, which is isolated: what is done in its sandbox before and after it. */
  experiment?: Record<'before' | 'after', (sandbox: Sandbox) => Promise<void>>;
}

export interface CheckOutput extends Assessment, Diagnosis, Pick<CheckRun, 'cutShort' | 'failedPackages' | 'fired'> {
  output: Buffer;
  seconds: number;
  artifacts?: OutputFile[];
  tools?: Record<string, string>;
  contacts?: ConnectionAttempt[];
}

/** The variables that fix the order of hashed collections. */
export const HASH_SEEDS = gather(({ tools }) => tools?.hashOrder?.seedVariable);

/** What a second run does otherwise, when the first failed for the way that assay ran it. */
interface Allowances {
  /** A plain copy, and no overlay. */
  plain?: boolean;
  /** Temporary files are on the repository's file system, so that they can be renamed into it. */
  isTmpInside?: boolean;
  isUnhooked?: boolean;
}

const TMP_INSIDE = '.assay-tmp';

export async function runCheck(trees: Trees, tree: TreeId, check: Check, options: CheckOptions): Promise<CheckOutput> {
  const started = performance.now();
  const laid = await withHeldOut(trees, tree, check);
  const examine = (allowances: Allowances): Promise<Omit<CheckOutput, 'seconds'>> =>
    onTree(trees, laid, check, { ...options, plain: allowances.plain }, async (sandbox, printed) => {
      const observed = await observe(sandbox, await keptToTree(trees, laid, check), allowances, options);
      const found = await compared(check, observed, options.reference);
      const isFailedSuite = !found.passed && !check.kind && !check.expect;
      const failed = { trees, tree: laid, check, ...found, reports: observed.reports };
      return {
        ...found,
        ...(await options.diagnose?.(sandbox, check, { ...found, ending: observed.ending }, options.signal)),
        ...(isFailedSuite && (await examineFailure(sandbox, failed))),
        output: Buffer.concat([printed, found.output]),
      };
    }).then((found) => ('failure' in found ? notRun(found) : found));

  const first = await examine({});
  const allowances = allowancesAfter(first);
  const found = allowances ? await examine(allowances) : first;
  return { ...found, seconds: Math.round(performance.now() - started) / 1000 };
}

export const withHeldOut = async (trees: Trees, tree: TreeId, { locked }: Check): Promise<TreeId> =>
  locked?.heldOut ? trees.overlay(tree, locked.heldOut) : tree;

/** All that is learnt inside a check's sandbox, with nothing yet held to a reference. */
export interface Observed extends Pick<Execution, 'product' | 'stdout'> {
  found: Omit<CheckOutput, 'seconds'>;
  ending: ExecEnding;
  /** How many reports its runners wrote. */
  reports: number;
}

export async function observe(
  sandbox: Sandbox,
  check: Check,
  allowances: Allowances,
  options: CheckOptions,
): Promise<Observed> {
  const { signal, artifacts = [], versions, build } = options;
  const { result, product, stdout } = await execute(sandbox, check, allowances, options);
  await options.experiment?.after(sandbox);
  const reports =
    check.expect || check.kind || check.reports === false ? [] : await collectReports(sandbox, result, signal);
  const assessment = assess({ ...check, timeout: result.timeout }, result, reports, sandbox.root);
  const found = {
    ...assessment,
    output: result.output,
    contacts: some(sandbox.contacts()),
    fired: check.probed && (await firedProbes(sandbox)),
    artifacts: [
      ...(await collectArtifacts(sandbox, artifacts, signal)),
      ...(assessment.passed && !check.expect ? [] : await collectScreenshots(sandbox, check.name)),
    ],
    tools: versions ? await toolVersions(sandbox, `${check.run} ${build} ${assessment.runners}`, signal) : undefined,
  };
  return { found, product, stdout, ending: result.ending, reports: reports.length };
}

/** For a check whose command never ran to its end. */
export const withNoProduct = (found: Observed['found']): Observed => ({
  found,
  product: '',
  stdout: '',
  ending: { how: 'lost' },
  reports: 0,
});

/** A check with `expect` passes only if its numbers do. */
export async function compared(
  { expect }: Check,
  { found, product }: Observed,
  reference: CheckOptions['reference'],
): Promise<Observed['found']> {
  if (!expect || !found.passed) return found;
  const { output, contacts, fired, tools } = found;
  const numbers = await assessNumbers(expect, product, reference);
  const artifacts = found.artifacts?.filter(({ screenshotOf }) => !numbers.passed || screenshotOf === undefined);
  return { ...numbers, output, contacts, fired, artifacts, tools };
}

/** What a reference command gives, or why it gives nothing. */
export function referenceIn({ found: { passed, outcome, output }, product, stdout }: Observed): Buffer | string {
  if (passed) return typeof product === 'string' ? stdout : product;
  return `the reference command failed on the starting code (${outcome}): ${shorten(oneLine(output.toString().slice(-300)), 300)}`;
}

export const referenceCheck = (check: Check, run: string): Check => ({
  ...check,
  run,
  failIf: undefined,
  probed: undefined,
});

function allowancesAfter({ output, passed }: Pick<CheckOutput, 'output' | 'passed'>): Allowances | undefined {
  const printed = output.toString();
  const refusals = passed ? [] : printed.split('\n').filter((line) => RENAME_REFUSED.test(line));
  const isUnhooked = RUNNERS.some(({ hookRefused }) => hookRefused?.test(printed));
  if (!isUnhooked && refusals.length === 0) return undefined;
  return { plain: refusals.length > 0, isTmpInside: refusals.some((line) => /[\s'"]\/tmp\//.test(line)), isUnhooked };
}

/** What `expect` compares with: the file as it was locked, or what its command gives on the starting code. */
export async function referenceFor(
  trees: Trees,
  check: Check,
  options: CheckOptions,
): Promise<Buffer | string | undefined> {
  if (check.locked?.reference) return trees.object(check.locked.reference);
  const run = check.expect?.command;
  if (run === undefined) return undefined;
  const found = await onTree(
    trees,
    check.oracle ?? trees.base,
    { ...check, without: undefined },
    options,
    async (sandbox) => referenceIn(await observe(sandbox, referenceCheck(check, run), { isUnhooked: true }, options)),
  );
  return typeof found === 'object' && 'failure' in found ? `on the starting code, ${found.failure}` : found;
}

async function onTree<T>(
  trees: Trees,
  tree: TreeId,
  check: Check,
  { build, signal, plain, onReady, diagnose, reuse, experiment }: CheckOptions & { plain?: boolean },
  use: (sandbox: Sandbox, printedByBuilds: Buffer) => Promise<T>,
): Promise<T | (SetupFailure & Diagnosis)> {
  const sandbox = await trees.open(tree, {
    signal,
    plain,
    without: check.without,
    reuse,
    isolated: experiment !== undefined,
  });
  if ('failure' in sandbox) return sandbox;
  try {
    await prepare(sandbox, check, signal);
    await experiment?.before(sandbox);
    onReady?.();
    const built =
      build.length > 0
        ? await runUntilFailure(sandbox, 'build', build, signal)
        : await buildPackages(sandbox, { trees, tree, check, signal });
    if (!built || !('failure' in built)) return await use(sandbox, built ?? Buffer.alloc(0));
    const { ending, output } = built;
    return {
      ...built,
      ...(ending &&
        (await diagnose?.(
          sandbox,
          { ...check, run: build.join('\n'), folder: undefined },
          { ending, output },
          signal,
        ))),
    };
  } finally {
    await sandbox.close();
  }
}

export async function prepare(sandbox: Sandbox, check: Check, signal: AbortSignal): Promise<void> {
  // A compared file has to be made now, and not be lying there already.
  await markStart(sandbox, outputOf(check), signal);
  await aimProbes(sandbox, check.probed ?? []);
}

const outputOf = ({ expect, folder = '' }: Check): string | undefined =>
  expect?.output && resolveIn(folder, expect.output);

export const some = <T>(items?: T[]): T[] | undefined => (items?.length ? items : undefined);

export const notRun = ({
  stage,
  failure,
  output,
  contacts,
  obstacle,
  unseen,
}: SetupFailure & Diagnosis): Omit<CheckOutput, 'seconds'> => ({
  obstacle,
  unseen,
  ran: false,
  passed: false,
  unbuilt: stage === 'build' || undefined,
  outcome: failure,
  contacts: some(contacts),
  output,
});

interface Execution {
  result: ExecResult & { timeout: number };
  /** What `expect` compares, or why it cannot be read. */
  product: Buffer | string;
  stdout: Buffer | string;
}

async function execute(
  sandbox: Sandbox,
  check: Check,
  { isUnhooked, isTmpInside }: Allowances,
  { signal, hashSeed, patience }: CheckOptions,
): Promise<Execution> {
  const { timeout, expect, reports, kind } = check;
  const run = await strictCommand(check.run);
  const folder = reportsFolder(sandbox);
  if (check.only) await writeSelection(sandbox, check.only);
  const seeds = HASH_SEEDS.map((name) => `${name}=${hashSeed ?? `\${${name}:-1}`}`).join(' ');
  if (isTmpInside) await sandbox.write(`${TMP_INSIDE}/.gitignore`, Buffer.from('*\n'));
  const env = {
    ...(isTmpInside && { TMPDIR: `${sandbox.root}/${TMP_INSIDE}` }),
    ...(check.isAltered && { ASSAY_ALTERED: '1' }),
    ...check.env,
  };
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)} `);
  const paths = activationFor(check, sandbox.environments) + pathToNeighbours(check);
  const start = `${check.folder ? `cd ${shellQuote(`./${check.folder}`)} && ` : ''}${variables.join('')}${paths}${seeds}`;
  const exec = (words: string[]): Promise<Execution['result']> =>
    execWithin(sandbox, `${start} exec "$BASH" ${shellJoin(words)}`, { timeout, signal, patience });
  if (!expect) {
    const testing =
      isUnhooked || reports === false ? ['-c', '--', run] : [`${sandbox.hooks}/run.sh`, folder, run, process.execPath];
    return { result: await exec(kind ? [`${sandbox.hooks}/lint.sh`, run] : testing), product: '', stdout: '' };
  }
  const read = (path: string, name: string): Promise<Buffer | string> =>
    sandbox.read(path).then(
      (entry) => (entry.kind === 'file' ? entry.bytes : `${name} is a folder`),
      (error) =>
        error instanceof FileError && error.kind === 'missing'
          ? `it did not write ${name}`
          : `${name} is over the limit of 32 MB, or unreadable`,
    );
  // Only stdout is compared. `head` keeps an endless one from filling the disk.
  const file = `${folder}/stdout`;
  const result = await exec(['-c', `set -o pipefail; "$BASH" -c -- "$0" | head -c 40000000 >"$1"`, run, file]);
  const stdout = await read(file, 'its output');
  const output = typeof stdout === 'string' ? result.output : Buffer.concat([stdout, result.output]);
  return {
    result: { ...result, output },
    product: expect.output ? await read(outputOf(check) ?? '', expect.output) : stdout,
    stdout,
  };
}

async function writeSelection(sandbox: Sandbox, only: Selection): Promise<void> {
  for (const [part, lines] of Object.entries({ ...only, root: [sandbox.root] }))
    await sandbox.write(
      `${reportsFolder(sandbox)}/only/${part}`,
      Buffer.from(lines.map((line) => `${line}\n`).join('')),
    );
}

/** `used` holds the commands, and the names of the runners that reported. */
async function toolVersions(sandbox: Sandbox, used: string, signal: AbortSignal): Promise<Record<string, string>> {
  const tools = gather(({ tools }) => tools?.versions).filter(({ usedBy }) => usedBy.test(used));
  const asked = tools.map(async ({ command, noise }) => {
    const { ending, output } = await sandbox.exec(command, { timeout: 30, signal });
    const first = output
      .toString()
      .split('\n')
      .find((line) => !noise?.test(line));
    const version = shorten(oneLine(first ?? ''), 120);
    return ending.how === 'exit' && ending.code === 0 ? [[command.split(' ')[0], version]] : [];
  });
  return Object.fromEntries((await Promise.all(asked)).flat());
}
