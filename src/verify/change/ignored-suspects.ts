// Which ignored files a change may have begun to need. Reading only narrows the field: running the checks decides.

import { join } from 'node:path/posix';
import { ECOSYSTEMS } from '../../ecosystems/index.ts';
import { languageOf } from '../../ecosystems/languages.ts';
import { matcher } from '../../ecosystems/lookup.ts';
import { LIMITS } from '../../schema/limits.ts';
import { definitionsIn } from '../../syntax/definitions.ts';
import { idiomsOf } from '../../syntax/idioms.ts';
import { tryParse } from '../../syntax/parse.ts';
import { ancestor, ofKind, type Source } from '../../syntax/tree.ts';
import { ancestorsOf, isInDataFolder, nameOf, parentOf, stemOf } from '../../util/paths.ts';
import { KB, MB } from '../../util/units.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet, FileEdit } from './change.ts';
import { changedImports, changedTexts, type ImportSite, importSites } from './file-references.ts';
import { dataSuspects } from './ignored-data.ts';
import { type Layout, layoutOf, type Suspect, withoutExtension } from './ignored-layout.ts';
import { filesMentioning } from './mentions.ts';
import { rawText } from './texts.ts';

/** Data, media and prose. Any other file but a product may be source, in whatever language. */
const DATA =
  /\.([ct]sv|jsonl|ndjson|parquet|feather|arrow|np[yz]|h(df)?5|nc|mat|pkl|pickle|rds|rdata|pth?|onnx|safetensors|ckpt|db|sqlite3?|dat|bin|txt|log|out|md|pdf|png|jpe?g|gif|webp|ico|mp[34]|wav|zip|tar|[gx]z|tgz|zst|map|lock|bak|orig)$|(^|\/)\./i;
/** What a build or a running program leaves. */
const PRODUCT = /\.(jar|whl|an?|so|dylib|dll|exe|node|wasm|pyd|py[co]|d|pid|swp|([cm]?[jt]s|css)\.map)$|(^|\/)a\.out$/i;
/** A profile or a report of coverage, and the script by which a folder of such a report's pages is known. */
const COVERAGE = /(^|\/)((coverage(-final)?|cover|clover)\.(txt|out|xml|json)|lcov\.info)$/;
const COVERAGE_PAGES = /^(block-navigation|coverage_html\w*)\.js$/;
const OUTPUT_FOLDER = /^(dist|_?build|out|target|coverage|htmlcov|_?site|vendor|cmake-build-\w+)$/;
const ENTRY_POINT = /^(index|__init__|mod|init|main)$/;
const isManifest = matcher(({ packages }) => packages?.manifest);
const MOST_READ = 500;
/** So much is parsed of all ignored files together, and of the top of each starting file, where its imports are. */
const MOST_BYTES = { ignored: 4 * MB, head: 8 * KB };

/** So that `LineItem` is line_item.rb. */
const folded = (word: string): string => word.replace(/[_-]/g, '').toLowerCase();
const wordsIn = (text: string): string[] =>
  [...(text.match(/[\w-]+/g) ?? []), ...(text.match(/\w+/g) ?? [])].map(folded);

/** In the change's own files, a prototype is a use of what another file defines. */
function namesDefined(source: Source | undefined, { isOwn = false } = {}): string[] {
  if (!source) return [];
  const globals = ofKind(source, 'assignment').filter((node) => !ancestor(node, 'function', 'class'));
  const names = [
    ...definitionsIn(source).flatMap(({ name, isDeclaration }) => (isDeclaration && isOwn ? [] : name)),
    ...globals.map((node) => node.part('target')?.text ?? ''),
  ];
  return names.filter((name) => name.length > 2).map(folded);
}

/** Within one, code in one language can use what another defines, as C++ does C's. */
function ecosystemOf(path: string): string | undefined {
  const language = languageOf(path);
  return language && ECOSYSTEMS.find(({ languages }) => languages?.includes(language))?.name;
}

async function parseFile(path: string, bytes: Buffer | undefined): Promise<Source | undefined> {
  const language = languageOf(path);
  return language && bytes && tryParse(bytes, language);
}

/** `unread` are the ignored sources that were too many to search for definitions. */
export async function ignoredSuspects(
  trees: Trees,
  { tree, edits, commands }: ChangeSet,
): Promise<{ suspects: Suspect[]; unread: string[] }> {
  const changed = edits.filter(({ path }) => !/\.(md|rst)$|(^|\/)\.gitignore$/.test(path));
  const deleted = new Set(edits.flatMap(({ path, status }) => (status === 'deleted' ? path : [])));
  const imported = importedPaths(changed);
  // With data/ ignored, an imported src/data/units.json is still source.
  const isData = (path: string): boolean =>
    isInDataFolder(path) && !(imported.has(path) && !isInDataFolder(`${path.split('/')[0]}/`));
  const isSource = (path: string): boolean =>
    deleted.has(path) || Boolean(languageOf(path)) || !(DATA.test(path) || isData(path));
  const allIgnored = await trees.ignoredFiles();
  const reports = new Set(allIgnored.filter((path) => COVERAGE_PAGES.test(nameOf(path))).map(parentOf));
  const isProduct = (path: string): boolean =>
    PRODUCT.test(path) || COVERAGE.test(path) || ancestorsOf(path).some((folder) => reports.has(folder));
  const ignored = allIgnored.filter((path) => deleted.has(path) || !isProduct(path));
  if (ignored.length === 0 || changed.length === 0) return { suspects: [], unread: [] };

  const layout = layoutOf(await trees.list(tree));
  const lacking = ignored.filter((path) => !layout.files.has(path) && !layout.isCompiled(path));
  const candidates = lacking.filter(isSource);
  // A project that ignores data/ at its root keeps its data out of git on purpose.
  const isKeptApart = (top = ''): boolean => OUTPUT_FOLDER.test(top) || isInDataFolder(`${top}/`);
  const packages = new Set([...layout.files].filter(isManifest).map(parentOf));
  const isOfPackagesBuild = (path: string): boolean =>
    layout.ignoredFolders(path).some((folder) => OUTPUT_FOLDER.test(nameOf(folder)) && packages.has(parentOf(folder)));
  const data = lacking.filter(
    (path) => !isSource(path) && !isKeptApart(path.split('/')[0]) && !isOfPackagesBuild(path),
  );
  const { words, pathWords } = newWords(changed);
  const isNamed = (path: string): boolean => [words, pathWords].some((set) => set.has(folded(stemOf(path))));
  const isFolderNamed = (path: string): boolean =>
    layout.ignoredFolders(path).some((folder) => pathWords.has(folded(nameOf(folder))));
  const isOutput = (path: string): boolean =>
    layout.isBuilt(path) || layout.ignoredFolders(path).some((folder) => OUTPUT_FOLDER.test(nameOf(folder)));

  const topOf = (path: string): string | undefined => layout.ignoredFolders(path).at(-1);
  const isOutputFolderNamed = (path: string): boolean =>
    layout.isBuilt(path) ? pathWords.has(folded(nameOf(topOf(path) ?? ''))) : isFolderNamed(path);

  // A build's output has the names of the source and of its folders, so there the build's own folder must be named too.
  const named = new Set(
    candidates.filter((path) =>
      isOutput(path)
        ? isOutputFolderNamed(path) && (isNamed(path) || ENTRY_POINT.test(stemOf(path)))
        : isFolderNamed(path) || isNamed(path),
    ),
  );
  // Many languages find a definition with no file named.
  const ecosystems = new Set(changed.flatMap(({ path }) => ecosystemOf(path) ?? []));
  const unnamed = candidates.filter(
    (path) => !named.has(path) && !isOutput(path) && ecosystems.has(ecosystemOf(path) ?? ''),
  );
  const [rest, unread] = [unnamed.slice(0, MOST_READ), unnamed.slice(MOST_READ)];
  const own = new Set(changed.flatMap(({ parsed }) => namesDefined(parsed.after, { isOwn: true })));
  let room = MOST_BYTES.ignored;
  for (const path of rest) {
    const bytes = await trees.readIgnored(path, LIMITS.analysedBytes);
    if (bytes && bytes.length > room) {
      unread.push(path);
      continue;
    }
    room -= bytes?.length ?? 0;
    const source = await parseFile(path, bytes);
    if (namesDefined(source).some((name) => words.has(name) && !own.has(name))) named.add(path);
  }
  const amid = rest.filter((path) => !named.has(path) && layout.isAmidSource(path));
  const starting = await startingUses(trees, [...named, ...amid], layout);
  const built = candidates.filter(layout.isBuilt);
  const suspects = [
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
  return { suspects, unread };
}

/** `words` are new to their file. `pathWords` were added where a file could be named: in an import, a string or a script. */
function newWords(edits: FileEdit[]): { words: Set<string>; pathWords: Set<string> } {
  const [words, pathWords] = [new Set<string>(), new Set<string>()];
  for (const edit of edits) {
    const inPaths = (side: 'before' | 'after'): string[] => [
      ...changedTexts(edit, side)
        .filter(({ isString, text }) => !isString || !/\s/.test(text))
        .flatMap(({ text }) => wordsIn(text)),
      ...changedImports(edit, side).flatMap(({ node }) => wordsIn(node.text)),
    ];
    const [old, removed] = [new Set(wordsIn(edit.before ?? '')), new Set(inPaths('before'))];
    for (const word of edit.hunks.flatMap(({ added }) => added.flatMap(wordsIn))) if (!old.has(word)) words.add(word);
    for (const word of inPaths('after')) if (!removed.has(word)) pathWords.add(word);
    // The same name may now come from somewhere else.
    for (const word of addedPlainImports(edit).flatMap((each) => each.words)) pathWords.add(folded(word));
  }
  return { words, pathWords };
}

const addedPlainImports = (edit: FileEdit): ImportSite[] =>
  changedImports(edit, 'after').filter(({ isPlain }) => isPlain);

/** What an import of the file calls it. */
const moduleOf = (path: string): string =>
  rawText(ENTRY_POINT.test(stemOf(path)) ? nameOf(parentOf(path)) : stemOf(path));

/** The files that added lines plainly import by a whole, relative path. */
const importedPaths = (edits: FileEdit[]): Set<string> =>
  new Set(
    edits.flatMap((edit) =>
      addedPlainImports(edit).flatMap(({ path }) => (path?.startsWith('.') ? join(parentOf(edit.path), path) : [])),
    ),
  );

/** Whether an added line imports just this file, by a relative path or through its ignored folder. */
function isImportedBy(edits: FileEdit[], path: string, layout: Layout): boolean {
  const folders = layout.ignoredFolders(path).map(nameOf);
  const targets = [path, withoutExtension(path), ...(ENTRY_POINT.test(stemOf(path)) ? [parentOf(path)] : [])];
  return edits.some((edit) =>
    addedPlainImports(edit).some(({ node, words, path: written }) => {
      if (written === undefined)
        return folders.length > 0 && [...folders, moduleOf(path)].every((name) => words.includes(name));
      const isPackage = idiomsOf(node).importsPackagesByName && !written.startsWith('.');
      return !isPackage && targets.includes(join(parentOf(edit.path), written));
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
  const files = [...new Set(names.flatMap(mentioning))].slice(0, MOST_READ);
  const contents = await trees.read(trees.base, files, LIMITS.analysedBytes);
  const imports: Pick<ImportSite, 'words' | 'root'>[] = [];
  for (const [position, file] of files.entries()) {
    const source = await parseFile(file, contents[position]?.subarray(0, MOST_BYTES.head));
    // A quoted name with no path in it is a package's, such as 'util'.
    for (const { words, root, path, isPlain } of source ? importSites(source) : [])
      if (isPlain && !/^[\w:-]+$/.test(path ?? '')) imports.push({ words, root });
  }
  // `from django.db import models` has nothing to do with an ignored models/.
  const isImported = (path: string, ...wanted: string[]): boolean => {
    const parts = withoutExtension(rawText(path)).split('/');
    return imports.some(
      ({ words, root }) => (!root || parts.includes(root)) && wanted.every((word) => words.includes(word)),
    );
  };
  const fileNames = new Set(
    contents.flatMap((bytes) => bytes?.toString('latin1').match(/(?<![\w.-])[\w-]+\.[\w.]+/g) ?? []),
  );
  return (path) => {
    // With a tracked file of the same name, there is no telling which one is meant.
    const isOnlyOne = !layout.hasStem(moduleOf(path));
    if (isOnlyOne && isImported(path, moduleOf(path), ...foldersOf(path))) return 'imported';
    if (isOnlyOne && fileNames.has(nameOf(path))) return 'named';
    if (foldersOf(path).some((folder) => isImported(path, folder))) return 'kin';
    return mentioning(moduleOf(path)).length > 0 ? 'mentioned' : undefined;
  };
}
