// Running the contract's checks, for a claim to be done and for the model's `check` tool alike.
import * as v from 'valibot';
import { failureOutputs } from '../context/feedback.ts';
import type { Check } from '../core/contract.ts';
import type { CheckRun, TreeId } from '../core/events.ts';
import { standing } from '../core/exec.ts';
import type { Trees } from '../core/ports.ts';
import { checkRunOn } from '../core/state.ts';
import { about, defineTool, type Tool } from '../core/tool.ts';
import { runCheck } from '../verify/check.ts';
import { narrow } from '../verify/narrow.ts';
import { judge, scopeFaults } from '../verify/verdict.ts';
import type { Journal } from './journal.ts';

/** A result that the ledger already has for this tree and command is used again, pass or fail. */
async function checkTree(
  { state, log, ledger }: Journal,
  trees: Trees,
  tree: TreeId,
  checks: Check[],
  signal: AbortSignal,
): Promise<CheckRun[]> {
  const runs: CheckRun[] = [];
  for (const check of checks) {
    let run = checkRunOn(state, tree, check);
    if (!run) {
      log({ type: 'checking', name: check.name, command: check.run, tree });
      const result = await runCheck(trees, tree, check, state.started.contract.build, signal);
      signal.throwIfAborted();
      run = { ...result, output: ledger.putBlob(result.output) };
      log({ type: 'checked', ...run });
    }
    runs.push(run);
  }
  return runs;
}

export async function verifyClaim(journal: Journal, trees: Trees, signal: AbortSignal): Promise<void> {
  const { contract } = journal.state.started;
  const tree = await trees.snapshot();
  journal.log({ type: 'claim', attempt: journal.state.attempts + 1, tree });
  const changes = await trees.changes(tree);
  const final = await checkTree(journal, trees, tree, contract.checks, signal);
  journal.log({ type: 'judged', tree, ...judge(contract, { changes, final }) });
}

/** The tool's schema is part of the run's first event, so the journal can only be asked for later. */
export function checkTool(journalOf: () => Journal, trees: Trees): Tool {
  return defineTool({
    name: 'check',
    description: "Run the task's checks now, on a fresh copy of your changes, as assay will at the end.",
    arguments: {
      name: v.optional(about(v.string(), 'One check; default: all')),
      filter: v.optional(about(v.string(), 'Only tests with this in their name')),
    },
    async run({ name, filter }, { signal, room, blobs }) {
      const journal = journalOf();
      const { contract } = journal.state.started;
      if (contract.checks.length === 0) throw new Error('This task has no checks. Test your change with bash.');
      const chosen = contract.checks.filter((check) => !name || check.name === name || check.run === name);
      if (chosen.length === 0)
        throw new Error(
          `There is no check "${name}". Leave out name, or use one of: ${contract.checks.map((check) => check.name).join(', ')}.`,
        );

      const tree = await trees.snapshot();
      const runs = await checkTree(
        journal,
        trees,
        tree,
        chosen.map((check) => (filter && narrow(check, filter)) || check),
        signal,
      );
      const strays = scopeFaults(contract, await trees.changes(tree)).map(({ message }) => `Undo this: ${message}`);
      const lines = runs.map((run, index) => {
        const scope = filter
          ? run.command === chosen[index]?.run
            ? ', run whole as its runner takes no filter from assay'
            : ', filtered'
          : '';
        return `${run.name}: ${run.passed ? standing(run) : standing(run).toUpperCase()} (${run.outcome}${scope})`;
      });
      const isError = strays.length > 0 || runs.some((run) => !run.passed);
      const allPass = !isError && !filter && chosen.length === contract.checks.length;
      const advice = allPass
        ? ['Every check passes. If the task is complete, reply with a short summary and no tool call.']
        : [];
      return {
        text: [
          ...lines,
          ...strays,
          ...trees.omissions(),
          ...failureOutputs(runs, room, blobs.readBlob),
          ...advice,
        ].join('\n'),
        isError,
      };
    },
  });
}
