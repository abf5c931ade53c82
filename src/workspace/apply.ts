// Puts a change into the checkout: all of it, or none. The index and the refs are left alone.
import { readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { Refusal } from '../core/errors.ts';
import type { TreeId } from '../core/events.ts';
import { ancestorsOf } from '../core/paths.ts';
import { listSome } from '../core/text.ts';
import { finishCaseRenames, joinCaseRenames } from './case-renames.ts';
import { type Applied, type Content, isSame, MODES, mergeContent } from './merge.ts';
import { at, type RawPath, shown, statOf, under } from './raw-paths.ts';
import { clearStaging, type Replacement, replaceFiles } from './replace-files.ts';
import type { Store, Version } from './store.ts';

export async function applyToCheckout(
  store: Store,
  root: string,
  from: TreeId,
  to: TreeId,
  signal?: AbortSignal,
): Promise<Applied> {
  const wasKilled = clearStaging(root);
  const differences = await store.differences(from, to);
  const deleted = new Set(differences.filter(({ after }) => !after).map(({ path }) => path));
  const bytesOf = await store.read(differences.flatMap(({ before, after }) => [before, after]));
  const load = (version?: Version): Content => version && { mode: version.mode, bytes: bytesOf(version) };
  const emptiedByPatch = (folder: RawPath): boolean =>
    readdirSync(at(root, folder), 'latin1')
      .map((name) => under(folder, name))
      .every((path) => deleted.has(path) || (statOf(root, path)?.isDirectory() && emptiedByPatch(path)));

  const [steps, merged, conflicts]: [Replacement[], string[], string[]] = [[], [], []];
  for (const { path, before, after } of joinCaseRenames(root, differences)) {
    // Nothing is read or written through a link that stands where a folder should.
    const obstacle = ancestorsOf(path).findLast((folder) => statOf(root, folder)?.isDirectory() === false);
    const old = obstacle ? undefined : statOf(root, path);
    const inTheWay = obstacle
      ? !deleted.has(obstacle)
      : old?.isDirectory()
        ? !emptiedByPatch(path)
        : old && !old.isFile() && !old.isSymbolicLink();
    const current = contentOf(root, path, old);
    const wanted = load(after);
    const content = inTheWay && after ? 'conflict' : await mergeContent(store, load(before), wanted, current);
    if (content === 'conflict') conflicts.push(shown(path));
    else if (!isSame(content, current)) {
      steps.push({ path, old, current, content });
      if (!isSame(content, wanted)) merged.push(shown(path));
    }
  }
  if (conflicts.length > 0) {
    throw new Refusal(
      `The patch conflicts with changes made in the checkout since the run began, in ${listSome(conflicts)}. Nothing was changed.`,
    );
  }
  if (signal?.aborted) throw new Refusal('Interrupted. Nothing was changed.');
  if (steps.length > 0 || wasKilled) replaceFiles(root, steps, [...deleted]);
  const renamed = finishCaseRenames(root, differences);
  return { written: [...new Set([...steps.map(({ path }) => path), ...renamed])].map(shown), merged };
}

function contentOf(root: string, path: RawPath, stat: Stats | undefined): Content {
  if (stat?.isSymbolicLink()) return { mode: MODES.link, bytes: readlinkSync(at(root, path), 'buffer') };
  return stat?.isFile()
    ? { mode: stat.mode & 0o100 ? MODES.executable : MODES.file, bytes: readFileSync(at(root, path)) }
    : undefined;
}
