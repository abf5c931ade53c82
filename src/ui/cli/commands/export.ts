import { createWriteStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { locate, type Places } from '../../../config/places.ts';
import type { Exported } from '../../../report/exports/source.ts';
import { bundle, sealedRun } from '../../../run/after/records.ts';
import { codeOf, messageOf, SetupError } from '../../../util/errors.ts';
import type { Args } from '../args.ts';
import { asPredictions } from '../eval/predictions.ts';
import { asJson } from '../export-json.ts';
import { tell } from '../output.ts';

const FORMATS = ['bundle', 'atif', 'otlp', 'swe-bench'];

export async function exportRun(args: Args): Promise<number> {
  const format = args.value('format');
  if (format === undefined || !FORMATS.includes(format))
    throw new SetupError(
      `${format === undefined ? 'No format is given' : `There is no format "${format}"`}. Pass --format and one of: ${FORMATS.join(', ')}.`,
    );
  if (args.has('instance') && format !== 'swe-bench')
    throw new SetupError('--instance goes only with --format swe-bench. Leave it out.');
  const places = locate(process.cwd(), process.env);
  const exporter =
    args.operand !== undefined && existsSync(join(args.operand, 'trials.jsonl'))
      ? asPredictions
      : format === 'bundle'
        ? asBundle
        : asJson;
  const { run, content, remark, defaultFile } = await exporter(places, args);
  const file = args.value('output') ?? (process.stdout.isTTY ? defaultFile : undefined);
  try {
    await pipeline(content, file === undefined ? process.stdout : createWriteStream(file));
  } catch (error) {
    if (codeOf(error) === 'EPIPE') return 0; // the reader has had enough, as after `| head`
    throw new SetupError(
      `Cannot write ${file ?? 'to stdout'}: ${messageOf(error)}. Name a file in a folder that you can write to.`,
    );
  }
  tell(`${file === undefined ? `The export of ${run} went to stdout` : `Wrote ${file}`}. ${remark}`);
  return 0;
}

async function asBundle(places: Places, args: Args): Promise<Exported> {
  const record = await sealedRun(places, args.operand);
  const { run } = record.state.started;
  return {
    run,
    content: await bundle(record),
    remark: 'It holds the source, the conversation and any held-out files. `assay audit FILE` checks it.',
    defaultFile: `assay-${run}.tar.gz`,
  };
}
