// Reads one YAML or JSON file of settings, and explains what is wrong with its syntax.
import { readFileSync, statSync } from 'node:fs';
import { CORE_SCHEMA, constructFromEvents, type Event, parseEvents, Schema, YAMLException } from 'js-yaml';
import { LIMITS } from '../../schema/limits.ts';
import { codeOf, messageOf, SetupError } from '../../util/errors.ts';
import { isTooDeep } from '../../util/text.ts';
import { formatBytes } from '../../util/units.ts';
import { decodeText } from './text.ts';
import { isMapping } from './validate.ts';
import { keepSentencesWhole, lossesIn, type YamlLoss } from './yaml-losses.ts';

// Aliases can make a small file stand for a huge one.
export const YAML_LIMITS = { maxDepth: LIMITS.settingsDepth, maxAliases: 20 };
/** Every value is text, unless it has a tag. */
const AS_TYPED = new Schema(CORE_SCHEMA.tags.map((tag) => ({ ...tag, implicit: false })));

/** One YAML or JSON document. An empty file is an empty mapping. */
export async function readDocument(file: string, maxBytes: number = LIMITS.settingsBytes): Promise<unknown> {
  return parseDocument(await decodeText(readBounded(file, maxBytes), file), file);
}

export function parseDocument(text: string, file: string): unknown {
  let events: Event[];
  let losses: YamlLoss[];
  let documents: unknown[];
  const construct = (schema: Schema): unknown[] =>
    constructFromEvents(events, { ...YAML_LIMITS, source: text, schema });
  try {
    events = parseEvents(text, YAML_LIMITS);
    losses = lossesIn(text, events).slice(0, 10);
    keepSentencesWhole(text, events);
    documents = construct(CORE_SCHEMA);
  } catch (error) {
    throw new SetupError(describeSyntaxError(error, file, text));
  }
  const [document, ...others] = documents.filter((parsed) => parsed !== null);
  if (others.length > 0) throw new SetupError(`${file} holds ${others.length + 1} documents. Keep one.`);
  if (isTooDeep(document, LIMITS.settingsDepth))
    throw new SetupError(
      `${file}: its aliases nest it over ${LIMITS.settingsDepth} levels deep. Write it out more simply.`,
    );
  if (losses.length > 0) throw new SetupError(losses.map((loss) => describeLoss(loss, file, text)).join('\n'));
  if (document && text.includes('env')) keepEnvAsTyped(document, construct(AS_TYPED)[documents.indexOf(document)]);
  return document ?? {};
}

/** A variable holds what was typed: `1.10` and `007` are not numbers there. */
function keepEnvAsTyped(node: unknown, typed: unknown): void {
  if (!node || !typed || typeof node !== 'object') return;
  const fields = node as Record<string, unknown>;
  const typedFields = typed as Record<string, unknown>;
  for (const [name, value] of Object.entries(fields))
    if (name === 'env' && isMapping(value)) fields.env = typedFields.env;
    else if (name !== 'replies') keepEnvAsTyped(value, typedFields[name]);
}

function describeLoss({ offset, keys, cause }: YamlLoss, file: string, text: string): string {
  const number = text.slice(0, offset).split('\n').length;
  const line = text.split('\n')[number - 1]?.trim().slice(0, 200);
  const comment = cause.includes('#') ? ' For a comment, put the # on a line of its own.' : '';
  return `${file}, line ${number}: ${cause}.\n  ${line}\nPut the ${keys.at(-1) === 'goal' ? 'goal' : 'whole value'} in quotes.${comment}`;
}

export function readBounded(file: string, maxBytes: number): Buffer {
  try {
    const stat = statSync(file);
    if (!stat.isFile() && !stat.isFIFO()) throw new Error('it is not a file');
    if (stat.size > maxBytes)
      throw new Error(`it is ${formatBytes(stat.size)}, and the limit is ${formatBytes(maxBytes)}`);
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
    [/\btag\b/, error.reason, 'A command or a glob that starts with ! goes in quotes.'],
    [/anchor/, error.reason, 'A value that starts with & goes in quotes.'],
    [/duplicate/, error.reason, 'Keep one of the two.'],
    [/escape|hexadecimal/, error.reason, 'Inside double quotes, write each backslash twice.'],
    [/^ *\t/, line, 'Indent with spaces, not tabs.'],
    [/^\s*```/, text, 'Remove the ``` lines around it.'],
    [/^[ \t]*\/[/*]/m, text, 'Remove the // or /* comment. Comments start with #.'],
    [/(^ *|[:-])\u00a0/m, text, 'It has no-break spaces, as text copied from a web page does. Retype them.'],
  ];
  const remedy =
    causes.find(([pattern, where]) => pattern.test(where))?.[2] ??
    'Check the indentation, and put quotes around a value that holds ": " or " #", or starts with * ! [ or {.';
  return `${file}, line ${error.mark.line + 1}: ${error.reason}.\n  ${line.trim().slice(0, 200)}\n${remedy}`;
}
