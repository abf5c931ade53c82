// The loop. It turns until the model claims to be done or the run halts.
import { setTimeout as sleep } from 'node:timers/promises';
import { noteFromAssay } from '../context/feedback.ts';
import { promptOf } from '../context/prompt.ts';
import type { Fault, Model, ToolCall, Usage } from '../core/model.ts';
import { spent } from '../policy/budget.ts';
import { afterFault } from '../policy/retry.ts';
import type { Journal } from './journal.ts';

export async function work(
  journal: Journal,
  model: Model,
  act: (call: ToolCall) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const { state, log, ledger } = journal;
  const options = {
    signal,
    readBlob: ledger.readBlob,
    onText: (text: string) => journal.show({ type: 'streamed', text }),
  };
  while (!state.claimed && !state.halted) {
    signal.throwIfAborted();
    const reason = spent(state);
    if (reason) return log({ type: 'halted', verdict: 'stopped', reasons: [reason] });

    log({ type: 'request', turn: state.turns + 1 });
    const outcome = await model.request(promptOf(state), options);
    if ('fault' in outcome) {
      await recover(journal, outcome, signal);
      continue;
    }
    log({ type: 'reply', ...outcome });
    for (const call of outcome.reply.calls) {
      signal.throwIfAborted();
      if (!state.halted) await act(call);
    }
  }
}

async function recover(
  { state, log }: Journal,
  outcome: { fault: Fault; usage?: Usage },
  signal: AbortSignal,
): Promise<void> {
  signal.throwIfAborted();
  const next = afterFault(outcome.fault, state.faults);
  if ('giveUp' in next) {
    log({ type: 'fault', ...outcome });
    return log({ type: 'halted', verdict: 'stopped', reasons: [{ code: 'provider', message: next.giveUp }] });
  }
  log({ type: 'fault', ...outcome, retryInSeconds: next.wait });
  if (outcome.fault.advice) log({ type: 'note', text: noteFromAssay(outcome.fault.advice) });
  if (!spent(state)) await sleep(next.wait * 1000, undefined, { signal });
}
