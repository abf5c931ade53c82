// The exports that other tools read.

import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Places } from '../../config/places.ts';
import { findRun, type RecordWithEvents, readRun } from '../../record/runs.ts';
import { atif } from '../../report/exports/atif.ts';
import { otlp } from '../../report/exports/otlp.ts';
import type { Exported } from '../../report/exports/source.ts';
import { prediction } from '../../report/exports/swe-bench.ts';
import { sealedRun } from '../../run/after/records.ts';
import { Refusal, SetupError } from '../../util/errors.ts';
import { toJson } from '../../util/text.ts';
import type { Args } from './args.ts';

export async function asJson(places: Places, args: Args): Promise<Exported> {
  const named = await sourceOf(places, findRun(places.runs, args.operand));
  const source = args.value('format') === 'swe-bench' ? named : await speaker(places, named);
  const { started, finished } = source.state;
  const standing = finished
    ? `Its verdict is ${finished.result.verdict}.`
    : 'It is still going, or was killed, so it has no verdict and no seal.';
  const exported = (value: object, remark: string, indent?: number): Exported => ({
    run: started.run,
    content: [`${portableJson(value, indent)}\n`],
    remark: `${standing} ${remark}`,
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
async function speaker(places: Places, source: RecordWithEvents): Promise<RecordWithEvents> {
  const {
    started: { group, run },
    children,
  } = source.state;
  if (!group) return source;
  if (group.kind === 'best-of' && children.deciders[0])
    return sourceOf(places, findRun(places.runs, children.deciders[0]));
  throw new SetupError(`Run ${run} only led other runs. Export one of those: \`assay show ${run}\` lists them.`);
}

/** A killed run is the one whose trace is most wanted. With no verdict, it claims nothing that a seal would back. */
async function sourceOf(places: Places, run: string): Promise<RecordWithEvents> {
  const unsealed = existsSync(join(places.runs, run, 'seal.json')) ? undefined : readRun(places.runs, run);
  return unsealed && !unsealed.state.finished ? unsealed : sealedRun(places, basename(run));
}

/** Strict readers refuse half of a surrogate pair, which can only be inside a string. */
export const portableJson = (value: object, indent?: number): string =>
  toJson(value, indent).replace(/\\(\\|ud[89a-f]..)/g, (sequence) => (sequence === '\\\\' ? sequence : '\\ufffd'));
