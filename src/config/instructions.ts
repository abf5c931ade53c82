import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { SetupError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { isEnvFile, isInside } from '../core/paths.ts';
import { decodeLeniently, formatBytes } from '../core/text.ts';

/** The root `AGENTS.md`, or failing that `CLAUDE.md`. */
export async function readInstructions(repository: string): Promise<{ file: string; text: string } | undefined> {
  const file = ['AGENTS.md', 'CLAUDE.md'].find((name) => existsSync(join(repository, name)));
  if (!file) return undefined;
  const path = realpathSync(join(repository, file));
  // This is read outside the sandbox and sent to the model, so a link must not lead to what the sandbox hides.
  if (!isInside(path, repository) || isEnvFile(path) || /(^|\/)\.git\//.test(relative(repository, path))) {
    throw new SetupError(
      `${file} is a link to ${path}, which the model may not read. Put the file itself in the repository.`,
    );
  }
  const stat = statSync(path);
  if (!stat.isFile()) return undefined;
  if (stat.size > LIMITS.instructionsBytes) {
    const limit = formatBytes(LIMITS.instructionsBytes);
    throw new SetupError(
      `${file} is ${formatBytes(stat.size)}, and the limit is ${limit}. Move the detail into files that it points to.`,
    );
  }
  return { file, text: (await decodeLeniently(readFileSync(path))).trim() };
}
