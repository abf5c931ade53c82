// What can be done with a finished run.

import { existsSync, mkdirSync, mkdtempSync, readFileSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { assayHome, COMPILED, realPath } from '../config/home.ts';
import { locate, type Places } from '../config/places.ts';
import { CHILDREN } from '../core/crew.ts';
import { attempt, messageOf, Refusal, SetupError } from '../core/errors.ts';
import { SECONDS } from '../core/fields.ts';
import { absorb } from '../core/fold.ts';
import type { RunRecord } from '../core/ports.ts';
import { shellQuote } from '../core/text.ts';
import { type Audit, auditFolder } from '../record/audit.ts';
import { openLedger, setAsideTornLine } from '../record/ledger.ts';
import { takeOver } from '../record/presence.ts';
import { type PruneOptions, type Pruning, planPruning } from '../record/prune.ts';
import { findRun, readRecord, readRun, refuseChild } from '../record/runs.ts';
import { publicKeyFile, seal } from '../record/seal.ts';
import { type Origin, originsOf } from '../record/why.ts';
import type { Repeat } from '../verify/rerun.ts';
import { type DeliverOptions, deliver } from '../workspace/deliver.ts';
import type { Applied } from '../workspace/merge.ts';
import { patched, prune, unpack } from '../workspace/packs.ts';
import { isLive } from '../workspace/scratch.ts';
import { removeFolder } from '../workspace/transfer.ts';

import { all, briefly, openFiles, openHost, openStore, packetFile, snapshot } from './parts.ts';

export type { Applied, DeliverOptions, Repeat };

/** Throws a `Refusal`, having changed nothing, if the verdict, the seal or a conflict stands in the way. */
export async function apply(
  places: Places,
  env: NodeJS.ProcessEnv,
  prefix: string | undefined,
  options: DeliverOptions,
): Promise<Applied> {
  const run = findRun(places.runs, prefix);
  refuseChild(
    run,
    `Apply that one, or take this patch alone with: git apply ${shellQuote(join(places.runs, run, 'patch.diff'))}`,
  );
  // A resume must not add to the ledger meanwhile.
  const presence = await takeOver(places.live, run).catch((error) => Promise.reject(new Refusal(messageOf(error))));
  return applyHeld(places, env, run, options).finally(presence.release);
}

async function applyHeld(
  places: Places,
  env: NodeJS.ProcessEnv,
  run: string,
  options: DeliverOptions,
): Promise<Applied> {
  const record = readRun(places.runs, run);
  // Beside the record, since the seal never covered it and the next one must not.
  if (record.state.finished) setAsideTornLine(record.folder, places.runs);
  const { faults, trust } = await auditFolder(record.folder, places.home);
  const doubt =
    faults[0] ?? (trust === 'unknown' ? `It is not signed by your key, ${publicKeyFile(places.home)}.` : undefined);
  const { event, ...applied } = await deliver(openStore(places, env), record.state, { ...options, doubt });
  if (!event) return applied;
  const ledger = openLedger(record.folder, record.events.length);
  absorb(record.state, ledger.append(event));
  ledger.close();
  // A new seal would vouch for whatever broke the old one.
  if (!doubt) await seal(record, packetFile(record), places.home);
  return applied;
}

export interface AuditOptions {
  keyFile?: string;
  rerun: boolean;
  unsandboxed: boolean;
  signal: AbortSignal;
  onSeal(audit: Audited): void;
  onRepeat(repeat: Repeat): void;
}

type Audited = Audit & { run: string | null; verdict: string | null };

/** `target` is a run of the repository at `cwd`, or the path of a run's folder or of a bundle. */
export async function audit(
  cwd: string,
  env: NodeJS.ProcessEnv,
  target: string | undefined,
  options: AuditOptions,
): Promise<Audited> {
  const temporary = mkdtempSync(join(tmpdir(), 'assay-audit-'));
  try {
    const path = target && resolve(cwd, target);
    if (target?.includes('/') && !existsSync(path as string))
      throw new SetupError(`There is no ${path}. Give a run's id, its folder, or a bundle.`);
    const runs = (): string => locate(cwd, env).runs;
    let found: { folder: string } | { fault: string };
    if (!path || !existsSync(path)) found = { folder: join(runs(), findRun(runs(), target)) };
    else if (statSync(path).isDirectory() || path.endsWith('/seal.json'))
      found = { folder: path.endsWith('/seal.json') ? dirname(path) : path };
    else found = await (await import('../record/bundle.ts')).openBundle(path, join(temporary, 'bundle'));
    const sealed: Audit =
      'fault' in found
        ? { faults: [found.fault], files: 0, signer: null, trust: 'unknown' }
        : await auditFolder(found.folder, assayHome(env), options.keyFile);
    const record = 'folder' in found && sealed.faults.length === 0 ? readRecord(found.folder) : undefined;
    const audited = {
      ...sealed,
      run: record?.state.started.run ?? null,
      verdict: record?.state.finished?.result.verdict ?? null,
    };
    options.onSeal(audited);
    // A fleet's checks can differ in their surroundings, which the runs that decided it have.
    const deciders =
      record?.state.started.group &&
      record.state.crew.deciders.map((run) => readRun(join(record.folder, CHILDREN), run));
    for (const one of options.rerun && record ? (deciders ?? [record]) : [])
      await repeatChecks(one, cwd, env, mkdtempSync(join(temporary, 'rerun-')), options);
    return audited;
  } finally {
    await removeFolder(temporary);
  }
}

/** The trees come from the record. A repository at `cwd` gives only its ignored files, such as installed packages. */
async function repeatChecks(
  record: RunRecord,
  cwd: string,
  env: NodeJS.ProcessEnv,
  temporary: string,
  options: AuditOptions,
): Promise<void> {
  const { contract, repository, base } = record.state.started;
  const here = attempt(() => locate(cwd, env));
  const isCheckout = here && (here.repository === repository || existsSync(join(here.repository, '.git')));
  if (!isCheckout) mkdirSync(join(temporary, 'repository'));
  const places = {
    ...(isCheckout ? here : locate(join(temporary, 'repository'), env)),
    store: join(temporary, 'store'),
  };
  // A record may be somebody else's, so its grants count for nothing here.
  const task = {
    places,
    env,
    contract: { ...contract, checks: [], allow: undefined },
    unsandboxed: options.unsandboxed,
    inPlace: false,
  };
  await briefly({ places }, async (scratch) => {
    const [host, checkout] = await all([
      openHost(task, scratch),
      snapshot(task, scratch),
      unpack(openStore(places, env), record.folder),
    ]);
    const patch = readFileSync(join(record.folder, 'patch.diff'));
    if ((await patched(openStore(places, env), scratch, base, patch)) !== record.state.finished?.tree)
      throw new Refusal('patch.diff does not lead from the starting tree to the tree that was checked.');
    // What a record's own `setup` makes is never kept for other runs.
    const trees = await openFiles(
      { ...task, places: { ...places, scratch } },
      scratch,
      host,
      { checkout, comparison: { base } },
      options.signal,
    );
    for await (const repeat of (await import('../verify/rerun.ts')).rerun(trees, record, options.signal))
      options.onRepeat(repeat);
  });
}

/** A record that is fit to hand on. */
export async function sealedRun(places: Places, prefix: string | undefined): Promise<ReturnType<typeof readRun>> {
  const run = findRun(places.runs, prefix);
  const [fault] = (await auditFolder(join(places.runs, run), places.home)).faults;
  if (fault) throw new Refusal(`Run ${run} does not match its seal, so it was not exported: ${fault}`);
  return readRun(places.runs, run);
}

export const bundle = async ({ folder }: RunRecord): Promise<AsyncIterable<Buffer>> =>
  (await import('../record/bundle.ts')).bundleOf(folder);

export async function why(
  cwd: string,
  env: NodeJS.ProcessEnv,
  file: string,
): Promise<(Origin & Pick<Audit, 'faults'>)[]> {
  const [path, home] = [realPath(resolve(cwd, file)), assayHome(env)];
  const places = attempt(() => locate(cwd, env));
  const origins = await originsOf(path, home, places && { runs: places.runs, path: relative(places.repository, path) });
  return Promise.all(
    origins
      .slice(0, 10)
      .map(async (origin) => ({ ...origin, faults: (await auditFolder(origin.record.folder, home)).faults })),
  );
}

export async function collectGarbage(
  places: Places,
  env: NodeJS.ProcessEnv,
  options: PruneOptions,
  dryRun: boolean,
): Promise<Pruning & { evaluations: string[] }> {
  const { staleNotebooks } = await import('../record/notebook.ts');
  const began = new Date();
  const pruning = planPruning(places, isLive, options);
  // Evaluations belong to no repository, so only a long rest makes one due.
  const evaluations = staleNotebooks(join(places.home, 'evals'), Math.max(options.olderThan, 30 * SECONDS.d));
  if (dryRun) return { ...pruning, evaluations };
  // First, while it is still true that no run has begun.
  if (existsSync(places.store)) await prune(openStore(places, env), pruning.trees, pruning.isIdle ? began : undefined);
  for (const path of [...pruning.paths, ...evaluations, join(places.home, COMPILED)]) await removeFolder(path);
  return { ...pruning, evaluations };
}
