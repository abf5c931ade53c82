// The end of every run, whatever its verdict: the work is kept as a patch, and the result is recorded.
import { messageOf } from '../core/errors.ts';
import type { TreeId } from '../core/events.ts';
import type { RunRecord, Workspace } from '../core/ports.ts';
import type { Judgement, Result } from '../core/result.ts';
import { checkRunOn } from '../core/state.ts';
import type { Journal } from './journal.ts';

export async function finish(
  { state, log, ledger }: Journal,
  workspace: Workspace,
  judgement: Judgement & { tree?: TreeId },
  packet: (record: RunRecord) => string,
): Promise<Result> {
  const { run, contract, assay, model, sandbox } = state.started;
  await workspace.quiet();
  const reasons = [...judgement.reasons];
  const unsaved = (error: unknown): TreeId => {
    if (!reasons.some(({ message }) => message.includes(messageOf(error))))
      reasons.push({ code: 'interrupted', message: `The patch is empty: ${messageOf(error)}` });
    return workspace.base;
  };
  // The patch is the tree that was judged, whatever a process in the background has written since.
  const tree = judgement.tree ?? (await workspace.snapshot().catch(unsaved));
  const [changes, patch] = await Promise.all([workspace.changes(tree), workspace.patch(tree)]);
  const result: Result = {
    version: 1,
    run,
    verdict: judgement.verdict,
    reasons,
    summary: state.summary,
    changed: changes.map(({ path }) => path),
    checks: contract.checks.map((check) => {
      const { ran = false, passed = false } = checkRunOn(state, tree, check) ?? {};
      return { name: check.name, ran, passed, passedBefore: null };
    }),
    proof: [],
    usage: state.usage,
    harness: { version: assay, models: { work: model }, sandbox, attempts: state.attempts, turns: state.turns },
    record: ledger.folder,
  };
  ledger.attach('patch.diff', patch);
  for (const text of [...workspace.omissions(), ...workspace.caveats()]) log({ type: 'caveat', text });
  log({ type: 'finished', tree, changes, result });
  ledger.attach('packet.md', packet({ folder: ledger.folder, state, readBlob: ledger.readBlob }));
  return result;
}
