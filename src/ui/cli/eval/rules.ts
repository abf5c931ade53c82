// `eval --rules`: the suite again with each rule left out, to find those that no longer help.

import { differenceOf, MEASURES } from '../../../eval/compare.ts';
import { describeP, percent } from '../../../eval/describe.ts';
import { isScored } from '../../../eval/report.ts';
import { type Block, renderText } from '../../../report/blocks.ts';
import { EXIT_CODES } from '../../../schema/result.ts';
import { SetupError } from '../../../util/errors.ts';
import { listSome } from '../../../util/text.ts';
import type { Args } from '../args.ts';
import { print, printJson, tell, textStyle } from '../output.ts';
import { cutShort, type Session } from './session.ts';

export async function testRules(args: Args, session: Session): Promise<number> {
  const { variant, repeat } = session;
  if (session.rules.length === 0)
    throw new SetupError(
      "No task's prompt has a learnt rule, an accepted lesson or a tuned instruction, so there is none to leave out.",
    );
  const whole = await session.evaluate(variant, [1, repeat]);
  const rules = [];
  for (const rule of session.rules) {
    const { results, isComplete } = await session.evaluate({ ...variant, without: [...variant.without, rule.id] }, [
      1,
      repeat,
    ]);
    if (!isComplete) return cutShort(session);
    const [unscored] = [...whole.results, ...results].filter((trial) => !isScored(trial));
    if (unscored) {
      tell(
        `No rule is judged while a trial is unscored, and the same command tries those again. ${unscored.reasons[0]?.message}`,
      );
      return EXIT_CODES.stopped;
    }
    const solved = differenceOf(results, whole.results, MEASURES.solved);
    // One task is enough to keep a rule, as it may be the very case that the rule was written for.
    rules.push({ ...rule, helps: solved.after > solved.before, solved });
  }
  session.trialStore.finish();
  const blocks = rules.flatMap(({ id, text, kept, origin, helps, solved: { before, after, higher, p } }): Block[] => [
    { heading: `${id}, in ${kept}: ${helps ? 'still helps' : 'no longer helps on this suite'}` },
    { verbatim: text },
    { line: [`Solved ${percent(after)} with it and ${percent(before)} without (${describeP(p)}).`] },
    ...(higher.length > 0 ? [{ line: [`Worse without it: ${listSome(higher)}`] }] : []),
    ...(origin ? [{ line: [`It answers ${origin}.`] }] : []),
  ]);
  if (args.has('json')) printJson({ version: 1, harness: whole.harness, rules });
  else print(renderText(blocks, textStyle()).trimStart());
  return 0;
}
