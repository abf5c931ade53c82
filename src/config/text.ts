import { SetupError } from '../core/errors.ts';

/** Text as editors save it: UTF-8, or UTF-16 with its byte order mark, with any line ends. */
export async function decodeLeniently(bytes: Buffer): Promise<string> {
  const { legacyHookDecode } = await import('@exodus/bytes/encoding-lite.js');
  return legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
}

/** For settings, where a garbled character could change a command or a path. */
export async function decodeText(bytes: Buffer, source: string): Promise<string> {
  const text = await decodeLeniently(bytes);
  const damage = text.search(/[\ufffd\0]/);
  if (damage < 0) return text;
  throw new SetupError(
    `${source}, line ${text.slice(0, damage).split('\n').length}: this is not UTF-8 text. Save it as UTF-8.`,
  );
}
