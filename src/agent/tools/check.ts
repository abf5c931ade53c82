// The model's `check` tool. Its runs are the same as those of a claim, which uses them again.

import * as v from 'valibot';
import { checkStatus } from '../../sandbox/commands.ts';
import type { Contract } from '../../schema/contract.ts';
import { visibleChecks } from '../../schema/evidence.ts';
import { withheldFromChecks } from '../../state/untracked-files.ts';
import type { CheckRunner } from '../../verify/comparison.ts';
import { withTestFilter } from '../../verify/filter.ts';
import { scopeFaults } from '../../verify/rules/scope.ts';
import { inStages } from '../../verify/selection.ts';
import type { Trees } from '../../workspace/workspace.ts';
import { failureOutputs } from '../context/feedback.ts';
import { about, defineTool, type Tool } from './tool.ts';

export function checkTool(contract: Contract, trees: Trees, checkRunner: CheckRunner): Tool {
  const checks = visibleChecks(contract.checks);
  return defineTool({
    name: 'check',
    description: "Run the task's checks now, on a fresh copy of your changes, as assay will at the end.",
    arguments: {
      name: v.optional(about(v.string(), 'One check; default: all')),
      filter: v.optional(about(v.string(), 'Only tests with this in their name')),
    },
    async run({ name, filter }, { room, blobs, state }) {
      if (checks.length === 0) throw new Error('This task has no checks that you can run. Test your change with bash.');
      // Where there is one check, any name can only mean that.
      const chosen = checks.filter((check) => !name || checks.length === 1 || [check.name, check.run].includes(name));
      if (chosen.length === 0)
        throw new Error(
          `There is no check "${name}". Leave out name, or use one of: ${checks.map((check) => check.name).join(', ')}.`,
        );

      const tree = await trees.snapshot();
      const changes = await trees.changes(tree);
      const { results: runs, skipped } = await inStages(
        // A `last` check waits for the claim, unless it is asked for by name.
        name ? chosen.map((check) => ({ ...check, when: undefined, last: false })) : chosen.filter(({ last }) => !last),
        changes,
        (check) => checkRunner((filter && withTestFilter(check, filter)) || check, tree, 'final'),
        ({ passed }) => passed,
      );
      const strays = scopeFaults(contract, changes).map(({ message }) => `Undo this: ${message}`);
      const lines = runs.map((run) => {
        const isWhole = chosen.some((check) => check.run === run.command);
        const scope = filter ? (isWhole ? ', run whole as its runner takes no filter from assay' : ', filtered') : '';
        return `${run.name}: ${run.passed ? checkStatus(run) : checkStatus(run).toUpperCase()} (${run.outcome}${scope})`;
      });
      const isError = strays.length > 0 || runs.some((run) => !run.passed);
      const allPass = !isError && !filter && chosen.length === checks.length;
      return {
        text: [
          ...lines,
          ...[...skipped].map(([check, why]) => `${check}: not run (${why})`),
          ...strays,
          ...trees.omissions(),
          ...failureOutputs(runs, room, blobs.readBlob),
          ...(runs.every((run) => run.passed) ? [] : withheldFromChecks(state)),
          ...(allPass
            ? ['These checks pass. If the task is complete, reply with a short summary and no tool call.']
            : []),
          ...(filter && !isError ? ['A filter that matches no test passes too. Run check with no filter.'] : []),
        ].join('\n'),
        isError,
      };
    },
  });
}
