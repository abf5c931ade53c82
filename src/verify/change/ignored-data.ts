// Which ignored files of data, such as a fixture or a template, a change may have begun to need.

import { extname } from 'node:path/posix';
import { ancestorsOf, isInDataFolder, nameOf, parentOf, stemOf } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { FileEdit } from './change.ts';
import { changedTexts } from './file-references.ts';
import type { Layout, Suspect } from './ignored-layout.ts';
import { filesMentioning } from './mentions.ts';
import { rawText } from './texts.ts';

/** What programs and editors leave lying about. */
const LEFTOVER = /\.(log|out|bak|orig|lock)$|(^|\/)\./i;

/** `commands` is the text of the checks. */
export async function dataSuspects(
  trees: Trees,
  paths: string[],
  edits: FileEdit[],
  layout: Layout,
  commands: string,
): Promise<Suspect[]> {
  const added = edits.flatMap((edit) => changedTexts(edit, 'after').map(({ text }) => text));
  const words = new Set(added.flatMap((text) => text.split(/[\s/\\"'`{}()[\]<>,;:=*$]+/)).filter(Boolean));
  const text = added.join('\n');
  const newFiles = edits.filter(({ status }) => status === 'added').map(({ path }) => path);
  const [newFolders, newStems] = [new Set(newFiles.map(parentOf)), new Set(newFiles.map(stemOf))];

  const isSaid = (name: string): boolean =>
    name.includes(' ') ? text.includes(rawText(name)) : words.has(rawText(name));
  const named = new Set(
    paths.filter((path) => isSaid(nameOf(path)) || (/\D{2}/.test(stemOf(path)) && isSaid(stemOf(path)))),
  );
  // A folder that only leads to a named file says nothing of the others in it.
  const explained = new Set([...named].flatMap(ancestorsOf));
  const isNear = (path: string): boolean =>
    [parentOf(path), ...layout.ignoredFolders(path)].some(
      (folder) => !explained.has(folder) && isSaid(nameOf(folder)),
    ) ||
    (path.includes('/') && (newFolders.has(parentOf(path)) || newStems.has(stemOf(path))));
  const near = new Set(paths.filter((path) => !named.has(path) && isNear(path)));
  const mayBeGlobbed = (path: string): boolean =>
    layout.isAmidSource(path) && !isInDataFolder(path) && (!LEFTOVER.test(path) || layout.isAmongItsKind(path));
  const suspects = paths.filter((path) => named.has(path) || near.has(path) || mayBeGlobbed(path));

  // Who has one file of a data set has them all, so a need for one more of them is not new.
  const homeOf = (path: string): string | undefined =>
    ancestorsOf(path).findLast((folder) => isInDataFolder(`${folder}/`)) ?? layout.ignoredFolders(path).at(-1);
  const setOf = (path: string): string => homeOf(path) ?? `${parentOf(path)}/*${extname(path)}`;
  const sets = new Map(paths.map((path) => [setOf(path), [] as string[]]));
  for (const path of paths) sets.get(setOf(path))?.push(path);

  const namesFor = (path: string): string[] => {
    const folder = nameOf(homeOf(path) ?? (named.has(path) ? '' : parentOf(path)));
    const spellings = folder ? [`${folder}/`, `${folder}'`, `${folder}"`] : [];
    return [nameOf(path), `*${extname(path) || nameOf(path)}`, ...spellings].map(rawText);
  };
  const isCode = (path: string): boolean => !/\.(md|rst)$|(^|\/)\.\w*ignore$/.test(path);
  const mentioning = await filesMentioning(
    trees,
    trees.base,
    [...new Set([...named, ...near].flatMap(namesFor))],
    isCode,
  );
  return suspects.map((path) => ({
    path,
    kin: sets.get(setOf(path)),
    isData: true,
    isBystander: !named.has(path),
    isUnnamed: !named.has(path) && !near.has(path),
    wasNamed: namesFor(path).some((name) => rawText(commands).includes(name) || mentioning(name).length > 0),
  }));
}
