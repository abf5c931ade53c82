// Puts the adapters together for one run, whether it is new, resumed, or only a judgement.

import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { joined } from '../core/access.ts';
import type { Contract } from '../core/contract.ts';
import { credentialsOf, secretsOf } from '../core/contract-secrets.ts';
import { SetupError } from '../core/errors.ts';
import type { Lineage } from '../core/events.ts';
import type { Purse } from '../core/leading.ts';
import type { Run, SandboxHost } from '../core/ports.ts';
import { Secrets } from '../core/secrets.ts';
import { activeSeconds } from '../core/state.ts';
import { formatSeconds, textOf } from '../core/text.ts';
import { keptBaselines } from '../record/baselines.ts';
import { openLedger } from '../record/ledger.ts';
import { announce, type Presence } from '../record/presence.ts';
import { signingKey } from '../record/seal.ts';
import { renderMarkdown } from '../review/blocks.ts';
import { planPage } from '../review/course.ts';
import { type RunParts, startRun } from '../run/run.ts';
import { builtinTools } from '../tools/builtin.ts';
import { type Checkout, unmatched } from '../workspace/checkout.ts';
import type { Comparison } from '../workspace/revisions.ts';
import { keepLatestSessions } from '../workspace/scratch.ts';
import { authorityOf } from './authority.ts';
import { gatherGuidance, noteSkills } from './guidance.ts';
import { masked, maskHeaders, openModels } from './models.ts';
import { all, backupFolder, lock, openFiles, openHost, type Task, VERSION } from './parts.ts';
import { sealer } from './sealing.ts';
import { openServers } from './servers.ts';

export interface StartOptions {
  /** Cancels the preparation. A run that has started is cancelled through `send`. */
  signal: AbortSignal;
  notify(text: string): void;
  /** The holder of the run will answer each `asked` event. */
  canAsk?: boolean;
  /** The holder will send the person's messages, and end the run when they leave. */
  isAttended?: boolean;
  /** For a child: where it comes from, and what it has of its parent's. */
  lineage?: Lineage;
  purse?: Purse;
  host?: SandboxHost;
}

export interface Launch {
  run: string;
  scratch: string;
  /** What is being worked on or judged, in the store. */
  subject: Promise<{ checkout: Checkout; comparison?: Partial<Comparison> }>;
  resumed?: Required<Pick<RunParts, 'earlier' | 'openLedger'>> & { presence: Presence };
}

const MOST_CHECKS_AT_ONCE = 4;

export type Launcher = (task: Task, launch: Launch, options: StartOptions) => Promise<Run>;

export const launch: Launcher = async (task, { run, scratch, subject: taking, resumed }, options) => {
  const { places, env, inPlace } = task;
  const { notify, lineage } = options;
  const { budget, scope, protect, mayChangeTests, setup } = task.contract;
  const earlier = resumed?.earlier;
  const deadline = deadlineFor(budget.time, earlier ? activeSeconds(earlier.state) : 0);
  const signal = AbortSignal.any([options.signal, deadline]);
  const secrets = new Secrets();
  // One that was granted for a single call may still lie in the agent's files.
  for (const name of joined(task.contract.allow, earlier?.state.grants.ever).env) secrets.add(name, env[name]);
  maskHeaders(task, secrets);
  const announced = resumed ? Promise.resolve(resumed.presence) : announce(places.live, run);
  const leave = (): Promise<void> => announced.then(({ release }) => release()).catch(() => {});
  try {
    for (const { name, value } of await credentialsOf(task.contract)) secrets.add(name, value, true);
    const [models, host, subject, guidance, checks, presence] = await all([
      openModels(task, signal),
      options.host ?? openHost(task, scratch, places.probeMemo),
      taking,
      task.guidance ? { ...task.guidance } : gatherGuidance(places, taking, earlier?.state.started, notify),
      lock(task, scratch, notify),
      announced,
      Promise.resolve(places.home).then(signingKey),
    ]);
    await subject.checkout.searchIgnored();
    subject.checkout.withheld.maskIn(secrets, commandsOf(task.contract));
    const ordinary = textOf(secrets.inValue([task.contract, earlier?.state.conversation]));
    await subject.checkout.withheld.weighWordsOf(secrets, ordinary);
    const globs = [...scope, ...protect, ...mayChangeTests, ...checks.flatMap(({ when = [] }) => when)];
    for (const glob of unmatched(subject.checkout, resumed || lineage ? [] : globs))
      notify(`${glob} matches no file yet. Globs start at the repository's root.`);
    if (setup.length > 0) notify(secrets.inText(`setup: ${setup.join('; ')}`));
    const workspace = await openFiles(
      { ...task, isResumed: Boolean(resumed), isSession: options.isAttended, origin: lineage?.origin },
      scratch,
      host,
      subject,
      signal,
    );
    signal.throwIfAborted();
    const folder = join(places.runs, run);
    if (models.work) guidance.directory = await openServers(task, { workspace, secrets, notify });
    const started = startRun({
      facts: {
        run,
        repository: places.repository,
        base: workspace.base,
        contract: secrets.inValue({ ...task.contract, checks }),
        assay: VERSION,
        sandbox: host.kind,
        inPlace,
        isSession: options.isAttended,
        lineage,
        head: lineage && subject.comparison?.head,
        judging: subject.comparison?.commits,
        choices: masked(task.choices),
        given: lineage ? undefined : task.given,
        scratch,
        backup: inPlace ? backupFolder(places, run) : undefined,
        subfolder: relative(places.repository, places.cwd),
      },
      models,
      workspace,
      guidance,
      earlier,
      deadline,
      baselines: keptBaselines(places.baselines, VERSION),
      // Without a network of its own for each, two checks could want the same port.
      width: host.kind === 'bubblewrap' ? Math.min(MOST_CHECKS_AT_ONCE, availableParallelism()) : 1,
      purse: options.purse,
      async workers() {
        const below = { parent: run, depth: (lineage?.depth ?? 0) + 1, origin: workspace.origin };
        const { delegatesTask, localWorkers, revealing } = await import('./children.ts');
        const local = localWorkers(launch, {
          folder,
          lineage: below,
          checkout: subject.checkout,
          host,
          taskFor: (job) => delegatesTask(task, job),
          notify: () => {},
        });
        return revealing(local, await secretsOf(task.contract));
      },
      tools: (own) =>
        builtinTools(
          {
            ...guidance,
            propose: async (proposal) => (await import('../config/lessons.ts')).proposeLesson(places, proposal),
            fetchPage: async (...args) => (await import('../sandbox/fetch.ts')).fetchPage(...args),
          },
          own,
        ).concat(task.custom?.tools ?? []),
      authority: authorityOf(task),
      canAsk: options.canAsk ?? false,
      secrets,
      openLedger: resumed?.openLedger ?? (() => openLedger(folder)),
      planFile: (state) => renderMarkdown(planPage(state)),
      seal: sealer(task, workspace.base, folder, notify),
    });
    presence.serve(started.send);
    if (!resumed && !lineage) noteSkills(places, guidance.skills, run);
    const tidy = (): unknown => started.state.session && keepLatestSessions(scratch);
    return { ...started, done: started.done.finally(tidy).finally(leave) };
  } catch (error) {
    await leave();
    if (error instanceof Error) error.message = secrets.inText(error.message);
    throw deadline.aborted ? new SetupError('The time budget ran out before the start. --max-time raises it.') : error;
  }
};

/** These are run as the record has them, and a withheld value's mask is never undone. */
const commandsOf = ({ checks, build, hooks, afterEdit }: Contract): string =>
  textOf([checks.map(({ run, expect }) => [run, expect?.command]), build, hooks, afterEdit]);

export function deadlineFor(seconds: number | undefined, used: number): AbortSignal {
  if (seconds === undefined) return new AbortController().signal;
  if (seconds > used) return AbortSignal.timeout(Math.ceil((seconds - used) * 1000));
  throw new SetupError(
    `The run has had ${formatSeconds(used)}, which is all of its time budget. --max-time raises it.`,
  );
}
