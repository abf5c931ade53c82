// An evaluation's patches, as the predictions file that SWE-bench's harness reads.

import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Places } from '../../../config/places.ts';
import { readReport } from '../../../eval/read-report.ts';
import type { Exported } from '../../../report/exports/source.ts';
import { prediction } from '../../../report/exports/swe-bench.ts';
import { sealedRun } from '../../../run/after/records.ts';
import { Refusal, SetupError } from '../../../util/errors.ts';
import { count } from '../../../util/text.ts';
import type { Args } from '../args.ts';
import { portableJson } from '../export-json.ts';

export async function asPredictions(places: Places, args: Args): Promise<Exported> {
  const folder = resolve(args.operand as string);
  if (args.value('format') !== 'swe-bench' || args.has('instance'))
    throw new SetupError(`${folder} is an evaluation. Export it with --format swe-bench, and no --instance.`);
  const { results, harness, repeat, isComplete } = await readReport(folder);
  const lines: string[] = [];
  const remarks = [
    ...(isComplete ? [] : ['The evaluation did not finish.']),
    // The harness takes one patch for an instance, and the best of several would be chosen by the held-out tests.
    ...(repeat > 1 ? ["Each is its task's first trial."] : []),
  ];
  for (const { task, run, scoredBy = run } of results.filter(({ nth }) => nth === 1)) {
    const name = `${harness.agent === null ? 'assay' : 'other'}/${harness.model}`;
    const record = scoredBy && (await sealedRun({ ...places, runs: join(folder, 'runs') }, scoredBy));
    let line: object = { instance_id: task, model_patch: '' };
    try {
      if (record) line = prediction(record, readFileSync(join(record.folder, 'patch.diff')), task);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      remarks.push(`The patch for ${task} is not UTF-8, so it is left empty.`);
    }
    lines.push(`${portableJson({ ...line, model_name_or_path: name })}\n`);
  }
  return {
    run: folder,
    content: lines,
    remark: [`It holds ${count(lines.length, 'prediction')}.`, ...remarks].join(' '),
  };
}
