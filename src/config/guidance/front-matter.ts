// A Markdown file that opens with YAML between two `---` lines: a skill, or a lesson.

import { readFileSync, statSync } from 'node:fs';
import { constructFromEvents, dump, type Event, FAILSAFE_SCHEMA, parseEvents } from 'js-yaml';
import { LIMITS } from '../../schema/limits.ts';
import { messageOf } from '../../util/errors.ts';
import { decodeLeniently } from '../../util/text.ts';
import { formatBytes } from '../../util/units.ts';
import { YAML_LIMITS } from '../files/document.ts';
import { isMapping } from '../files/validate.ts';
import { lossesIn } from '../files/yaml-losses.ts';

/** Other agents accept these with no quotes, whatever is in them, so many skills have them so. */
const BARE_TEXT = /^((?:description|argument-hint|evidence):(?: *\n)? +)([^\s'"|>].*(?:\n +\S.*)*)/gm;
/** Other fields are other agents', and what YAML makes of those is no reason to skip a skill. */
const OWN_FIELDS = ['name', 'status', 'run', 'files'];

/** Every value is read as text. Throws what is wrong with the file. */
export async function readFrontMatter(file: string): Promise<{ fields: Record<string, unknown>; body: string }> {
  const stat = statSync(file);
  if (!stat.isFile() || stat.size > LIMITS.instructionsBytes)
    throw new Error(`it is not a file of at most ${formatBytes(LIMITS.instructionsBytes)}`);
  const text = await decodeLeniently(readFileSync(file));
  const [, yaml, body = ''] = /^---[^\S\n]*\n((?:[^\n]*\n)*?)---[^\S\n]*(?:\n|$)(.*)/s.exec(text.trimStart()) ?? [];
  if (yaml === undefined) throw new Error('it must open with its fields, between two lines of ---');
  // Text copied from a web page has no-break spaces.
  const quoted = yaml
    .replaceAll('\u00a0', ' ')
    .replace(BARE_TEXT, (_, key, value) => key + JSON.stringify(value.replace(/\s+/g, ' ')));
  let events: Event[];
  let fields: unknown;
  try {
    events = parseEvents(quoted, YAML_LIMITS);
    [fields] = constructFromEvents(events, { ...YAML_LIMITS, source: quoted, schema: FAILSAFE_SCHEMA });
  } catch (error) {
    throw new Error(`its fields are not valid YAML (${messageOf(error).split('\n')[0]})`);
  }
  const loss = lossesIn(quoted, events).find(({ keys: [field = ''] }) => OWN_FIELDS.includes(field));
  if (loss) throw new Error(`in its \`${loss.keys[0]}\`, ${loss.cause}. Put the value in quotes`);
  return { fields: isMapping(fields) ? fields : {}, body: body.trim() };
}

export const withFrontMatter = (fields: object, body: string): string => `---\n${dump(fields)}---\n\n${body}\n`;
