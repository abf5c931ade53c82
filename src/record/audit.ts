// Checks a record against its seal.

import { createPublicKey, type KeyObject, verify } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { attempt, SetupError } from '../util/errors.ts';
import { hashOfLine, ledgerFile } from './ledger.ts';
import {
  digestsOfFolder,
  envelopeOf,
  keyIdOf,
  PREDICATE_TYPE,
  publicKeyFile,
  SEAL_FILE,
  SIGNER_FILE,
  signedBytes,
} from './seal.ts';

export interface Audit {
  /** Each names a file. None means that the record is as it was sealed. */
  faults: string[];
  files: number;
  /** The SHA-256 of the public key. */
  signer: string | null;
  /** Why to believe that signer: `--key` named it, or it is this home's own. Anyone can make an `unknown` one. */
  trust: 'pinned' | 'own' | 'unknown';
}

const Envelope = v.object({
  payload: v.string(),
  signatures: v.tuple([v.object({ keyid: v.string(), sig: v.string() })]),
});
const Statement = v.object({
  predicateType: v.string(),
  subject: v.array(v.object({ name: v.string(), digest: v.object({ sha256: v.string() }) })),
});

const readKey = (file: string): KeyObject | undefined => attempt(() => createPublicKey(readFileSync(file)));

export async function auditFolder(folder: string, home: string, keyFile?: string): Promise<Audit> {
  const { changedLedger: _, ...audit } = await inspectSeal(folder, home, keyFile);
  return audit;
}

/** `changedLedger` is the one of the faults that says that the ledger differs from its seal. */
export async function inspectSeal(
  folder: string,
  home: string,
  keyFile?: string,
): Promise<Audit & { changedLedger?: string }> {
  const pinned = keyFile === undefined ? undefined : readKey(keyFile);
  if (keyFile !== undefined && !pinned)
    throw new SetupError(
      `--key ${keyFile} is not a public key in PEM. Ask the signer for the file keys/${SIGNER_FILE} of their assay home.`,
    );
  const found = await digestsOfFolder(folder);
  const failed = (fault: string): Audit => ({ faults: [fault], files: 0, signer: null, trust: 'unknown' });
  if (!found.has(SEAL_FILE))
    return failed(`${SEAL_FILE} is missing. A run that is still running, or was killed, has no seal.`);
  const bytes = found.get(SEAL_FILE) ? attempt(() => readFileSync(join(folder, SEAL_FILE))) : undefined;
  const envelope = attempt(() => v.parse(Envelope, JSON.parse(String(bytes))));
  const payload = Buffer.from(envelope?.payload ?? '', 'base64');
  const statement = attempt(() => v.parse(Statement, JSON.parse(payload.toString())));
  if (!envelope || !statement) return failed(`${SEAL_FILE} is changed: it is not a signed statement.`);

  const faults: string[] = [];
  const [{ keyid, sig }] = envelope.signatures;
  const signature = Buffer.from(sig, 'base64');
  const sealed = new Map(statement.subject.map(({ name, digest }) => [name, digest.sha256]));
  const key = found.get(SIGNER_FILE) ? readKey(join(folder, SIGNER_FILE)) : undefined;
  const isSigned =
    key?.asymmetricKeyType === 'ed25519' &&
    keyIdOf(key) === keyid &&
    verify(null, signedBytes(payload), key, signature);
  if (!isSigned || !bytes?.equals(Buffer.from(envelopeOf(payload, keyid, signature)))) {
    // Nothing that an unsigned statement says about other files is worth repeating.
    const isKeyAltered = found.get(SIGNER_FILE) !== sealed.get(SIGNER_FILE) && (!key || keyIdOf(key) !== keyid);
    return failed(
      isKeyAltered
        ? `${SIGNER_FILE} is ${found.has(SIGNER_FILE) ? 'changed' : 'missing'}, so the seal cannot be checked.`
        : `${SEAL_FILE} is changed: its signature does not hold.`,
    );
  }
  if (statement.predicateType !== PREDICATE_TYPE)
    faults.push(`${SEAL_FILE} is of the format ${statement.predicateType}. Upgrade assay.`);
  if (pinned && keyIdOf(pinned) !== keyid)
    faults.push(`${SEAL_FILE} is signed by the key ${keyid}, and not by the one in ${keyFile}.`);
  let changedLedger: string | undefined;
  for (const [name, digest] of sealed) {
    if (found.get(name) === digest) continue;
    if (!found.has(name)) faults.push(`${name} is missing.`);
    else if (name === 'ledger.jsonl' && found.get(name)) {
      changedLedger = `${name} is changed${whereChanged(folder)}.`;
      faults.push(changedLedger);
    } else faults.push(`${name} is changed.`);
  }
  const isEmptied = (name: string): boolean =>
    [...sealed.keys()].some((other) => other.startsWith(`${name}/`)) && existsSync(`${join(folder, name)}/`);
  for (const name of found.keys())
    if (!sealed.has(name) && name !== SEAL_FILE && !isEmptied(name))
      faults.push(`${name} is added: the seal does not cover it.`);

  const ownKey = readKey(publicKeyFile(home));
  let trust: Audit['trust'] = 'unknown';
  if (pinned && keyIdOf(pinned) === keyid) trust = 'pinned';
  else if (ownKey && keyIdOf(ownKey) === keyid) trust = 'own';
  return { faults, files: sealed.size, signer: keyid, trust, changedLedger };
}

function whereChanged(folder: string): string {
  const lines = readFileSync(ledgerFile(folder), 'utf8').replace(/\n$/, '').split('\n');
  return ` ${whereChainBreaks(lines) ?? `at its end, line ${lines.length} or after`}`;
}

/** Each line holds the hash of the one before, which places a change. */
export function whereChainBreaks(lines: string[]): string | undefined {
  const links = lines.map((line) => attempt(() => ({ prev: JSON.parse(line).prev })));
  const isLinked = (index: number): boolean =>
    index >= lines.length || links[index]?.prev === (index > 0 ? hashOfLine(lines[index - 1] as string) : undefined);
  const first = lines.findIndex((_, index) => !links[index] || !isLinked(index));
  if (first < 0) return undefined;
  // A line whose own link is wrong also breaks the next one's.
  return !links[first] || first === 0 || !isLinked(first + 1)
    ? `at line ${first + 1}`
    : `at line ${first}, or between it and the next`;
}
