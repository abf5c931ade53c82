// The checkout's ignored files as they were at the start, less their secrets: the layer beneath every copy.
import { createHash } from 'node:crypto';
import { existsSync, lutimesSync, readFileSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { attempt, codeOf } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { isEnvFile } from '../core/paths.ts';
import { listSome, maskUrls } from '../core/text.ts';
import type { Checkout } from './checkout.ts';
import { at, type RawPath, shown, statOf } from './raw-paths.ts';
import { transfer } from './transfer.ts';

export interface IgnoredLayer {
  folder: string;
  /** Files that were left out, because they hold secrets. */
  secrets: RawPath[];
  /** Changes with the name, size or time of any file. */
  fingerprint: string;
  /** Call before a copy is made. */
  settle(): Promise<void>;
  caveats(): string[];
}

/** In seconds since 1970: older than any source, so that a build makes the file again. */
const LONG_AGO = 86_400;

export async function makeIgnoredLayer(
  checkout: Checkout,
  folder: string,
  inPlace: boolean,
  signal: AbortSignal,
): Promise<IgnoredLayer> {
  const { root } = checkout;
  const manifest = `${folder}.json`;
  const kept = existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')) : undefined;
  const secrets: RawPath[] = kept ? [...new Set([...kept.secrets, ...[...checkout.ignored].filter(isEnvFile)])] : [];
  const rewritten: RawPath[] = [];
  /** The modification time of each file that may be a hard link to the person's own. */
  const shared = new Map<RawPath, number>(kept?.shared);
  const hash = createHash('sha256');
  let bytes = 0;

  const mayLink = (path: RawPath, stat: Stats): boolean => {
    bytes += stat.size;
    hash.update(`${path}\0${stat.size} ${stat.mtimeMs}\0`);
    // In place, the agent's writes would pass through a hard link to the checks.
    if (inPlace && bytes <= LIMITS.ignoredCopyBytes) return false;
    // An overlay cannot change a file whose owner or group its namespace does not know.
    if (stat.uid !== process.getuid?.() || stat.gid !== process.getgid?.()) return false;
    shared.set(path, stat.mtimeMs);
    return true;
  };
  const skip = (path: RawPath, stat: Stats): boolean =>
    !stat.isDirectory() && isSecret(root, path, stat) && secrets.push(path) > 0;
  await transfer(root, folder, kept ? [] : checkout.ignored, { mayLink, skip, signal }).catch((error) => {
    if (codeOf(error) !== 'ENOSPC') throw error;
    throw new Error(
      "there is no room to copy the ignored files. Set ASSAY_SCRATCH to a folder on the repository's own file system, where they need no copy.",
    );
  });

  const fingerprint: string = kept?.fingerprint ?? hash.digest('hex');
  if (inPlace && !kept) writeFileSync(manifest, JSON.stringify({ fingerprint, secrets, shared: [...shared] }));

  // A copy's time can differ from its source's by the rounding of the call that set it.
  const drifted = (): RawPath[] =>
    [...shared].flatMap(([path, time]) =>
      Math.abs((statOf(folder, path)?.mtimeMs ?? time) - time) > 0.01 ? [path] : [],
    );
  return {
    folder,
    secrets,
    fingerprint,
    /** The person's own build can rewrite a linked file from other source. It must not then pass for up to date. */
    async settle() {
      for (const path of drifted()) {
        rmSync(at(folder, path));
        shared.delete(path);
        rewritten.push(path);
        await transfer(root, folder, [path]);
        attempt(() => lutimesSync(at(folder, path), LONG_AGO, LONG_AGO));
      }
    },
    caveats() {
      const changed = [...rewritten, ...drifted()].map(shown);
      return changed.length > 0
        ? [
            `These ignored files were rewritten in the checkout during the run, and the checks may have seen that: ${listSome(changed)}.`,
          ]
        : [];
    },
  };
}

/** An `.env` file, or a file of an ignored clone's `.git` that has a credential in it. */
function isSecret(root: string, path: RawPath, stat: Stats): boolean {
  if (isEnvFile(path)) return true;
  if (!stat.isFile() || !/(^|\/)\.git\/(.*\/)?(config|FETCH_HEAD|logs\/.*)$/.test(path)) return false;
  const text = attempt(() => readFileSync(at(root, path), 'latin1')) ?? '';
  return maskUrls(text) !== text || /extraheader|password/i.test(text);
}
