// Every run of a check goes through here. Each is made once, a few at a time, and written to the ledger.

import { createHash } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { Baselines } from '../record/baselines.ts';
import type { EventLog } from '../record/event-log.ts';
import { strictCommand } from '../sandbox/commands.ts';
import { likelyRefused } from '../sandbox/network/refused-hosts.ts';
import { allowsNothing, type ConnectionAttempt } from '../schema/access.ts';
import type { Check } from '../schema/contract.ts';
import {
  type Artifact,
  type CheckRun,
  isFailing,
  type TestRow,
  type TreeId,
  type TreeRole,
} from '../schema/evidence.ts';
import { isVerifyOnly } from '../schema/run-kind.ts';
import { unmasked } from '../secrets/in-contract.ts';
import type { Secrets } from '../secrets/masking.ts';
import { allRunsOn, checkRunsOn } from '../state/state.ts';
import { limiter } from '../util/async.ts';
import type { Trees } from '../workspace/workspace.ts';
import type { OutputFile } from './artifacts.ts';
import {
  type CheckOptions,
  type CheckOutput,
  type Diagnose,
  HASH_SEEDS,
  referenceFor,
  runCheck,
  some,
} from './check.ts';
import { type CheckResult, type CheckRunner, timedOut } from './comparison.ts';
import { mayBuildByChance } from './flakiness.ts';
import { maySelect } from './partial/suite.ts';
import { type Patience, secondsForProof } from './patience.ts';
import type { JobRunner } from './slurm/jobs.ts';

export interface CheckRunnerParts {
  eventLog: EventLog;
  trees: Trees;
  baselines: Baselines;
  /** How many checks may run at once. */
  parallelChecks: number;
  secrets: Secrets;
  /** Missing where no check is a batch job. */
  jobs?: JobRunner;
  startup?: { diagnose: Diagnose };
  /** A session has a new signal after each interruption. */
  controls: { signal: AbortSignal };
}

/** A later attempt can end on a tree that an earlier one put together. */
const MAY_BE_FINAL: TreeRole[] = ['final', 'old-tests', 'proof', 'step'];
const MAY_BE_REPEATED: TreeRole[] = ['final', 'proof', 'tester-start', 'tester-final'];
/** The starting code's fault may be that it never ends, and so may a mutant's. */
const MAY_HANG: TreeRole[] = ['baseline', 'proof', 'seeded', 'broken'];

export function openCheckRunner(parts: CheckRunnerParts): {
  checkRunner: CheckRunner;
  /** Whether a whole baseline is to be had for nothing: it is recorded, cached or under way. */
  hasBaseline(check: Check): Promise<boolean>;
  /** Waits until each run that has its turn is in its sandbox, where it goes on while this process is busy. */
  checksUnderWay(): Promise<void>;
  /** Waits for every run that was begun. */
  checksSettled(): Promise<unknown>;
} {
  const { eventLog, trees, baselines, parallelChecks, secrets, controls, startup, jobs } = parts;
  const { state, log, ledger } = eventLog;
  const { contract, run } = state.started;
  const made = new Map<string, Promise<CheckResult>>();
  /** By check: settles when its runs on the final and the starting tree have ended. */
  const usualRuns = new Map<string, Promise<unknown>>();
  const references = new Map<string, ReturnType<typeof referenceFor>>();
  const inTurn = limiter(parallelChecks);
  const underWay = new Set<object>();
  const progress = new EventEmitter();

  async function execute(check: Check, tree: TreeId, role: TreeRole, nth: number): Promise<CheckOutput> {
    const { signal } = controls;
    const options = { build: unmasked(contract.build, secrets), signal };
    const real = unmasked(check, secrets);
    const onCluster = check.slurm && (jobs as JobRunner);
    // A job takes nothing of this machine, so it waits for no turn here.
    const when = onCluster ? limiter(1) : inTurn;
    if (!references.has(check.name)) {
      const making = when(() =>
        onCluster ? onCluster.referenceFor(real, options) : referenceFor(trees, real, options),
      );
      making.then(() => signal.throwIfAborted()).catch(() => references.delete(check.name));
      references.set(check.name, making);
    }
    const { lasting } = state.grants;
    const reference = await references.get(check.name);
    const keepsBuild = maySelect(check) && MAY_BE_REPEATED.includes(role);
    // A whole run always starts from nothing.
    const mayTake = keepsBuild && Boolean(check.only) && !(await mayBuildByChance(trees, tree));
    const result = await when(() => {
      signal.throwIfAborted();
      log({ type: 'checking', name: check.name, command: check.run, tree, role, isPartial: check.only && true });
      const turn = {};
      const onReady = (): void => {
        underWay.add(turn);
        progress.emit('change');
      };
      const all: CheckOptions = {
        ...options,
        reference,
        diagnose: startup?.diagnose,
        reuse: keepsBuild ? { key: JSON.stringify({ ...check, only: undefined }), mayTake } : undefined,
        artifacts: MAY_BE_FINAL.includes(role) && !check.only ? contract.artifacts : [],
        versions: nth === 0 && !check.only && (tree === trees.base || (role === 'final' && isVerifyOnly(state.kind))),
        // A seed in the contract is one of its terms.
        hashSeed: nth === 0 || HASH_SEEDS.some((name) => name in contract.env) ? undefined : nth + 1,
        patience: role === 'proof' && !onCluster ? patienceFor(check) : undefined,
        onReady,
      };
      if (onCluster) onReady();
      const running = onCluster
        ? onCluster.runCheck(tree, real, { ...all, nth, mayHang: MAY_HANG.includes(role) })
        : runCheck(trees, tree, real, all);
      return running.finally(() => underWay.delete(turn));
    });
    signal.throwIfAborted();
    // It may have failed for lack of what has just been granted.
    if (lasting === state.grants.lasting) return result;
    references.delete(check.name);
    return execute(check, tree, role, nth);
  }

  async function patienceFor({ name }: Check): Patience {
    await usualRuns.get(name);
    return secondsForProof(name, state.checkRuns);
  }

  async function make(check: Check, tree: TreeId, role: TreeRole, nth: number): Promise<CheckResult> {
    // After a kill, what the ledger holds is not run again.
    const part = partKey(check, nth);
    const recorded = part
      ? allRunsOn(state, tree, check).find(({ only }) => only?.key === part)
      : checkRunsOn(state, tree, check)[nth];
    if (recorded) {
      const { tests } = recorded;
      return { ...recorded, statuses: tests && new Map(JSON.parse(ledger.readBlob(tests.rows).toString())) };
    }
    const key = tree === trees.base && !part ? await baselineKey(check) : undefined;
    const kept = key && nth === 0 ? baselines.get<{ run: string; result: CheckOutput }>(key) : undefined;
    const {
      output,
      rows,
      failures,
      runners = [],
      artifacts,
      ...result
    } = kept?.result ?? (await execute(check, tree, role, nth));
    // One that could not run may only have lacked a package or the time, and one that flips is worth nothing.
    const isSteady = !key || nth === 0 || (await checkRunner(check, tree, role)).outcome === result.outcome;
    if (key && !kept && allowsNothing(state.grants.lasting) && (nth === 0 || !isSteady))
      baselines.put(
        key,
        isSteady && result.ran && !result.unbuilt && !result.obstacle && !timedOut(result)
          ? {
              run,
              result: {
                ...secrets.maskValue({ ...result, rows, failures, runners }),
                output: secrets.maskBytes(output),
              },
            }
          : undefined,
      );
    const blobOf = (value: unknown): string => ledger.putBlob(Buffer.from(JSON.stringify(value)));
    const record: CheckRun = {
      name: check.name,
      command: check.run,
      tree,
      role,
      ...result,
      output: ledger.putBlob(output),
      tests: rows && {
        runners,
        ...countsOf(rows),
        rows: blobOf(rows),
        failures: failures && blobOf(secrets.maskValue(failures)),
      },
      artifacts: artifacts?.length ? artifacts.flatMap(keep) : undefined,
      contacts: result.contacts ?? (role === 'final' && !result.passed ? guessRefusals(check, output) : undefined),
      heldOut: check.hidden === undefined ? undefined : true,
      reusedFrom: kept?.run,
      only: part ? { key: part, selection: blobOf(check.only) } : undefined,
    };
    log({ type: 'checked', ...record });
    return { ...record, statuses: rows && new Map(rows) };
  }

  /** With a grant or on a cluster, a result depends on what lies outside, which no key can name. */
  async function baselineKey(check: Check): Promise<string | undefined> {
    if (check.slurm || !allowsNothing(state.grants.lasting)) return undefined;
    return JSON.stringify([trees.base, check, await scriptsOf(check), await trees.environment()]);
  }

  async function hasBaseline(check: Check): Promise<boolean> {
    if (made.has(runKey(check, trees.base, 0)) || checkRunsOn(state, trees.base, check).length > 0) return true;
    const key = await baselineKey(check);
    return key !== undefined && baselines.get(key) !== undefined;
  }

  const scriptsOf = ({ run, expect }: Check): Promise<string[]> =>
    Promise.all([run, expect?.command ?? '', ...contract.setup, ...contract.build].map(strictCommand));

  function guessRefusals({ run }: Check, output: Buffer): ConnectionAttempt[] | undefined {
    const tail = output.subarray(-4000).toString();
    return state.started.sandbox === 'none' ? undefined : some(likelyRefused(tail, run, state.grants.lasting.hosts));
  }

  function keep({ path, content, screenshotOf }: OutputFile): Artifact[] {
    if (typeof content === 'string') log({ type: 'caveat', text: `The artifact ${path} was not kept. ${content}` });
    if (typeof content === 'string') return [];
    // The hash is of what the record holds.
    const kept = secrets.maskBytes(content);
    const sha256 = createHash('sha256').update(kept).digest('hex');
    return [{ path, sha256, bytes: kept.length, blob: ledger.putBlob(kept), screenshotOf }];
  }

  const checkRunner: CheckRunner = (check, tree, role, nth = 0) => {
    const key = runKey(check, tree, nth);
    // Once a run is in the ledger, the state says whether it still counts.
    if (!made.has(key))
      made.set(
        key,
        make(check, tree, tree === trees.base && !check.without ? 'baseline' : role, nth).finally(() => {
          made.delete(key);
          progress.emit('change');
        }),
      );
    const result = made.get(key) as Promise<CheckResult>;
    if (role === 'final' || role === 'baseline')
      usualRuns.set(
        check.name,
        Promise.allSettled([usualRuns.get(check.name), result]).then(() => {}),
      );
    return result;
  };

  async function checksUnderWay(): Promise<void> {
    while (underWay.size < Math.min(parallelChecks, made.size)) await once(progress, 'change');
    // The last command has yet to be sent.
    await setImmediate();
  }
  return { checkRunner, hasBaseline, checksUnderWay, checksSettled: () => Promise.allSettled(made.values()) };
}

const partKey = ({ only }: Check, nth: number): string | undefined =>
  only &&
  createHash('sha256')
    .update(JSON.stringify([only, nth]))
    .digest('hex')
    .slice(0, 16);

const runKey = (check: Check, tree: TreeId, nth: number): string =>
  JSON.stringify([tree, check.name, check.run, partKey(check, nth) ?? nth]);

function countsOf(rows: TestRow[]): { passed: number; failed: number; skipped: number } {
  const failed = rows.filter(([, status]) => isFailing(status)).length;
  const skipped = rows.filter(([, status]) => status === 'skipped').length;
  return { passed: rows.length - failed - skipped, failed, skipped };
}
