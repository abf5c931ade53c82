// Settings in a file, a variable or a field whose name is nearly right. Nothing would read them, and a limit would be lost.

import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { attempt, SetupError } from '../../util/errors.ts';

const bare = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/** The known name that this one misspells, by its case, its separators or a slip of two letters. */
export function misspelt(name: string, known: readonly string[]): string | undefined {
  const away = (other: string): number => distance(bare(name.slice(0, 100)), bare(other));
  return known.includes(name)
    ? undefined
    : known.filter((other) => away(other) <= 2).sort((a, b) => away(a) - away(b))[0];
}

/** Throws if the settings that belong in `file` lie beside it, as `config.yml` or the like. `shown` is its path for a person. */
export function refuseMisnamed(file: string, shown = file): void {
  const [folder, name] = [dirname(file), basename(file)];
  const like = new RegExp(`^\\.?${basename(name, '.yaml')}(\\.(ya?ml|jsonc?|toml))?(\\.(txt|yaml))?$`, 'i');
  // Where the file system ignores case, Config.yaml is the file itself.
  const isRead = (other: string): boolean => other.toLowerCase() === name && existsSync(file);
  const other = attempt(() => readdirSync(folder))?.find((one) => like.test(one) && !isRead(one));
  if (other === name) throw new SetupError(`${shown} is a link to nothing. Mend it, or remove it.`);
  if (other)
    throw new SetupError(
      `${join(dirname(shown), other)} would not be read. ${existsSync(file) ? 'Move its settings into' : 'Rename it to'} ${name}, which takes YAML or JSON.`,
    );
}
