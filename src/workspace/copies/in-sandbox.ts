// On an overlay, only the sandbox itself can remove a file of a lower layer, or tell that one has been removed.

import { randomUUID } from 'node:crypto';
import { describeEnding, succeeded } from '../../sandbox/commands.ts';
import type { ExecResult, Sandbox } from '../../sandbox/sandbox.ts';
import { DEFAULT_TIMEOUT } from '../../schema/contract.ts';
import { shellQuote } from '../../util/text.ts';
import { fromNulList, type RawPath, toNulList } from '../files/raw-paths.ts';

/** Through a file, as names need not be UTF-8 and may be more than a command holds. */
async function forEach(sandbox: Sandbox, paths: RawPath[], script: string): Promise<ExecResult> {
  const list = `${sandbox.tmp}/.assay-${randomUUID()}`;
  await sandbox.write(list, toNulList(paths.map((path) => `./${path}`)));
  const run = `xargs -0 /bin/sh -c ${shellQuote(script)} sh <${shellQuote(list)}`;
  return sandbox.exec(`PATH=/usr/bin:/bin:$PATH; ${run} && rm ${shellQuote(list)}`, { timeout: DEFAULT_TIMEOUT });
}

/** A folder in a file's place stays. */
export async function removeInside(sandbox: Sandbox, paths: RawPath[]): Promise<void> {
  if (paths.length === 0) return;
  const result = await forEach(sandbox, paths, 'rm -f "$@" 2>/dev/null; for f; do [ ! -f "$f" ] || exit; done');
  if (!succeeded(result))
    throw new Error(
      `ignored files could not be taken out of a copy (${describeEnding(result.ending, DEFAULT_TIMEOUT)})`,
    );
}

/** Nothing, if the sandbox cannot say. */
export async function absentInside(sandbox: Sandbox, paths: RawPath[]): Promise<Set<RawPath> | undefined> {
  const result = await forEach(sandbox, paths, 'for f; do [ -f "$f" ] || printf "%s\\0" "$f"; done').catch(() => {});
  return result && succeeded(result) ? new Set(fromNulList(result.output).map((path) => path.slice(2))) : undefined;
}
