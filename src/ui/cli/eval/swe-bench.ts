// `assay eval --from-swe-bench`.

import { locate } from '../../../config/places.ts';
import { casesFromSweBench } from '../../../eval/swe-bench/import.ts';
import { SetupError } from '../../../util/errors.ts';
import { count, listSome, shellQuote } from '../../../util/text.ts';
import type { Args } from '../args.ts';
import { printJson, tell } from '../output.ts';

export async function addFromSweBench(args: Args): Promise<number> {
  const [suite, file, [check, ...more]] = [args.operand, args.value('from-swe-bench') as string, args.values('check')];
  if (suite === undefined)
    throw new SetupError('Name the suite to add to, as in: assay eval ../evals --from-swe-bench instances.jsonl');
  if (more.length > 0 || check?.trim() === '')
    throw new SetupError('With --from-swe-bench, give --check once: the runner, such as "python -m pytest".');
  const places = locate(process.cwd(), process.env);
  const request = { suite, file, ids: args.values('instance'), check };
  const { written, kept, lacking } = await casesFromSweBench(places, process.env, request);
  if (args.has('json')) printJson({ version: 1, added: written, kept, skipped: lacking });
  tell(`Wrote ${count(written.length, 'task')} to ${suite}.`);
  if (kept.length > 0)
    tell(`Left ${count(kept.length, 'instance')} that it has already. Remove a task's folder to make it again.`);
  if (lacking.length > 0)
    tell(
      `Skipped ${count(lacking.length, 'instance')} whose base_commit this clone lacks: ${listSome(lacking)}. \`git fetch\`, or run this again in each one's repository.`,
    );
  tell(`With the project's packages installed, test the suite with: assay eval ${shellQuote(suite)} --validate`);
  return 0;
}
