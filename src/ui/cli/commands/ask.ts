// `assay ask`: a read-only answer to a question.
import { start } from '../../../run/start.ts';
import { asQuestion } from '../../../schema/contract.ts';
import { SetupError } from '../../../util/errors.ts';
import { type Args, atMostOne } from '../args.ts';
import { goalFromStdin, taskFrom } from '../task.ts';
import { runAndReport } from './run.ts';

export async function ask(args: Args): Promise<number> {
  atMostOne(args, ['json', 'events']);
  const isPiped = args.operand === '-' || (args.operand === undefined && !process.stdin.isTTY);
  const goal = isPiped ? await goalFromStdin() : args.operand?.trim();
  if (!goal)
    throw new SetupError('There is no question. Give one as in `assay ask "where is paging done?"`, or on stdin.');
  const task = await taskFrom(args, { fields: { goal } });
  const { work, explore } = task.choices;
  const contract = { ...asQuestion(task.contract), scope: [], protect: [] };
  return runAndReport(task.places, args, (options) =>
    start({ ...task, contract, choices: { work, explore } }, options),
  );
}
