// Which ignored files a change may have begun to need. Reading only narrows the field: running the checks decides.

import { join } from 'node:path/posix';
import { LIMITS } from '../../schema/limits.ts';
import { isInDataFolder, parentOf } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet, FileEdit } from './change.ts';
import { dataSuspects } from './ignored-data.ts';
import { type Layout, layoutOf, type Suspect, withoutExtension } from './ignored-layout.ts';
import { filesMentioning } from './mentions.ts';
import { languageOf } from './source.ts';
import { nameOf, rawText, readTexts, stemOf } from './texts.ts';

/** Data, media and prose. Any other file but a product may be source, in whatever language. */
const DATA =
  /\.([ct]sv|jsonl|ndjson|parquet|feather|arrow|np[yz]|h(df)?5|nc|mat|pkl|pickle|rds|rdata|pth?|onnx|safetensors|ckpt|db|sqlite3?|dat|bin|txt|log|out|md|pdf|png|jpe?g|gif|webp|ico|mp[34]|wav|zip|tar|[gx]z|tgz|zst|map|lock|bak|orig)$|(^|\/)\./i;
/** What a build or a running program leaves. */
const PRODUCT = /\.(jar|whl|an?|so|dylib|dll|exe|node|wasm|pyd|py[co]|d|pid|swp|(js|css|ts)\.map)$|(^|\/)a\.out$/i;
const OUTPUT_FOLDER = /^(dist|_?build|out|target|coverage|htmlcov|_?site|vendor|cmake-build-\w+)$/;
const ENTRY_POINT = /^(index|__init__|mod|init|main)$/;
const IMPORTS = /\b(import|from|require(_\w+)?|include|use|using|mod|source|load|library)\b|^\. /;
const DEFINITION =
  /\b(?:func(?: \([^)\n]*\))?|def|function|class|fn|fun|sub|type|struct|enum|interface|record|trait|object|module|subroutine|define|const|var) +(\w{3,})|^(?:\w[\w *:<>]{0,80}[ *])?(\w{3,}) *(?:\([^;{}]{0,300}\)\s*\{|=|<-)/gm;
const ROOT_PACKAGE = /^(?:from|import(?: static)?) (\w+)[^"']*$/;
const MOST_READ = 500;

/** So that `LineItem` is line_item.rb. */
const folded = (word: string): string => word.replace(/[_-]/g, '').toLowerCase();
const wordsIn = (text: string): string[] =>
  [...(text.match(/[\w-]+/g) ?? []), ...(text.match(/\w+/g) ?? [])].map(folded);
const namesDefined = (text = ''): string[] => [...text.matchAll(DEFINITION)].map(([, a, b]) => folded(a ?? b ?? ''));

export async function ignoredSuspects(trees: Trees, { tree, edits, commands }: ChangeSet): Promise<Suspect[]> {
  const changed = edits.filter(({ path }) => !/\.(md|rst)$|(^|\/)\.gitignore$/.test(path));
  const deleted = new Set(edits.flatMap(({ path, status }) => (status === 'deleted' ? path : [])));
  const imported = importedPaths(changed);
  // With data/ ignored, an imported src/data/units.json is still source.
  const isData = (path: string): boolean =>
    isInDataFolder(path) && !(imported.has(path) && !isInDataFolder(`${path.split('/')[0]}/`));
  const isSource = (path: string): boolean =>
    deleted.has(path) || Boolean(languageOf(path)) || !(DATA.test(path) || isData(path));
  const ignored = (await trees.ignoredFiles()).filter((path) => deleted.has(path) || !PRODUCT.test(path));
  if (ignored.length === 0 || changed.length === 0) return [];

  const layout = layoutOf(await trees.list(tree));
  const lacking = ignored.filter((path) => !layout.files.has(path) && !layout.isCompiled(path));
  const candidates = lacking.filter(isSource);
  // A project that ignores data/ at its root keeps its data out of git on purpose.
  const isKeptApart = (top = ''): boolean => OUTPUT_FOLDER.test(top) || isInDataFolder(`${top}/`);
  const data = lacking.filter((path) => !isSource(path) && !isKeptApart(path.split('/')[0]));
  const { words, pathWords } = newWords(changed);
  const isNamed = (path: string): boolean => [words, pathWords].some((set) => set.has(folded(stemOf(path))));
  const isFolderNamed = (path: string): boolean =>
    layout.ignoredFolders(path).some((folder) => pathWords.has(folded(nameOf(folder))));
  const isOutput = (path: string): boolean =>
    layout.isBuilt(path) || layout.ignoredFolders(path).some((folder) => OUTPUT_FOLDER.test(nameOf(folder)));

  // A build's output has the names of the source, so there the folder must be named too.
  const named = new Set(
    candidates.filter((path) =>
      isOutput(path)
        ? isFolderNamed(path) && (isNamed(path) || ENTRY_POINT.test(stemOf(path)))
        : isFolderNamed(path) || isNamed(path),
    ),
  );
  // Many languages find a definition with no file named.
  const languages = new Set(changed.flatMap(({ language }) => language ?? []));
  const rest = candidates
    .filter((path) => !named.has(path) && !isOutput(path) && languages.has(languageOf(path) as never))
    .slice(0, MOST_READ);
  const own = new Set(changed.flatMap(({ after }) => namesDefined(after)));
  for (const path of rest) {
    const text = (await trees.readIgnored(path, LIMITS.analysedBytes))?.toString('latin1');
    if (namesDefined(text).some((name) => words.has(name) && !own.has(name))) named.add(path);
  }
  const amid = rest.filter((path) => !named.has(path) && layout.isAmidSource(path));
  const starting = await startingUses(trees, [...named, ...amid], layout);
  const built = candidates.filter(layout.isBuilt);
  const topOf = (path: string): string | undefined => layout.ignoredFolders(path).at(-1);
  return [
    ...candidates.filter((path) => deleted.has(path)).map((path) => ({ path })),
    ...[...named]
      .filter((path) => !deleted.has(path) && starting(path) !== 'imported')
      .map((path) => ({
        path,
        isImported:
          !isOutput(path) && !['named', 'kin'].includes(starting(path) ?? '') && isImportedBy(changed, path, layout),
        isBystander: isFolderNamed(path) && !isNamed(path),
        wasNamed: starting(path) === 'named',
        kin: layout.isBuilt(path) ? built.filter((other) => topOf(other) === topOf(path)) : undefined,
      })),
    ...amid.filter((path) => !deleted.has(path) && !starting(path)).map((path) => ({ path, isUnnamed: true })),
    ...(await dataSuspects(trees, data, changed, layout, commands)),
  ];
}

/** `words` are new to their file. `pathWords` were added where a file could be named: in an import, a string or a script. */
function newWords(edits: FileEdit[]): { words: Set<string>; pathWords: Set<string> } {
  const [words, pathWords] = [new Set<string>(), new Set<string>()];
  for (const { before = '', hunks, language = 'shell' } of edits) {
    const inPaths = (line: string): string[] =>
      wordsIn(language === 'shell' || IMPORTS.test(line) ? line : (line.match(/(["'`])[^\s"'`]+\1/g) ?? []).join());
    const added = hunks.flatMap((hunk) => hunk.added);
    const [old, removed] = [new Set(wordsIn(before)), new Set(hunks.flatMap((hunk) => hunk.removed.flatMap(inPaths)))];
    for (const word of added.flatMap(wordsIn)) if (!old.has(word)) words.add(word);
    for (const word of added.flatMap(inPaths)) if (!removed.has(word)) pathWords.add(word);
    // The same name may now come from somewhere else.
    for (const word of plainImports(added).flat()) pathWords.add(folded(word));
  }
  return { words, pathWords };
}

/** What an import of the file calls it. */
const moduleOf = (path: string): string =>
  rawText(ENTRY_POINT.test(stemOf(path)) ? nameOf(parentOf(path)) : stemOf(path));

/** The words of each plain import: one at the top level, with no condition. */
const plainImports = (lines: string[]): string[][] =>
  lines
    .filter((line) => /^\S/.test(line) && line.length < 300 && IMPORTS.test(line))
    .filter((line) => !/^(\/[/*]|#(?!include))|\b(try|if)\b|&&|\|\||=>|\bfunction\b/.test(line))
    .map((line) => (line.match(/["'<][^\s"'>]+["'>]/g)?.join() ?? line).match(/[\w-]+/g) ?? []);

/** The files that added lines plainly import by a whole, relative path. */
const importedPaths = (edits: FileEdit[]): Set<string> =>
  new Set(
    edits.flatMap(({ path, hunks }) =>
      hunks
        .flatMap(({ added }) => added.filter((line) => plainImports([line]).length > 0))
        .flatMap((line) => /["'](\.[^\s"']+)["']/.exec(line)?.[1] ?? [])
        .map((relative) => join(parentOf(path), relative)),
    ),
  );

/** Whether an added line imports just this file, by a relative path or through its ignored folder. */
function isImportedBy(edits: FileEdit[], path: string, layout: Layout): boolean {
  const folders = layout.ignoredFolders(path).map(nameOf);
  const targets = [path, withoutExtension(path), ...(ENTRY_POINT.test(stemOf(path)) ? [parentOf(path)] : [])];
  return edits.some((edit) =>
    (edit.language ? edit.hunks.flatMap(({ added }) => added) : []).some((line) => {
      const [words] = plainImports([line]);
      const quoted = /["']([^\s"']+)["']/.exec(line)?.[1];
      if (!words) return false;
      if (quoted)
        return (
          (edit.language !== 'javascript' || quoted.startsWith('.')) &&
          targets.includes(join(parentOf(edit.path), quoted))
        );
      return (
        /^(import|from|use) /.test(line) &&
        folders.length > 0 &&
        [...folders, moduleOf(path)].every((name) => words.includes(name))
      );
    }),
  );
}

/** What the starting code has to do with each. With `kin`, it imports something else from the same ignored folder. */
async function startingUses(
  trees: Trees,
  paths: string[],
  layout: Layout,
): Promise<(path: string) => 'imported' | 'named' | 'kin' | 'mentioned' | undefined> {
  const foldersOf = (path: string): string[] => layout.ignoredFolders(path).map(nameOf).map(rawText);
  const names = [...paths.map(moduleOf), ...paths.flatMap(foldersOf)];
  const mentioning = await filesMentioning(trees, trees.base, names, (path) => Boolean(languageOf(path)));
  const texts = await readTexts(trees, trees.base, [...new Set(names.flatMap(mentioning))].slice(0, MOST_READ));
  // A quoted name with no path in it is a package's, such as 'util'.
  const isOwn = (line: string): boolean => !/["'<][\w:-]+["'>]/.test(line);
  const imports = texts
    .flatMap((text = '') => text.split('\n').filter(isOwn))
    .flatMap((line) => plainImports([line]).map((words) => ({ words, root: ROOT_PACKAGE.exec(line)?.[1] })));
  // `from django.db import models` has nothing to do with an ignored models/.
  const isImported = (path: string, ...wanted: string[]): boolean => {
    const parts = withoutExtension(rawText(path)).split('/');
    return imports.some(
      ({ words, root }) => (!root || parts.includes(root)) && wanted.every((word) => words.includes(word)),
    );
  };
  const fileNames = new Set(texts.flatMap((text) => text?.match(/(?<![\w.-])[\w-]+\.[\w.]+/g) ?? []));
  return (path) => {
    // With a tracked file of the same name, there is no telling which one is meant.
    const isOnlyOne = !layout.hasStem(moduleOf(path));
    if (isOnlyOne && isImported(path, moduleOf(path), ...foldersOf(path))) return 'imported';
    if (isOnlyOne && fileNames.has(nameOf(path))) return 'named';
    if (foldersOf(path).some((folder) => isImported(path, folder))) return 'kin';
    return mentioning(moduleOf(path)).length > 0 ? 'mentioned' : undefined;
  };
}
