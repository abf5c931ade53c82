// Decodes a file of settings, and refuses one that is not text.
import { SetupError } from '../../util/errors.ts';
import { decodeLeniently } from '../../util/text.ts';

/** For settings, where a garbled character could change a command or a path. */
export async function decodeText(bytes: Buffer, source: string): Promise<string> {
  const text = await decodeLeniently(bytes);
  const damage = text.search(/[\ufffd\0]/);
  if (damage < 0) return text;
  throw new SetupError(
    `${source}, line ${text.slice(0, damage).split('\n').length}: this is not UTF-8 text. Save it as UTF-8.`,
  );
}
