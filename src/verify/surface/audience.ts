// Who a name is for: the package's users, the package's other files, or nobody but its tests.

import { posix } from 'node:path';
import { languageOf } from '../../ecosystems/languages.ts';
import { isPlainlyDocs } from '../../project/graph.ts';
import type { TreeId } from '../../schema/evidence.ts';
import type { Declared, Surface } from '../../syntax/surface.ts';
import { ancestorsOf, isInside, parentOf, stemOf } from '../../util/paths.ts';
import { escapeRegExp } from '../../util/text.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet } from '../change/change.ts';
import { moduleOf, readTexts, shownText } from '../change/texts.ts';
import { isSample } from '../coverage/exempt-files.ts';

export interface Place {
  trees: Trees;
  change: ChangeSet;
  tree: TreeId;
  path: string;
  surface: Surface;
}

const MOST_FILES = 300;
const HISTORY = /change(s|log)|history|news|release/i;

export const asWord = (name: string): RegExp => new RegExp(`(?<![\\w$])${escapeRegExp(name)}(?![\\w$])`, 'g');

/** The other files that have this name as a word, with their texts. */
export async function filesNaming({ trees, tree, path }: Place, name: string): Promise<Map<string, string>> {
  const paths = (await trees.mentions(tree, name)).filter((other) => other !== path).slice(0, MOST_FILES);
  const texts = (await readTexts(trees, tree, paths)).map((text) => shownText(text ?? ''));
  return new Map(paths.flatMap((other, at) => (asWord(name).test(texts[at] ?? '') ? [[other, texts[at] ?? '']] : [])));
}

/** Whether code outside the package is meant to use it. A member is, if its owner is. */
export async function isPublic(place: Place, { name, owner, isExported }: Declared): Promise<boolean> {
  const { trees, change, tree, path, surface } = place;
  const { entry, internal } = surface;
  if (!isExported || isSample(path, change)) return false;
  const isInternal = internal?.test(path) ?? false;
  if (!entry) return !isInternal;

  const outerName = owner ?? name;
  const entries = await entriesAbove(place);
  const isTop = (other: string): boolean => entry.top.test(change.inPackage(other)) && !internal?.test(other);
  // Each file on the way out has to pass the name on.
  const isOffered = (inner: string): boolean =>
    isTop(inner) ||
    [...entries].some(
      ([outer, text]) =>
        isAbove(outer, inner) && offers(text, outerName, entry.offersAll(moduleOf(inner))) && isOffered(outer),
    );
  if (isOffered(path)) return true;
  if (isInternal) return false;
  if (entry.isOnlyWayIn) {
    const root = path.slice(0, -change.inPackage(path).length);
    const [manifest = ''] = await readTexts(trees, tree, [root + entry.isOnlyWayIn.manifest]);
    if (new RegExp(String.raw`["/](${escapeRegExp(moduleOf(path))}|\*)(/index)?\.[cm]?[jt]s"`).test(manifest))
      return true;
    if ([...entries.keys()].some(isTop)) return false;
  }

  const users = await filesNaming(place, outerName === 'default' ? moduleOf(path) : outerName);
  const isDocumented = [...users].some(
    ([other, text]) =>
      isPlainlyDocs(other) && !HISTORY.test(other) && new RegExp(`[\`.]${escapeRegExp(outerName)}\\b`).test(text),
  );
  const isUsedWithin = [...users.keys()].some(
    (other) => languageOf(other) && change.roleOf(other) === 'subject' && !isSample(other, change),
  );
  return isDocumented || !isUsedWithin;
}

/** The folder for which a file speaks: its own, or as in Rust the one that is named after it. */
const folderOf = (path: string): string =>
  moduleOf(path) === stemOf(path) ? posix.join(parentOf(path), stemOf(path)) : parentOf(path);

const isAbove = (outer: string, inner: string): boolean =>
  folderOf(outer) !== folderOf(inner) && (folderOf(outer) === '' || isInside(inner, folderOf(outer)));

/** The files through which a name of this one could be passed on, with their texts. */
async function entriesAbove({ trees, change, tree, path, surface }: Place): Promise<Map<string, string>> {
  const folders = [...ancestorsOf(path), ''];
  const isEntry = (other: string): boolean =>
    (surface.entry?.path.test(other) && folders.includes(parentOf(other))) ||
    folders.includes(other.replace(/\.\w+$/, ''));
  const paths = (await trees.list(tree)).filter((other) => isEntry(other) && change.roleOf(other) === 'subject');
  const texts = await readTexts(trees, tree, paths);
  return new Map(paths.map((other, at) => [other, texts[at] ?? '']));
}

/** An entry file offers a name that it has only in passing it on, and does not call. */
const offers = (text: string, name: string, all: RegExp): boolean =>
  all.test(text) || (asWord(name).test(text) && !new RegExp(`\\b${escapeRegExp(name)}\\(`).test(text));
