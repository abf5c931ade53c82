// A job and its record as commits, and what each must be on arrival.

import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { auditFolder } from '../../record/audit.ts';
import { readRecord } from '../../record/runs.ts';
import type { Job } from '../../schema/children.ts';
import { type Contract, lockedObjects, termsOf } from '../../schema/contract.ts';
import type { TreeId } from '../../schema/evidence.ts';
import type { ModelChoices } from '../../schema/messages.ts';
import { secretsOf } from '../../secrets/in-contract.ts';
import { messageOf, SetupError } from '../../util/errors.ts';
import { treeWithPatch, unpack } from '../../workspace/git/packs.ts';
import type { Store } from '../../workspace/git/store.ts';
import { putObject, treeHolding } from '../../workspace/git/trees.ts';
import { commitOf, OBJECT_ID, treeOfFolder, writeOut } from './git-remote.ts';
import { type Spent, sumOf, type Ticket } from './queue.ts';

export interface JobPackage {
  version: 1;
  job: Job;
  origin: TreeId;
  /** A scripted model's `script` is its text, as a worker reads no file that a job names. */
  choices: ModelChoices;
}

export const RunId = v.pipe(v.string(), v.regex(/^\d{8}-\d{6}-[\da-z]{4}$/));

const objectsOf = ({ job: { base, head = base, contract }, origin }: JobPackage): string[] => [
  base,
  head,
  origin,
  ...lockedObjects(contract.checks),
];

/** A job as the remote has it. Each has a key of its own, so the nonce can be fixed. */
interface Encrypted {
  version: 2;
  data: string;
  tag: string;
}

const CIPHER = 'aes-256-gcm';
const NONCE = Buffer.alloc(12);

function encrypt(jobPackage: JobPackage, key: string): Encrypted {
  const cipher = createCipheriv(CIPHER, Buffer.from(key, 'hex'), NONCE);
  const data = Buffer.concat([cipher.update(JSON.stringify(jobPackage)), cipher.final()]);
  return { version: 2, data: data.toString('base64'), tag: cipher.getAuthTag().toString('base64') };
}

function decrypt({ data, tag }: Encrypted, key: string): JobPackage {
  const cipher = createDecipheriv(CIPHER, Buffer.from(key, 'hex'), NONCE).setAuthTag(Buffer.from(tag, 'base64'));
  return JSON.parse(Buffer.concat([cipher.update(data, 'base64'), cipher.final()]).toString());
}

type PackedJob = Pick<Ticket, 'commit' | 'key'>;

export async function packJob(store: Store, job: Job, origin: TreeId, choices: ModelChoices): Promise<PackedJob> {
  const jobPackage: JobPackage = { version: 1, job, origin, choices };
  const key = randomBytes(32).toString('hex');
  const objects = Object.fromEntries(objectsOf(jobPackage).map((object) => [object, object]));
  const tree = await treeHolding(store, { ...objects, 'job.json': await putJson(store, encrypt(jobPackage, key)) });
  return { commit: await commitOf(store, tree, await commitOf(store, origin)), key };
}

const putJson = (store: Store, value: object): Promise<string> => putObject(store, Buffer.from(JSON.stringify(value)));

export const withScripts = (choices: ModelChoices): ModelChoices =>
  JSON.parse(
    JSON.stringify(choices, (key, value) => (key === 'script' && value ? readFileSync(value, 'utf8') : value)),
  );

export async function readJob(store: Store, { commit, key = '' }: PackedJob): Promise<JobPackage> {
  const sent: JobPackage | Encrypted = JSON.parse(
    (await store.run(['cat-file', 'blob', `${commit}:job.json`])).toString(),
  );
  const jobPackage = sent.version === 2 ? decrypt(sent, key) : sent;
  if (jobPackage.version !== 1) throw new SetupError('The job is of a later format. Upgrade assay on the worker.');
  const { run, kind, contract } = jobPackage.job;
  // These become paths and git's arguments.
  const isSound = v.is(RunId, run) && objectsOf(jobPackage).every((object) => OBJECT_ID.test(object));
  if (!isSound || !['task', 'repair'].includes(kind) || !bringsItsFiles(contract))
    throw new SetupError('The job is malformed.');
  return jobPackage;
}

/** Otherwise they would be read from the worker's disk. */
const bringsItsFiles = ({ checks }: Contract): boolean =>
  checks.every(({ hidden, expect, locked }) => (!hidden || locked?.heldOut) && (!expect?.file || locked?.reference));

/** `lost` is the spending that no record in the answer has. */
const packAnswer = async (store: Store, entries: Record<string, string>, lost: Spent): Promise<string> =>
  commitOf(store, await treeHolding(store, { ...entries, 'lost.json': await putJson(store, lost) }));

export const packRecord = async (store: Store, folder: string, lost: Spent): Promise<string> =>
  packAnswer(store, { record: await treeOfFolder(store, folder, `${folder}-index`) }, lost);

/** Why there is no record. It can quote the job, so it too stays out of the queue. */
export const packFault = async (store: Store, text: string, lost: Spent): Promise<string> =>
  packAnswer(store, { fault: await putObject(store, Buffer.from(text)) }, lost);

const Amount = v.pipe(v.number(), v.finite(), v.minValue(0));

export const lostIn = (store: Store, commit: string): Promise<Spent> =>
  store
    .run(['cat-file', 'blob', `${commit}:lost.json`])
    .then((text) => v.parse(v.object({ turns: Amount, cost: Amount }), JSON.parse(text.toString())))
    .catch(() => sumOf());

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
    const [recorded, asked] = [started, job].map(({ contract }) => termsOf(secrets.maskValue(contract)));
    if (!isOfJob || recorded !== asked) throw new Error('it is of another job.');
    await unpack(store, folder);
    if (
      !finished.tree ||
      (await treeWithPatch(store, draft, job.base, readFileSync(join(folder, 'patch.diff')))) !== finished.tree
    )
      throw new Error('its patch does not lead to the tree that was checked.');
    return folder;
  } catch (error) {
    throw new Error(`The record that a worker sent was refused: ${messageOf(error)}`);
  }
}
