// A `Run`: it takes the ladder's steps until one of them is the last.
import { buildPrefix, type PrefixParts } from '../context/prompt.ts';
import { messageOf, SetupError, Stranded } from '../core/errors.ts';
import { LEDGER_VERSION, type Started } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import { once } from '../core/once.ts';
import type { Baselines, Ledger, Run, RunRecord, Workspace } from '../core/ports.ts';
import type { Reason, Result } from '../core/result.ts';
import { estimateTokens } from '../core/text.ts';
import type { Tool } from '../core/tool.ts';
import { outOfTime } from '../policy/budget.ts';
import type { Bench } from '../verify/trials.ts';
import { actor } from './act.ts';
import { checkTool } from './check-tool.ts';
import { finish } from './finish.ts';
import { Journal } from './journal.ts';
import { next } from './ladder.ts';
import { work } from './loop.ts';

export interface RunParts extends Pick<PrefixParts, 'instructions' | 'subfolder'> {
  facts: Pick<Started, 'run' | 'repository' | 'contract' | 'assay' | 'sandbox' | 'inPlace' | 'judging'>;
  /** Missing where the change is already made, and is only to be judged. */
  model?: Model;
  reviewer?: Model;
  workspace: Workspace;
  baselines: Baselines;
  /** How many checks may run at once. */
  width: number;
  tools: Tool[];
  /** Fires when the time budget is spent. */
  deadline: AbortSignal;
  /** Called once nothing can refuse the start, so that a refused one leaves no record. */
  openLedger(): Ledger;
  /** Completes the folder of a finished run. */
  seal(record: RunRecord): Promise<void>;
}

const NO_PREFIX: Started['prefix'] = { system: '', tools: [], task: '' };

export function startRun(parts: RunParts): Run {
  const { facts, model, workspace } = parts;
  const { contract } = facts;
  // The verifier is loaded only after the first request has left.
  const openedBench = once(async () =>
    (await import('./bench.ts')).openBench({ ...parts, journal, trees: workspace, signal }),
  );
  const bench: Bench = async (...args) => (await openedBench()).bench(...args);
  const tools = [...parts.tools, checkTool(contract, workspace, bench)];
  const prefix = model ? buildPrefix({ ...parts, contract, tools: tools.map((tool) => tool.spec) }) : NO_PREFIX;
  const needed = estimateTokens(JSON.stringify(prefix).length);
  if (model?.window && needed >= model.window) {
    throw new SetupError(
      `The task, instructions and tools take about ${needed} tokens, and the model's context window is ${model.window}. Serve it with a larger one.`,
    );
  }
  const journal: Journal = new Journal(parts.openLedger(), {
    type: 'started',
    version: LEDGER_VERSION,
    ...facts,
    base: workspace.base,
    model: model?.name ?? 'none',
    window: model?.window ?? null,
    prefix,
  });
  const { state, ledger } = journal;

  const stopper = new AbortController();
  const stop = (reason?: Reason): void => stopper.abort(reason);
  const { signal } = stopper;
  parts.deadline.addEventListener('abort', () => stop(outOfTime(contract.budget)));
  const act = actor(journal, tools, workspace.sandbox, signal);
  const claim = { journal, trees: workspace, bench, reviewer: parts.reviewer, signal };

  async function climb(): Promise<Result> {
    for (;;) {
      const step = next(state);
      if (step.do === 'finish') {
        // A baseline that no verdict has waited for is of no more use.
        stop();
        await (await openedBench()).settled();
        return finish(journal, workspace, step.judgement);
      }
      try {
        if (step.do === 'work') await work(journal, model as Model, act, signal);
        else if (step.do === 'retry') (await import('./claim.ts')).sendBack(claim, step.judgement);
        else if (step.do === 'appraise') await (await import('./claim.ts')).appraise(claim, step.judgement);
        else await (await import('./claim.ts')).verifyClaim(claim);
      } catch (error) {
        const reason: Reason = signal.aborted
          ? signal.reason
          : { code: 'interrupted', message: `assay could not go on: ${messageOf(error)}` };
        journal.log({ type: 'halted', verdict: 'stopped', reasons: [reason] });
      }
    }
  }

  /** Whoever needs the sandbox or a baseline hears of its failure. */
  async function warmUp(): Promise<void> {
    if (model && !signal.aborted) await workspace.sandbox();
    // The others may never be needed.
    const eager = contract.checks.filter(({ when, last }) => !when && !last && !signal.aborted);
    await Promise.all(eager.map((check) => bench(check, workspace.base, 'baseline')));
  }
  // Beside the first request, once a turn of I/O has let that leave.
  setTimeout(() => setImmediate(() => warmUp().catch(() => {})), 1);
  const done = climb()
    .finally(() => ledger.close())
    .then((result) => parts.seal({ folder: ledger.folder, state, readBlob: ledger.readBlob }).then(() => result))
    // The private copy is removed only once the patch is safe.
    .then(
      (result) => workspace.close().then(() => result),
      async (error) => {
        await workspace.quiet();
        throw new Stranded(
          `The record could not be finished: ${messageOf(error)}. The agent's files are kept in ${workspace.folder}.`,
        );
      },
    )
    .finally(() => journal.end());
  return { events: () => journal.events(), send: ({ why }) => stop({ code: 'interrupted', message: why }), done };
}
