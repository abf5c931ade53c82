import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { nameOf, parentOf, stemOf } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';

/** One character to a byte, so that a file can be put together again exactly. Nothing for one that is absent or too large. */
export async function readTexts(trees: Trees, tree: TreeId, paths: string[]): Promise<(string | undefined)[]> {
  return (await trees.read(tree, paths, LIMITS.analysedBytes)).map((bytes) => bytes?.toString('latin1'));
}

export const shownText = (text: string): string => Buffer.from(text, 'latin1').toString();

export const rawText = (text: string): string => Buffer.from(text).toString('latin1');

/** A file's stem, or the name of its folder if it stands for that. */
export const moduleOf = (path: string): string =>
  /^(index|__init__|mod)\.|^lib\.rs$/.test(nameOf(path)) ? nameOf(parentOf(path)) : stemOf(path);
