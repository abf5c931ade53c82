// Where each line of the starting code is after a change, with files followed through renames.

import type { TreeId } from '../../schema/evidence.ts';
import { nameOf } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { Hunk } from '../change/change.ts';
import { hunksOf } from '../change/hunks.ts';
import { readTexts } from '../change/texts.ts';

/** One changed file. A new one has no `from`, and a deleted one no `to`. */
export interface FileMove {
  from?: string;
  to?: string;
  before: string[];
  after: string[];
  hunks: Hunk[];
}

/** As in git, a file is renamed if it keeps half of its lines. */
const SIMILAR = 0.5;

/** Only the files in `wanted` are read. */
export async function readMoves(trees: Trees, tree: TreeId, wanted: Set<string>): Promise<FileMove[]> {
  // Either end of a rename may be the one with no finding.
  const changes = (await trees.changes(tree)).filter(({ path, status }) => status !== 'modified' || wanted.has(path));
  const paths = changes.map(({ path }) => path);
  const [befores, afters] = await Promise.all([readTexts(trees, trees.base, paths), readTexts(trees, tree, paths)]);
  return movesOf(
    changes.map(({ path, status }, at) => ({ path, status, before: befores[at], after: afters[at] })),
    wanted,
  );
}

export function movesOf(
  edits: { path: string; status: string; before?: string; after?: string }[],
  wanted: Set<string>,
): FileMove[] {
  const linesOf = (text?: string): string[] => text?.split(/\r?\n/) ?? [];
  const files = edits.map(({ path, status, before, after }) => ({
    from: status === 'added' ? undefined : path,
    to: status === 'deleted' ? undefined : path,
    before: linesOf(before),
    after: linesOf(after),
  }));
  const gone = new Map(files.filter(({ to }) => !to).map((file) => [file, substanceOf(file.before)]));
  for (const file of files) {
    if (file.from || !file.to || !wanted.has(file.to)) continue;
    const lines = substanceOf(file.after);
    const name = nameOf(file.to);
    // Of files that are alike, the one with the same name is meant.
    const scores = [...gone].map(([old, its]) => ({
      old,
      score: likeness(its, lines) + (nameOf(old.from ?? '') === name ? 0.1 : 0),
    }));
    const [best] = scores.filter(({ score }) => score >= SIMILAR).sort((a, b) => b.score - a.score);
    if (!best) continue;
    gone.delete(best.old);
    Object.assign(file, { from: best.old.from, before: best.old.before });
  }
  return files
    .filter((file) => (file.to ? wanted.has(file.to) : gone.has(file)))
    .map((file) => ({ ...file, hunks: hunksOf(file.before, file.after) }));
}

const substanceOf = (lines: string[]): Set<string> => new Set(lines.map((line) => line.trim()).filter(Boolean));

function likeness(a: Set<string>, b: Set<string>): number {
  let shared = 0;
  for (const line of a) if (b.has(line)) shared++;
  return a.size + b.size === 0 ? 1 : shared / Math.max(a.size, b.size);
}

/** The final lines that stand for a starting one: itself if it is kept, or else those that replace it. */
export function placeAfter(hunks: Hunk[], line: number): { first: number; last: number; isKept: boolean } {
  let shift = 0;
  for (const { oldLine, newLine, removed, added } of hunks) {
    if (line < oldLine) break;
    if (line < oldLine + removed.length) return { first: newLine, last: newLine + added.length - 1, isKept: false };
    shift += added.length - removed.length;
  }
  return { first: line + shift, last: line + shift, isKept: true };
}

export const isAdded = (move: FileMove | undefined, line: number): boolean =>
  move?.hunks.some(({ newLine, added }) => line >= newLine && line < newLine + added.length) ?? false;
