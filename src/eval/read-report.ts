// A stored report, read back.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { attempt, messageOf, SetupError } from '../util/errors.ts';
import { decodeLeniently } from '../util/text.ts';
import type { Report } from './schema.ts';
import { isTrialStore } from './trial-store.ts';

const [whole, list] = [v.looseObject({}), v.array(v.looseObject({}))];
/** As much as its readers rest on. */
const Shape = v.object({
  harness: v.object({ model: v.string(), settings: whole, prompts: whole, tools: v.array(v.string()) }),
  ...{ usage: whole, perSolved: whole, passAtK: list, passAllK: list },
  tasks: v.array(v.object({ name: v.string(), perSolved: whole })),
  results: v.array(v.object({ task: v.string(), usage: whole, reasons: list })),
});

export const isReport = (path: string): boolean => isTrialStore(path) || (path.endsWith('.json') && existsSync(path));

/** `path` is an evaluation's folder, or a file with its JSON. */
export async function readReport(path: string): Promise<Report> {
  const file = isTrialStore(path) ? join(path, 'report.json') : path;
  let text: string;
  try {
    text = await decodeLeniently(readFileSync(file));
  } catch (error) {
    throw new SetupError(`Cannot read the report ${file}: ${messageOf(error)}. An evaluation writes it when it ends.`);
  }
  const report = attempt(() => JSON.parse(text));
  if (typeof report?.version === 'number' && report.version > 1)
    throw new SetupError(`${file} was written by a newer assay. Upgrade to read it.`);
  if (!v.is(Shape, report as unknown))
    throw new SetupError(
      `${file} is not a report. Name an evaluation's folder, or what \`assay eval --json\` printed.`,
    );
  // It may have been moved.
  const folder = [path, join(path, '..')].find(isTrialStore) ?? report.folder;
  return { ...report, folder };
}
