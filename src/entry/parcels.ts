// A job and its record as commits, and what each must be on arrival.

import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { type Contract, lockedObjects, termsOf } from '../core/contract.ts';
import { secretsOf } from '../core/contract-secrets.ts';
import type { Job } from '../core/crew.ts';
import { messageOf, SetupError } from '../core/errors.ts';
import type { TreeId } from '../core/events.ts';
import type { ModelChoices } from '../core/model.ts';
import { auditFolder } from '../record/audit.ts';
import { readRecord } from '../record/runs.ts';
import { patched, unpack } from '../workspace/packs.ts';
import { commitOf, OBJECT_ID, treeOfFolder, writeOut } from '../workspace/remote.ts';
import type { Store } from '../workspace/store.ts';
import { putObject, treeHolding } from '../workspace/trees.ts';

export interface Order {
  version: 1;
  job: Job;
  origin: TreeId;
  /** A scripted model's `script` is its text, as a worker reads no file that a job names. */
  choices: ModelChoices;
}

export const RunId = v.pipe(v.string(), v.regex(/^\d{8}-\d{6}-[\da-z]{4}$/));

const objectsOf = ({ job: { base, head = base, contract }, origin }: Order): string[] => [
  base,
  head,
  origin,
  ...lockedObjects(contract.checks),
];

export async function packOrder(store: Store, job: Job, origin: TreeId, choices: ModelChoices): Promise<string> {
  const order: Order = { version: 1, job, origin, choices };
  const text = JSON.stringify(order);
  const objects = Object.fromEntries(objectsOf(order).map((object) => [object, object]));
  const tree = await treeHolding(store, { ...objects, 'job.json': await putObject(store, Buffer.from(text)) });
  return commitOf(store, tree, await commitOf(store, origin));
}

export const withScripts = (choices: ModelChoices): ModelChoices =>
  JSON.parse(
    JSON.stringify(choices, (key, value) => (key === 'script' && value ? readFileSync(value, 'utf8') : value)),
  );

export async function readOrder(store: Store, commit: string): Promise<Order> {
  const order: Order = JSON.parse((await store.run(['cat-file', 'blob', `${commit}:job.json`])).toString());
  if (order.version !== 1) throw new SetupError('The job is of a later format. Upgrade assay on the worker.');
  const { run, kind, contract } = order.job;
  // These become paths and git's arguments.
  const isSound = v.is(RunId, run) && objectsOf(order).every((object) => OBJECT_ID.test(object));
  if (!isSound || !['task', 'repair'].includes(kind) || !bringsItsFiles(contract))
    throw new SetupError('The job is malformed.');
  return order;
}

/** Otherwise they would be read from the worker's disk. */
const bringsItsFiles = ({ checks }: Contract): boolean =>
  checks.every(({ hidden, expect, locked }) => (!hidden || locked?.heldOut) && (!expect?.file || locked?.reference));

export const packRecord = async (store: Store, folder: string): Promise<string> =>
  commitOf(store, await treeHolding(store, { record: await treeOfFolder(store, folder, `${folder}-index`) }));

/** Why there is no record. It can quote the job, so it too stays out of the queue. */
export const packFault = async (store: Store, text: string): Promise<string> =>
  commitOf(store, await treeHolding(store, { fault: await putObject(store, Buffer.from(text)) }));

/** Lays the record out in `draft`/record, and puts its trees in the store. Throws unless it is whole, and of this job. */
export async function unpackRecord(
  store: Store,
  commit: string,
  job: Job,
  draft: string,
  home: string,
): Promise<string> {
  const fault = await store.run(['cat-file', 'blob', `${commit}:fault`]).catch(() => undefined);
  if (fault) throw new Error(fault.toString().slice(0, 4000));
  const folder = `${draft}/record`;
  try {
    mkdirSync(folder);
    await writeOut(store, `${commit}:record`, folder, `${draft}/index`);
    const [broken] = (await auditFolder(folder, home)).faults;
    if (broken) throw new Error(broken);
    const { started, finished } = readRecord(folder).state;
    const isOfJob = started.run === job.run && finished?.result.run === job.run && started.base === job.base;
    const secrets = await secretsOf(job.contract);
    const [recorded, asked] = [started, job].map(({ contract }) => termsOf(secrets.inValue(contract)));
    if (!isOfJob || recorded !== asked) throw new Error('it is of another job.');
    await unpack(store, folder);
    if (
      !finished.tree ||
      (await patched(store, draft, job.base, readFileSync(join(folder, 'patch.diff')))) !== finished.tree
    )
      throw new Error('its patch does not lead to the tree that was checked.');
    return folder;
  } catch (error) {
    throw new Error(`The record that a worker sent was refused: ${messageOf(error)}`);
  }
}
