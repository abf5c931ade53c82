// Another agent's command, run in the sandbox that assay's own model would have had.

import * as v from 'valibot';
import { taskText } from '../agent/context/prompt.ts';
import { newRunId } from '../record/runs.ts';
import { inTemporaryFolder, openTaskWorkspace } from '../run/adapters.ts';
import { describeEnding, succeeded } from '../sandbox/commands.ts';
import type { ExecResult } from '../sandbox/sandbox.ts';
import { mergeAllow } from '../schema/access.ts';
import { chosenCost } from '../schema/contract.ts';
import type { TreeId } from '../schema/evidence.ts';
import { secretsOf } from '../secrets/in-contract.ts';
import { attempt } from '../util/errors.ts';
import { shellQuote } from '../util/text.ts';
import { SECONDS } from '../util/units.ts';
import { type AgentResult, NO_USAGE } from './score.ts';
import type { TaskSetup, TrialContext } from './variants.ts';

const amount = v.optional(v.pipe(v.number(), v.minValue(0)), 0);
/** What the command may leave in the file $ASSAY_REPORT. */
const AgentReport = v.object({
  end: v.optional(v.picklist(['done', 'blocked', 'stopped', 'broken'])),
  turns: amount,
  usage: v.optional(
    v.object({
      input: amount,
      cacheRead: amount,
      cacheWrite: amount,
      output: amount,
      costUsd: v.optional(v.nullable(v.number()), null),
    }),
    NO_USAGE,
  ),
});

function endOf(ran: ExecResult, reported?: AgentResult['end']): AgentResult['end'] {
  if (ran.ending.how === 'cancelled' || ran.ending.how === 'lost') return 'broken';
  if (reported) return reported;
  if (succeeded(ran)) return 'done';
  return ran.ending.how === 'exit' ? 'broken' : 'stopped';
}

/** Another agent's command, run in the sandbox that assay's own model would have had. */
export async function runOtherAgent(
  setup: TaskSetup,
  command: string,
  { signal, trialStore, hostFor }: TrialContext,
): Promise<{ tree: TreeId; account: AgentResult }> {
  const { task, prepared } = setup;
  const { contract, choices, env } = task;
  const secrets = await secretsOf(contract);
  for (const name of mergeAllow(contract.allow).env) secrets.add(name, env[name]);
  return inTemporaryFolder(task, async (scratch) => {
    const subject = { checkout: prepared.checkout, comparison: { base: prepared.base, head: prepared.base } };
    const workspace = await openTaskWorkspace(task, scratch, await hostFor(setup), subject, signal);
    try {
      const sandbox = await workspace.sandbox();
      const variables = {
        ASSAY_TASK: `${sandbox.tmp}/task.txt`,
        ASSAY_REPORT: `${sandbox.tmp}/report.json`,
        ASSAY_MODEL: choices.work?.name ?? '',
        ASSAY_BASE_URL: choices.work?.baseUrl ?? '',
        ASSAY_MAX_TURNS: `${contract.budget.turns}`,
        ASSAY_MAX_COST: `${chosenCost(contract) ?? ''}`,
      };
      const prompt = taskText({ contract: { ...contract, allow: undefined, plan: false } });
      await sandbox.write(variables.ASSAY_TASK, Buffer.from(prompt));
      const exports = Object.entries(variables).map(([name, value]) => `${name}=${shellQuote(value)}`);
      const timeout = contract.budget.time ?? SECONDS.h;
      const began = performance.now();
      const ran = await sandbox.exec(`export ${exports.join(' ')}\n${command}`, { timeout, signal });
      const seconds = (performance.now() - began) / 1000;
      const reportFile = await sandbox.read(variables.ASSAY_REPORT).catch(() => undefined);
      const written = reportFile?.kind === 'file' ? attempt(() => JSON.parse(reportFile.bytes.toString())) : undefined;
      const reported = attempt(() => v.parse(AgentReport, written)) ?? v.parse(AgentReport, {});
      const log = trialStore.write(`logs/${newRunId()}.txt`, secrets.maskText(ran.output.toString()));
      const end = endOf(ran, reported.end);
      const message = `The agent ended as ${end} (${describeEnding(ran.ending, timeout)}). Its output is in ${log}.`;
      const code = ({ blocked: 'gave-up', stopped: 'budget', broken: 'interrupted' } as const)[end as 'blocked'];
      await workspace.stopProcesses();
      const reasons = code ? [{ code, message }] : [];
      const account: AgentResult = { ...reported, end, hasClaimed: end === 'done', verdict: null, reasons, seconds };
      return { tree: await workspace.snapshot(), account };
    } finally {
      await workspace.close(false);
    }
  });
}
