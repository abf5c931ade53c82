// Commits a change on a new branch off HEAD. The checkout, its index and its current branch stay as they are.

import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { Refusal, SetupError } from '../../util/errors.ts';
import { listSome } from '../../util/text.ts';
import { type RawPath, shown, statOf, toList } from '../files/raw-paths.ts';
import { line, PLAIN_INDEX } from '../git/git.ts';
import { type Applied, type Content, isSame, MODES, mergeContent } from '../git/merge-file.ts';
import { EMPTY_TREE, type Store, type Version } from '../git/store.ts';
import { readStub, refuseStub, unstubbed } from '../git/stubs.ts';
import { readListing } from '../git/trees.ts';
import { differingPaths, inSubmodule } from './branch-drift.ts';

const NO_IDENTITY = {
  GIT_AUTHOR_NAME: 'assay',
  GIT_AUTHOR_EMAIL: 'assay@localhost',
  GIT_COMMITTER_NAME: 'assay',
  GIT_COMMITTER_EMAIL: 'assay@localhost',
};

export async function applyToBranch(
  store: Store,
  root: string,
  from: TreeId,
  to: TreeId,
  { branch, message }: { branch: string; message(isAsChecked: boolean): string },
): Promise<Applied> {
  if (!existsSync(join(root, '.git')))
    throw new SetupError(`${root} is not a git repository, so it has no branches. Apply without --branch.`);
  const git = (args: string[], input?: Buffer | string, env?: Record<string, string>): Promise<Buffer> =>
    store.git([...PLAIN_INDEX, '-c', 'i18n.commitEncoding=UTF-8', ...args], { cwd: root, input, env });
  const ask = (...args: string[]): Promise<string | undefined> => git(args).then(line, () => undefined);
  const ref = `refs/heads/${branch}`;
  if ((await ask('check-ref-format', '--branch', branch)) !== branch)
    throw new SetupError(`"${branch}" is not a valid branch name. Choose another.`);
  if (await ask('rev-parse', '--verify', ref))
    throw new SetupError(`The branch ${branch} already exists. Choose another name.`);

  const head = await ask('rev-parse', '--verify', 'HEAD^{commit}');
  const committed = readListing(head ? await git(['ls-tree', '-r', '-z', head]) : Buffer.alloc(0));
  const hash = async (bytes: Buffer, filters: string): Promise<string> =>
    line(await git(['-c', 'core.safecrlf=false', 'hash-object', '-w', filters, '--stdin'], bytes));
  const load = async (version?: Version): Promise<Content> =>
    version && { mode: version.mode, bytes: await git(['cat-file', 'blob', version.object]) };
  /** A run's trees hold files as they are on disk. A commit holds them after the repository's line-end and LFS filters. */
  async function asCommitted(path: RawPath, version?: Version): Promise<Content> {
    if (!version) return undefined;
    const [mode, bytes] = [version.mode, unstubbed(root, path, (await store.read([version]))(version))];
    if (readStub(bytes)) return { mode, bytes };
    if (mode === MODES.link) return { mode, bytes };
    const filtered = await load({ mode, object: await hash(bytes, `--path=${shown(path)}`) });
    // `git add` leaves the line ends of a file that was committed with CRLF. `hash-object` does not know of that.
    const isEndsOnly = filtered?.bytes.toString('latin1') === bytes.toString('latin1').replaceAll('\r\n', '\n');
    return isEndsOnly && (await load(committed.get(path)))?.bytes.includes('\r\n') ? { mode, bytes } : filtered;
  }

  const [entries, written, merged, conflicts]: [string[], string[], string[], string[]] = [[], [], [], []];
  // With no commit to build on, the whole tree goes in.
  const patched = new Set((await store.differences(from, to)).map(({ path }) => path));
  for (const { path, before, after } of await store.differences(head ? from : EMPTY_TREE, to)) {
    // Large data that was lying there is no part of the work.
    if (!patched.has(path) && (statOf(root, path)?.size ?? 0) > LIMITS.treeFileBytes) continue;
    if (inSubmodule(committed, path)) {
      throw new Refusal(
        `${shown(path)} lies in a submodule, which one commit cannot change. Apply without --branch. Nothing was changed.`,
      );
    }
    const [current, wanted] = [await load(committed.get(path)), await asCommitted(path, after)];
    refuseStub(path, wanted?.bytes);
    const content = await mergeContent(store, await asCommitted(path, before), wanted, current);
    if (content === 'conflict') conflicts.push(shown(path));
    else if (!isSame(content, current)) {
      entries.push(
        content
          ? `${content.mode} ${await hash(content.bytes, '--no-filters')}\t${path}`
          : `0 ${committed.get(path)?.object}\t${path}`,
      );
      written.push(shown(path));
      if (!isSame(content, wanted)) merged.push(shown(path));
    }
  }
  if (conflicts.length > 0) {
    throw new Refusal(
      `The patch conflicts with HEAD in ${listSome(conflicts)}. If it builds on uncommitted work, commit that first. Nothing was changed.`,
    );
  }
  if (written.length === 0) return { written, merged };

  const differing = await differingPaths({ git, root, store, head, committed, to, written }, async (path, checked) =>
    isSame(await asCommitted(path, checked), await load(committed.get(path))),
  );

  const folder = mkdtempSync(join(store.dir, 'branch-'));
  try {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    if (head) await git(['read-tree', head], undefined, env);
    await git(['update-index', '--replace', '-z', '--index-info'], toList(entries), env);
    const tree = line(await git(['write-tree'], undefined, env));
    const identity = (await ask('var', 'GIT_AUTHOR_IDENT')) ? undefined : NO_IDENTITY;
    const commit = line(
      await git(
        ['commit-tree', tree, ...(head ? ['-p', head] : [])],
        message(differing.length + merged.length === 0),
        identity,
      ),
    );
    await git(['update-ref', ref, commit, ''], undefined, identity);
  } finally {
    rmSync(folder, { recursive: true });
  }
  return { written, merged, differing };
}
