// A project's own files come with a clone. What in them reaches outside the sandbox counts only once the person has pinned it.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { attempt, SetupError } from '../util/errors.ts';
import { mayBeSentToModel, type Places } from './places.ts';

export const PROJECT_FILES = { config: '.assay/config.yaml', servers: '.mcp.json', claude: '.claude/settings.json' };

/** Its path, from the base for `verify`; or nothing if it is not there. */
export function projectFile({ repository, baseFiles: root = repository }: Places, name: string): string | undefined {
  const file = join(root, name);
  if (!existsSync(file)) return undefined;
  if (mayBeSentToModel(realpathSync(file), root)) return file;
  throw new SetupError(`${join(repository, name)} is a link that leaves the repository. Put the file itself there.`);
}

/** The repository's files that these hooks or servers name. What they do is in there. */
export function scriptsOf(places: Places, settings: unknown): string[] {
  const words = JSON.stringify(settings ?? '')
    .replace(/\$\{?\w+_PROJECT_DIR\}?(\\")?\//g, ' ')
    .replaceAll(`${places.repository}/`, ' ')
    .split(/[\s"'\\;&|<>(),=[\]{}]+/)
    .map((word) => normalize(word));
  const isFile = (word: string): boolean =>
    /^(?!\/|\.\.)/.test(word) && attempt(() => statSync(projectFile(places, word) ?? '').isFile()) === true;
  return [...new Set(words)].filter(isFile).sort();
}

export function hashOfSettings(places: Places, scripts: string[]): string {
  const hash = createHash('sha256');
  for (const name of [...Object.values(PROJECT_FILES), ...scripts]) {
    const bytes = attempt(() => readFileSync(projectFile(places, name) ?? '')) ?? Buffer.alloc(0);
    hash.update(`${name}\0${bytes.length}\0`).update(bytes);
  }
  return hash.digest('hex');
}

export function trustedHash({ trust }: Places): string | undefined {
  const { version, sha256 } = attempt(() => JSON.parse(readFileSync(trust, 'utf8'))) ?? {};
  return version === 1 ? sha256 : undefined;
}

export function saveTrust({ trust }: Places, sha256: string): void {
  mkdirSync(dirname(trust), { recursive: true, mode: 0o700 });
  writeFileSync(trust, `${JSON.stringify({ version: 1, sha256 })}\n`);
}

export function revokeTrust({ trust, grants }: Places): void {
  for (const file of [trust, grants]) rmSync(file, { force: true });
}
