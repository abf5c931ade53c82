// Puts a change into the checkout: all of it, or none. The index and the refs are left alone.
import {
  chmodSync,
  chownSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { attempt, messageOf, Refusal } from '../core/errors.ts';
import type { TreeId } from '../core/events.ts';
import { ancestorsOf } from '../core/paths.ts';
import { listSome } from '../core/text.ts';
import { finishCaseRenames, joinCaseRenames } from './case-renames.ts';
import { type Applied, type Content, isSame, MODES, mergeContent } from './merge.ts';
import { at, type RawPath, shown, statOf, under } from './raw-paths.ts';
import type { Store, Version } from './store.ts';

interface Step {
  path: RawPath;
  old?: Stats;
  content: Content;
}

export async function applyToCheckout(
  store: Store,
  root: string,
  from: TreeId,
  to: TreeId,
  signal?: AbortSignal,
): Promise<Applied> {
  const differences = await store.differences(from, to);
  const deleted = new Set(differences.filter(({ after }) => !after).map(({ path }) => path));
  const bytesOf = await store.read(differences.flatMap(({ before, after }) => [before, after]));
  const load = (version?: Version): Content => version && { mode: version.mode, bytes: bytesOf(version) };
  const emptiedByPatch = (folder: RawPath): boolean =>
    readdirSync(at(root, folder), 'latin1')
      .map((name) => under(folder, name))
      .every((path) => deleted.has(path) || (statOf(root, path)?.isDirectory() && emptiedByPatch(path)));

  const [steps, merged, conflicts]: [Step[], string[], string[]] = [[], [], []];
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
      steps.push({ path, old, content });
      if (!isSame(content, wanted)) merged.push(shown(path));
    }
  }
  if (conflicts.length > 0) {
    throw new Refusal(
      `The patch conflicts with changes made in the checkout since the run began, in ${listSome(conflicts)}. Nothing was changed.`,
    );
  }
  if (signal?.aborted) throw new Refusal('Interrupted. Nothing was changed.');
  commit(root, steps);
  const renamed = finishCaseRenames(root, differences);
  return { written: [...new Set([...steps.map(({ path }) => path), ...renamed])].map(shown), merged };
}

function contentOf(root: string, path: RawPath, stat: Stats | undefined): Content {
  if (stat?.isSymbolicLink()) return { mode: MODES.link, bytes: readlinkSync(at(root, path), 'buffer') };
  return stat?.isFile()
    ? { mode: stat.mode & 0o100 ? MODES.executable : MODES.file, bytes: readFileSync(at(root, path)) }
    : undefined;
}

/** Old files are moved aside, not overwritten, so that every step can be taken back even on a full disk. No signal handler can run meanwhile. */
function commit(root: string, steps: Step[]): void {
  const undo: (() => void)[] = [];
  const asides: Buffer[] = [];
  try {
    // Deletions come first, since a file may take the place of a folder that they empty.
    for (const { path, old, content } of steps.toSorted(
      (a, b) => Number(Boolean(a.content)) - Number(Boolean(b.content)),
    )) {
      const target = at(root, path);
      if (old) {
        const aside = at(root, `.assay-apply-${process.pid}-${asides.length}`);
        renameSync(target, aside);
        asides.push(aside);
        undo.push(() => renameSync(aside, target));
      }
      if (!content) continue;
      for (const folder of ancestorsOf(path)
        .reverse()
        .filter((ancestor) => !statOf(root, ancestor))) {
        mkdirSync(at(root, folder));
        undo.push(() => rmdirSync(at(root, folder)));
      }
      undo.push(() => statOf(root, path) && unlinkSync(target));
      write(target, content, old);
    }
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw new Refusal(`The patch could not be written (${messageOf(error)}). Nothing was changed.`);
  }
  for (const aside of asides) rmSync(aside, { recursive: true });
  for (const folder of steps.filter(({ content }) => !content).flatMap(({ path }) => ancestorsOf(path))) {
    attempt(() => rmdirSync(at(root, folder))); // only an empty one goes
  }
}

function write(target: Buffer, { mode, bytes }: NonNullable<Content>, old: Stats | undefined): void {
  if (mode === MODES.link) {
    symlinkSync(bytes, target);
    return;
  }
  const executable = mode === MODES.executable;
  writeFileSync(target, bytes, { mode: executable ? 0o777 : 0o666, flag: 'wx' });
  if (!old?.isFile()) return;
  // git knows only the executable bit, so the rest of the old file's permissions carry over.
  const others = old.mode & 0o666;
  chmodSync(
    target,
    Boolean(old.mode & 0o100) === executable ? old.mode & 0o7777 : others | (executable ? (others & 0o444) >> 2 : 0),
  );
  if (process.getuid?.() === 0) chownSync(target, old.uid, old.gid);
}
