import { shellQuote } from '../core/text.ts';

/** Why a file cannot be handled as text, and what to do instead; nothing if it can. */
export function notText(path: string, bytes: Buffer): string | undefined {
  const isUtf16 = /^(fffe|feff)/.test(bytes.toString('hex', 0, 2));
  if (!isUtf16 && !bytes.includes(0)) return undefined;
  const convert = `iconv -f UTF-16 -t UTF-8 ${shellQuote(path)}`;
  return isUtf16
    ? `${path} is UTF-16, which the file tools do not handle. In bash, convert it with \`${convert}\`, and back again afterwards.`
    : `${path} holds NUL bytes, so it is binary or UTF-16, which the file tools do not handle. If it is text, convert it in bash with \`${convert}\`.`;
}
