import { readFileSync, statSync } from 'node:fs';
import { CORE_SCHEMA, loadAll, Schema, YAMLException } from 'js-yaml';
import { codeOf, messageOf, SetupError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { formatBytes, isTooDeep } from '../core/text.ts';
import { decodeText } from './text.ts';

// Aliases can make a small file stand for a huge one.
export const YAML_LIMITS = { maxDepth: LIMITS.settingsDepth, maxAliases: 20 };
/** Every value is text, unless it has a tag. */
const AS_TYPED = new Schema(CORE_SCHEMA.tags.map((tag) => ({ ...tag, implicit: false })));

/** One YAML or JSON document. An empty file is an empty mapping. */
export async function readDocument(file: string, mostBytes: number = LIMITS.settingsBytes): Promise<unknown> {
  const text = await decodeText(readBounded(file, mostBytes), file);
  let documents: unknown[];
  try {
    documents = loadAll(text, YAML_LIMITS).filter((document) => document !== null);
  } catch (error) {
    throw new SetupError(describeSyntaxError(error, file, text));
  }
  if (documents.length > 1) throw new SetupError(`${file} holds ${documents.length} documents. Keep one.`);
  if (isTooDeep(documents[0], LIMITS.settingsDepth))
    throw new SetupError(
      `${file}: its aliases nest it over ${LIMITS.settingsDepth} levels deep. Write it out more simply.`,
    );
  if (/^goal: +[^\s'"|>#][^#\n]* #\d/m.test(text)) {
    throw new SetupError(`${file}: YAML takes the goal's " #" for the start of a comment. Put the goal in quotes.`);
  }
  const document = (documents[0] ?? {}) as { env?: unknown };
  if (document.env) {
    // A variable holds what was typed: `1.10` and `007` are not numbers there.
    const asTyped = loadAll(text, { ...YAML_LIMITS, schema: AS_TYPED }) as { env?: unknown }[];
    document.env = asTyped.find((other) => other?.env)?.env;
  }
  return document;
}

export function readBounded(file: string, mostBytes: number): Buffer {
  try {
    const stat = statSync(file);
    if (!stat.isFile() && !stat.isFIFO()) throw new Error('it is not a file');
    if (stat.size > mostBytes)
      throw new Error(`it is ${formatBytes(stat.size)}, and the limit is ${formatBytes(mostBytes)}`);
    return readFileSync(file);
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'there is no such file. Check the path' : messageOf(error);
    throw new SetupError(`Cannot read ${file}: ${cause}.`);
  }
}

function describeSyntaxError(error: unknown, file: string, text: string): string {
  if (!(error instanceof YAMLException) || !error.mark) return `${file}: ${messageOf(error)}`;
  const line = text.split('\n')[error.mark.line] ?? '';
  const causes: [RegExp, string, string][] = [
    [/maxDepth|maxAliases/, error.reason, 'Write it out more simply.'],
    [/alias/, error.reason, 'Put its &anchor before it. A glob that starts with * goes in quotes.'],
    [/duplicate/, error.reason, 'Keep one of the two.'],
    [/escape|hexadecimal/, error.reason, 'Inside double quotes, write each backslash twice.'],
    [/^ *\t/, line, 'Indent with spaces, not tabs.'],
    [/^\s*```/, text, 'Remove the ``` lines around it.'],
    [/^[ \t]*\/[/*]/m, text, 'Remove the // or /* comment. Comments start with #.'],
    [/(^ *|[:-])\u00a0/m, text, 'It has no-break spaces, as text copied from a web page does. Retype them.'],
  ];
  const remedy =
    causes.find(([sign, where]) => sign.test(where))?.[2] ??
    'Check the indentation, and put quotes around a value that holds ": " or " #", or starts with * ! [ or {.';
  return `${file}, line ${error.mark.line + 1}: ${error.reason}.\n  ${line.trim().slice(0, 200)}\n${remedy}`;
}
