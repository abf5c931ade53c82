// Reads one untracked file for credentials.

import { isUtf8 } from 'node:buffer';
import { closeSync, constants, openSync, readSync } from 'node:fs';
import { hasOnlyPublicContent, isCode, isCredentialFile, suspicionOf } from '../../secrets/credential-files.ts';
import { type Credential, credentialsIn, isPlainSettings } from '../../secrets/credentials.ts';
import { attempt } from '../../util/errors.ts';
import { decodeLeniently } from '../../util/text.ts';
import { KB } from '../../util/units.ts';

export interface Reading {
  credentials: Credential[];
  /** Its name alone is reason enough to withhold it. */
  isNamed: boolean;
  isText: boolean;
  /** Its name is all that speaks against it. */
  isPlain: boolean;
}

/** Enough to tell text from other data. It is all that is read of a very large file. */
export const HEAD_BYTES = 8 * KB;

/** ELF and Mach-O, for a built program called `token`; and a zip, which is what Keynote's `.key` is. */
const PROGRAM_OR_SLIDES = /^(7f454c46|cffaedfe|504b0304)/;

/** Reads the first `bytes` of `source`, and judges them as those of a file called `name`. */
export async function readForCredentials(source: Buffer, name: string, bytes: number): Promise<Reading> {
  const suspicion = suspicionOf(name);
  const head = readStart(source, Math.min(bytes, HEAD_BYTES));
  const isUtf16 = /^(fffe|feff)/.test(head.toString('hex', 0, 2));
  if (head.includes(0) && !isUtf16) {
    const isNamed = isCredentialFile(name) && !PROGRAM_OR_SLIDES.test(head.toString('hex', 0, 4));
    return { credentials: [], isNamed, isText: false, isPlain: false };
  }

  const content = bytes > HEAD_BYTES ? readStart(source, bytes) : head;
  const text = isUtf8(content) ? content.toString() : await decodeLeniently(content);
  const isOpen = hasOnlyPublicContent(name, text);
  const credentials = await credentialsIn(text, isOpen ? 'text' : suspicion, isCode(name));
  const isNamed = isCredentialFile(name) && !isOpen;
  return { credentials, isNamed, isText: true, isPlain: isNamed && isPlainSettings(text) };
}

/** Empty if it cannot be read. A pipe or a link that has taken the file's place leads nowhere. */
function readStart(path: Buffer, size: number): Buffer {
  const file = attempt(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW));
  if (file === undefined) return Buffer.alloc(0);
  const bytes = Buffer.allocUnsafe(size);
  const length = attempt(() => readSync(file, bytes, 0, size, 0)) ?? 0;
  closeSync(file);
  return bytes.subarray(0, length);
}
