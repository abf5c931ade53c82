// A `Run`: it takes the ladder's steps until one of them is the last.
import { roomFor } from '../context/clip.ts';
import { failureOutputs, refusal } from '../context/feedback.ts';
import { buildPrefix, type PrefixParts } from '../context/prompt.ts';
import { messageOf, SetupError, Stranded } from '../core/errors.ts';
import { type EventOf, LEDGER_VERSION, type Started } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import type { Ledger, Run, RunRecord, Workspace } from '../core/ports.ts';
import type { Reason, Result } from '../core/result.ts';
import { checkRunOn } from '../core/state.ts';
import { estimateTokens } from '../core/text.ts';
import type { Tool } from '../core/tool.ts';
import { outOfTime } from '../policy/budget.ts';
import { actor } from './act.ts';
import { checkTool, verifyClaim } from './checks.ts';
import { finish } from './finish.ts';
import { Journal } from './journal.ts';
import { next } from './ladder.ts';
import { work } from './loop.ts';

export interface RunParts extends Pick<PrefixParts, 'instructions' | 'subfolder'> {
  facts: Pick<Started, 'run' | 'repository' | 'contract' | 'assay' | 'sandbox' | 'inPlace'>;
  model: Model;
  workspace: Workspace;
  tools: Tool[];
  /** Fires when the time budget is spent. */
  deadline: AbortSignal;
  /** Called once nothing can refuse the start, so that a refused one leaves no record. */
  openLedger(): Ledger;
  packet(record: RunRecord): string;
}

export function startRun(parts: RunParts): Run {
  const { facts, model, workspace } = parts;
  const tools = [...parts.tools, checkTool(() => journal, workspace)];
  const prefix = buildPrefix({ ...parts, contract: facts.contract, tools: tools.map((tool) => tool.spec) });
  const needed = estimateTokens(JSON.stringify(prefix).length);
  if (model.window !== null && needed >= model.window) {
    throw new SetupError(
      `The task, instructions and tools take about ${needed} tokens, and the model's context window is ${model.window}. Serve it with a larger one.`,
    );
  }
  const journal = new Journal(parts.openLedger(), {
    type: 'started',
    version: LEDGER_VERSION,
    ...facts,
    base: workspace.base,
    model: model.name,
    window: model.window,
    prefix,
  });

  const stopper = new AbortController();
  const stop = (reason: Reason): void => stopper.abort(reason);
  const { signal } = stopper;
  parts.deadline.addEventListener('abort', () => stop(outOfTime(facts.contract.budget)));
  const act = actor(journal, tools, workspace.sandbox, signal);

  async function climb(): Promise<Result> {
    for (;;) {
      const step = next(journal.state);
      if (step.do === 'finish') return finish(journal, workspace, step.judgement, parts.packet);
      try {
        if (step.do === 'work') await work(journal, model, act, signal);
        if (step.do === 'verify') await verifyClaim(journal, workspace, signal);
        if (step.do === 'retry') sendBack(journal, step.judgement, workspace.omissions());
      } catch (error) {
        const reason: Reason = signal.aborted
          ? signal.reason
          : { code: 'interrupted', message: `assay could not go on: ${messageOf(error)}` };
        journal.log({ type: 'halted', verdict: 'stopped', reasons: [reason] });
      }
    }
  }

  // The sandbox starts beside the first request, once a turn of I/O has let that leave. Whoever needs it hears of a failure.
  const warmUp = (): unknown => journal.state.halted ?? journal.state.finished ?? workspace.sandbox().catch(() => {});
  setTimeout(() => setImmediate(warmUp), 1);
  const done = climb()
    .finally(() => journal.ledger.close())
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

function sendBack({ state, log, ledger }: Journal, { tree, reasons }: EventOf<'judged'>, omissions: string[]): void {
  const { contract, window } = state.started;
  const runs = contract.checks.flatMap((check) => checkRunOn(state, tree, check) ?? []);
  const mendable = reasons.filter(({ code }) => code !== 'no-checks');
  log({
    type: 'note',
    text: refusal(
      mendable,
      [...omissions, ...failureOutputs(runs, roomFor(window), ledger.readBlob)],
      contract.budget.attempts - state.attempts,
    ),
  });
}
