// One check on one exact tree, in a sandbox of its own.
import type { Check } from '../core/contract.ts';
import type { CheckRun, TreeId } from '../core/events.ts';
import { describeEnding, RENAME_REFUSED, runInTurn, succeeded } from '../core/exec.ts';
import type { ExecResult, Sandbox, SetupFailure, Trees } from '../core/ports.ts';
import { oneLine, plainText, shorten } from '../core/text.ts';

export type CheckResult = Omit<CheckRun, 'output'> & { output: Buffer };
type Finding = Pick<CheckResult, 'ran' | 'passed' | 'outcome' | 'output'>;

/** What the shell exits with when it cannot start a command. */
const UNSTARTED: Record<number, string> = { 126: 'a command could not be executed', 127: 'a command was not found' };

export async function runCheck(
  trees: Pick<Trees, 'open'>,
  tree: TreeId,
  check: Check,
  build: string[],
  signal: AbortSignal,
): Promise<CheckResult> {
  const started = performance.now();
  const examine = async (plain: boolean): Promise<Finding> => {
    const sandbox = await trees.open(tree, { signal, plain });
    if ('failure' in sandbox) return notRun(sandbox);
    return buildAndCheck(sandbox, check, build, signal).finally(sandbox.close);
  };
  let finding = await examine(false);
  // That failure is the overlay's, not the code's, and a plain copy does not have it.
  if (!finding.passed && RENAME_REFUSED.test(finding.output.toString())) finding = await examine(true);
  return {
    name: check.name,
    command: check.run,
    tree,
    ...finding,
    seconds: Math.round(performance.now() - started) / 1000,
  };
}

const notRun = ({ failure, output }: SetupFailure): Finding => ({
  ran: false,
  passed: false,
  outcome: failure,
  output,
});

async function buildAndCheck(sandbox: Sandbox, check: Check, build: string[], signal: AbortSignal): Promise<Finding> {
  const unbuilt = await runInTurn(sandbox, 'build', build, signal);
  if (unbuilt) return notRun(unbuilt);
  const result = await sandbox.exec(check.run, { timeout: check.timeout, signal });
  return { ...assess(check, result), output: result.output };
}

function assess(check: Check, result: ExecResult): Omit<Finding, 'output'> {
  const { ending } = result;
  const outcome = describeEnding(ending, check.timeout);
  const unstarted = ending.how === 'exit' ? UNSTARTED[ending.code] : undefined;
  if (unstarted) return { ran: false, passed: false, outcome: `${outcome}: ${unstarted}` };
  if (!succeeded(result)) return { ran: ending.how !== 'lost' && ending.how !== 'cancelled', passed: false, outcome };
  if (check.failIf === undefined) return { ran: true, passed: true, outcome };

  const match = new RegExp(check.failIf, 'm').exec(plainText(result.output.toString()));
  if (match)
    return { ran: true, passed: false, outcome: `its output matches failIf, at "${shorten(oneLine(match[0]), 80)}"` };
  if (result.dropped > 0)
    return { ran: true, passed: false, outcome: 'it printed too much for failIf to be tested on all of it' };
  return { ran: true, passed: true, outcome };
}
