// `assay export`: a record as a bundle, or as the JSON that other tools read. An evaluation exports SWE-bench predictions.

import { createWriteStream, existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { locatePlaces, type Places } from '../../../config/places.ts';
import { readReport } from '../../../eval/report.ts';
import { findRun, type RecordWithEvents, readRun } from '../../../record/runs.ts';
import { atif } from '../../../report/exports/atif.ts';
import { otlp } from '../../../report/exports/otlp.ts';
import type { Exported } from '../../../report/exports/source.ts';
import { prediction } from '../../../report/exports/swe-bench.ts';
import { bundle, sealedRun } from '../../../run/after/records.ts';
import { codeOf, messageOf, Refusal, SetupError } from '../../../util/errors.ts';
import { count, toJson } from '../../../util/text.ts';
import type { Args } from '../args.ts';
import { printNotice } from '../output.ts';

const FORMATS = ['bundle', 'atif', 'otlp', 'swe-bench'];

export async function exportRun(args: Args): Promise<number> {
  const format = args.value('format');
  if (format === undefined || !FORMATS.includes(format))
    throw new SetupError(
      `${format === undefined ? 'No format is given' : `There is no format "${format}"`}. Pass --format and one of: ${FORMATS.join(', ')}.`,
    );
  if (args.has('instance') && format !== 'swe-bench')
    throw new SetupError('--instance goes only with --format swe-bench. Leave it out.');
  const places = locatePlaces(process.cwd(), process.env);
  const isEvaluation = args.operand !== undefined && existsSync(join(args.operand, 'trials.jsonl'));
  const runExporter = format === 'bundle' ? asBundle : asJson;
  const exporter = isEvaluation ? asPredictions : runExporter;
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
  printNotice(`${file === undefined ? `The export of ${run} went to stdout` : `Wrote ${file}`}. ${remark}`);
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

async function asJson(places: Places, args: Args): Promise<Exported> {
  const named = await sourceOf(places, findRun(places.runs, args.operand));
  const source = args.value('format') === 'swe-bench' ? named : await runWithConversation(places, named);
  const { started, finished } = source.state;
  const status = finished
    ? `Its verdict is ${finished.result.verdict}.`
    : 'It is still running, or was killed, so it has no verdict and no seal.';
  const exported = (value: object, remark: string, indent?: number): Exported => ({
    run: started.run,
    content: [`${portableJson(value, indent)}\n`],
    remark: `${status} ${remark}`,
  });
  if (args.value('format') === 'atif') return exported(atif(source), 'The trajectory holds the whole conversation.', 2);
  if (args.value('format') === 'otlp') return exported(otlp(source), 'The trace holds no prompt, source or output.');

  if (!finished)
    throw new Refusal(
      `Run ${started.run} has not finished, so it has no patch. If it was killed, \`assay resume\` it.`,
    );
  const instance = args.value('instance') ?? basename(started.repository);
  if (!instance.trim()) throw new SetupError('--instance needs an id, such as django__django-11099.');
  return exported(
    prediction(source, readFileSync(join(source.folder, 'patch.diff')), instance),
    `The instance is ${instance}${args.has('instance') ? '' : ", after the repository's folder; --instance names another"}.`,
  );
}

/** A fleet or a best-of has a patch, and no conversation of its own. */
async function runWithConversation(places: Places, source: RecordWithEvents): Promise<RecordWithEvents> {
  const {
    started: { group, run },
    merging,
  } = source.state;
  if (!group) return source;
  if (group.kind === 'best-of' && merging.deciders[0])
    return sourceOf(places, findRun(places.runs, merging.deciders[0]));
  throw new SetupError(`Run ${run} only led other runs. Export one of those: \`assay show ${run}\` lists them.`);
}

/** A killed run is the one whose trace is most wanted. With no verdict, it claims nothing that a seal would back. */
async function sourceOf(places: Places, run: string): Promise<RecordWithEvents> {
  const unsealed = existsSync(join(places.runs, run, 'seal.json')) ? undefined : readRun(places.runs, run);
  return unsealed && !unsealed.state.finished ? unsealed : sealedRun(places, basename(run));
}

/** Strict readers refuse half of a surrogate pair, which can only be inside a string. */
const portableJson = (value: object, indent?: number): string =>
  toJson(value, indent).replace(/\\(\\|ud[89a-f]..)/g, (sequence) => (sequence === '\\\\' ? sequence : '\\ufffd'));

/** An evaluation's patches, as the predictions file that SWE-bench's harness reads. */
async function asPredictions(places: Places, args: Args): Promise<Exported> {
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
