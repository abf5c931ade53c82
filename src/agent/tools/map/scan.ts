// What ripgrep says of the agent's files: what they define, and which words they use.

import { describeEnding } from '../../../sandbox/commands.ts';
import { LIMITS } from '../../../schema/limits.ts';
import { shellQuote } from '../../../util/text.ts';
import { KB, MB } from '../../../util/units.ts';
import type { ToolContext } from '../tool.ts';
import { LANGUAGES } from './languages.ts';

const TIMEOUT = 60;
export const MOST = { files: 30_000, symbols: 300_000, codeBytes: 32 * MB };
const BY_FILE = ['--heading', '--with-filename', '--null', '--text', '--no-unicode', '--crlf', '--max-columns=500'];
/** The patterns cannot tell these statements and imports from definitions. */
const STATEMENT = /^\s*(if|for|while|switch|catch|return|function|with)\s*\(|^\s*(else|return) |=\s*require\(/;
const GENERATED = String.raw`\s*(?://|#|/?\*|!).*(?:@generated|DO NOT EDIT)`;

export type Definition = { path: string; line: number; name: string; text: string; isHidden?: boolean };

/** One thread keeps the order, so a cut always falls in the same place. A file that cannot be read is passed over. */
export async function ripgrep({ sandbox, signal }: ToolContext, args: string[]): Promise<string> {
  const words = [sandbox.ripgrep, '--no-config', '--threads=1', ...args].map(shellQuote);
  const command = `${words.join(' ')} 2>/dev/null | head -c ${LIMITS.outputHeadBytes}`;
  const { ending, output } = await sandbox.exec(command, { timeout: TIMEOUT, signal });
  if (ending.how !== 'exit') throw new Error(`The map failed: ${describeEnding(ending, TIMEOUT)}. Use search instead.`);
  return output.toString();
}

/** Each file with its matching lines, a command's worth of names at a time. */
async function* matches(context: ToolContext, paths: string[], args: string[]): AsyncGenerator<[string, string]> {
  for (const rest = paths.map((path) => `./${path}`); rest.length > 0; ) {
    let size = 500;
    while (Buffer.byteLength(rest.slice(0, size).map(shellQuote).join(' ')) > 100 * KB) size >>= 1;
    const output = await ripgrep(context, [...BY_FILE, ...args, '--', ...rest.splice(0, size)]);
    for (const [, path = '', lines = ''] of output.matchAll(/\.\/([^\0]+)\0(.*?)(?:\n\r?\n|$)/gs)) yield [path, lines];
  }
}

export async function findDefinitions(context: ToolContext, paths: string[]): Promise<Definition[]> {
  const found: Definition[] = [];
  for (const [extensions, patterns, hidden] of LANGUAGES) {
    const own = paths.filter((path) => extensions.test(path));
    const names = patterns.map((_, index) => `\${${index + 1}}`).join('');
    const args = ['--line-number', `--replace=${names} $0`, `--regexp=^(?:${patterns.join('|')}|${GENERATED})`];
    for await (const [path, lines] of matches(context, own, args)) {
      // A first match with no name, near the top, is a generator's notice.
      for (const [, line, name = '', text = ''] of /^\d: /.test(lines) ? [] : lines.matchAll(/^(\d+):([^\s[]+) (.*)/gm))
        if (!STATEMENT.test(text)) found.push({ path, line: Number(line), name, text, isHidden: hidden?.test(text) });
      if (found.length >= MOST.symbols) return found;
    }
  }
  return found;
}

/** The words of each file, outside comment lines and strings, until there are enough to rank by. */
export async function* findWords(context: ToolContext, paths: string[]): AsyncGenerator<[string, Set<string>]> {
  let read = 0;
  for await (const [path, code] of matches(context, paths, ['-v', String.raw`-e^\s*(?:$|//|/?\*|#[\s']|!\s)`])) {
    yield [path, new Set(code.replace(/""".*?"""|"[^"$\n]*"|'[^'\n]*'/gs, ' ').match(/[\w$\x80-\uffff]+/g))];
    read += code.length;
    if (read > MOST.codeBytes) return;
  }
}
