// Settings in a file, a variable or a field whose name is nearly right. Nothing would read them, and a limit would be lost.

import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { attempt, SetupError } from '../../util/errors.ts';

const normalized = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/** The known name that this one misspells, by its case, its separators or a slip of two letters. */
export function intendedName(name: string, known: readonly string[]): string | undefined {
  const distanceTo = (other: string): number => distance(normalized(name.slice(0, 100)), normalized(other));
  return known.includes(name)
    ? undefined
    : known.filter((other) => distanceTo(other) <= 2).sort((a, b) => distanceTo(a) - distanceTo(b))[0];
}

/** Throws if the settings that belong in `file` lie beside it, as `config.yml` or the like. `displayPath` is its path for a person. */
export function refuseMisnamed(file: string, displayPath = file): void {
  const folder = dirname(file);
  const name = basename(file);
  const lookalike = new RegExp(`^\\.?${basename(name, '.yaml')}(\\.(ya?ml|jsonc?|toml))?(\\.(txt|yaml))?$`, 'i');
  // Where the file system ignores case, Config.yaml is the file itself.
  const isRead = (other: string): boolean => other.toLowerCase() === name && existsSync(file);
  const other = attempt(() => readdirSync(folder))?.find((entry) => lookalike.test(entry) && !isRead(entry));
  if (other === name) throw new SetupError(`${displayPath} is a link to nothing. Fix the link, or remove it.`);
  if (other)
    throw new SetupError(
      `${join(dirname(displayPath), other)} would not be read. ${existsSync(file) ? 'Move its settings into' : 'Rename it to'} ${name}, which takes YAML or JSON.`,
    );
}
