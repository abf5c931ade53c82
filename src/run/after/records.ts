// Finding a sealed record: to hand it on, or to tell where a file came from.

import { join, relative, resolve } from 'node:path';
import { assayHome, realPath } from '../../config/home.ts';
import { locatePlaces, type Places } from '../../config/places.ts';
import { type Audit, auditFolder } from '../../record/audit.ts';
import { findRun, type RecordWithEvents, type RunRecord, readRun } from '../../record/runs.ts';
import { type FileOrigin, originsOf } from '../../record/why.ts';
import { attempt, Refusal } from '../../util/errors.ts';

export const sealOf = ({ folder }: RunRecord, env: NodeJS.ProcessEnv): Promise<Audit> =>
  auditFolder(folder, assayHome(env));

/** A record that is fit to hand on. */
export async function sealedRun(places: Places, prefix: string | undefined): Promise<RecordWithEvents> {
  const run = findRun(places.runs, prefix);
  const [fault] = (await auditFolder(join(places.runs, run), places.home)).faults;
  if (fault) throw new Refusal(`Run ${run} does not match its seal, so it was not exported: ${fault}`);
  return readRun(places.runs, run);
}

export const bundle = async ({ folder }: RunRecord): Promise<AsyncIterable<Buffer>> =>
  (await import('../../record/bundle.ts')).bundleOf(folder);

export async function why(
  cwd: string,
  env: NodeJS.ProcessEnv,
  file: string,
): Promise<(FileOrigin & Pick<Audit, 'faults'>)[]> {
  const path = realPath(resolve(cwd, file));
  const home = assayHome(env);
  const places = attempt(() => locatePlaces(cwd, env));
  const origins = await originsOf(path, home, places && { runs: places.runs, path: relative(places.repository, path) });
  return Promise.all(
    origins
      .slice(0, 10)
      .map(async (origin) => ({ ...origin, faults: (await auditFolder(origin.record.folder, home)).faults })),
  );
}
