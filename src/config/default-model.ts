// Saves the model that the person chose as their default.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { load } from 'js-yaml';
import { isScripted } from '../schema/messages.ts';
import { attempt } from '../util/errors.ts';
import { readDocument } from './files/document.ts';
import type { Places } from './places.ts';

/** Adds to the person's config, unless that would alter anything that is there. Says which it did. */
export async function saveModel({ userConfig }: Places, name: string, baseUrl?: string): Promise<string> {
  if (isScripted(name)) return '';
  const added = { models: { work: name }, ...(baseUrl && { baseUrl }) };
  const lines = Object.entries(added).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const old = existsSync(userConfig) ? readFileSync(userConfig, 'utf8') : '';
  const separator = old.endsWith('\n') ? '' : '\n';
  const addition = `${old === '' ? 'version: 1\n' : separator}${lines.join('\n')}\n`;
  const wanted = { ...(old === '' ? { version: 1 } : ((await readDocument(userConfig)) as object)), ...added };
  const isSaved = attempt(() => {
    if (!isDeepStrictEqual(load(old + addition), wanted)) return false;
    mkdirSync(dirname(userConfig), { recursive: true, mode: 0o700 });
    appendFileSync(userConfig, addition, { mode: 0o600 });
    return true;
  });
  return isSaved
    ? `It is saved as your default, in ${userConfig}.`
    : `To make it your default, put this in ${userConfig}: ${lines.join(' and ')}`;
}
