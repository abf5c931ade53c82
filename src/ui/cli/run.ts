import { whenAborted } from '../../core/abort.ts';
import { SetupError } from '../../core/errors.ts';
import type { Run } from '../../core/ports.ts';
import { EXIT_CODES } from '../../core/result.ts';
import { taskResults } from '../../core/task-results.ts';
import { toJson } from '../../core/text.ts';
import { type Places, readRun, type StartOptions, start } from '../../entry/index.ts';
import { renderText } from '../../review/blocks.ts';
import { withoutHeldOut } from '../../review/held-out.ts';
import { packet } from '../../review/packet.ts';
import { askPerson, canAsk } from './approval.ts';
import { type Args, atMostOne } from './args.ts';
import { print, printJson, tell, textStyle } from './output.ts';
import { progress } from './progress.ts';
import { interruptedExit, watchSignals } from './signals.ts';
import { goalFromStdin, NO_GOAL, taskFrom } from './task.ts';

export async function run(args: Args): Promise<number> {
  atMostOne(args, ['json', 'events']);
  atMostOne(args, ['in-place', 'apply']);
  const { operand } = args;
  const task = await taskFrom(args, { fields: operand === undefined || operand === '-' ? {} : { goal: operand } });
  const mayBePiped = operand === undefined && !args.has('contract') && !task.contract.goal && !process.stdin.isTTY;
  if (operand === '-' || mayBePiped) task.contract.goal = await goalFromStdin();
  // Someone at a terminal who only wants to see the checks need not make up a goal.
  const isLooking = args.has('dry-run') && process.stdin.isTTY && !args.has('contract');
  if (!task.contract.goal && !isLooking) throw new SetupError(NO_GOAL);
  if (args.has('dry-run')) return (await import('./dry-run.ts')).dryRun(task, args);
  const whole = task.contract.bestOf ? await (await import('./team.ts')).withCandidates(args, task) : task;
  return carryOut(task.places, args, (options) => start(whole, options));
}

/** Starts the run, shows it, and gives the exit code. */
export async function carryOut(
  places: Places,
  args: Args,
  begin: (options: StartOptions) => Promise<Run>,
): Promise<number> {
  const signal = watchSignals();
  const started = await begin({ signal, notify: tell, canAsk: canAsk() }).catch((error) =>
    signal.aborted ? undefined : Promise.reject(error),
  );
  if (!started) return interruptedExit(signal) ?? 2;
  whenAborted(signal, () =>
    started.send({ command: 'cancel', why: `${signal.reason} was received. The work so far is in the patch.` }),
  );

  const isQuiet = args.has('hide-held-out') && started.state.started.contract.checks.some(({ hidden }) => hidden);
  const follow = async (): Promise<void> => {
    const display = (started.state.started.group ? (await import('./board.ts')).board : progress)(started.state);
    for await (const event of started.events()) {
      if (!isQuiet) display.show(event);
      if (args.has('events') && event.type !== 'streamed') print(`${toJson(event)}\n`);
      if (event.type === 'asked')
        started.send({ command: 'answer', grant: await display.aside(() => askPerson(event, started.done)) });
    }
    display.close();
  };
  const [result] = await Promise.all([started.done, follow()]);
  const tasks = started.state.started.group?.kind === 'fleet' ? taskResults(started.state) : undefined;
  const isWhole = !result.leftOut?.length;
  const applies = args.has('apply') && result.verdict === 'verified' && isWhole && !signal.aborted;
  if (args.has('apply') && !applies)
    tell(`Not applied: --apply takes only a verified patch${isWhole ? '' : ' of every task'}.`);
  try {
    if (applies) await (await import('./apply.ts')).applyRun(places, result.run, { signal });
  } finally {
    report(places, result.run, tasks ? { version: 1, tasks, merged: result } : result, args);
  }
  return interruptedExit(signal) ?? EXIT_CODES[isWhole || result.verdict === 'stopped' ? result.verdict : 'failed'];
}

function report(places: Places, run: string, result: object, args: Args): void {
  if (args.has('events')) print(`${toJson(result)}\n`);
  else if (args.has('json')) printJson(result);
  else {
    const record = readRun(places.runs, run);
    print(`\n${renderText(packet(args.has('hide-held-out') ? withoutHeldOut(record) : record, true), textStyle())}`);
  }
}
