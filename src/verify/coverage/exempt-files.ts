// The changed files for which no test is asked, and what the project's coverage settings say of the others' lines.

import type { LeftOut } from '../../ecosystems/coverage-settings.ts';
import { gather, isGenerated } from '../../ecosystems/lookup.ts';
import { inFolder } from '../../ecosystems/patterns.ts';
import type { Contract } from '../../schema/contract.ts';
import { idiomsIn } from '../../syntax/idioms.ts';
import type { Source, SyntaxNode } from '../../syntax/tree.ts';
import { groupBy } from '../../util/counts.ts';
import { ancestorsOf, nameOf, pathMatcher } from '../../util/paths.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet, FileEdit } from '../change/change.ts';
import { changedCode } from '../change/read-change.ts';
import { readTexts, shownText } from '../change/texts.ts';

export interface FileExemptions {
  isExempt(edit: FileEdit): boolean;
  /** The patterns for the lines of a file that its settings leave out. */
  linesLeftOut(path: string): RegExp[];
}

const SETTINGS = gather(({ coverageSettings }) => coverageSettings);
/** Under `src`, such a folder is a package of the code, as in `com/example`. */
const SAMPLES = inFolder(/_*(examples|bench(es|marks))_*/);
/** Deeper in a package, these are names that a product may have. */
const SAMPLES_AT_ROOT =
  /^((examples?|samples?|demos?|bench(mark)?|fuzz|docs?|stories|playground)\/|(bench(mark)?s?|examples?)\.\w+$)/;
const SCRIPTS = /^(scripts?|tools|ci|\.github)\//;
const SAMPLE_FILE = /[._-](bench(mark)?|stories)\.\w+$/;
const TYPE_STUBS = /\.d\.[cm]?ts$|\.pyi$/;
const GENERATED_NOTE = /@generated\b|\b(Code generated .*|[Aa]uto-?generated.*|[Gg]enerated by .*)DO NOT EDIT/i;

/** The settings are those of the starting tree, so that a change cannot exempt itself. */
export async function fileExemptions(trees: Trees, change: ChangeSet, contract: Contract): Promise<FileExemptions> {
  const edits = changedCode(change.edits);
  const generated = await newlyGenerated(trees, edits);
  const settings = await readSettings(trees, edits);
  const around = (path: string): Settings[] => settings.filter(({ prefix }) => path.startsWith(prefix));
  const isNamed = pathMatcher(contract.untested ?? []);
  const isOmitted = (path: string): boolean =>
    around(path).some(({ prefix, paths }) => paths.some((pattern) => pattern.test(path.slice(prefix.length))));
  return {
    isExempt: (edit) =>
      isNamed(edit.path) ||
      isOmitted(edit.path) ||
      around(edit.path).some((each) => isUnmeasuredScript(edit, each)) ||
      generated.includes(edit) ||
      needsNoTests(edit, change),
    linesLeftOut: (path) => around(path).flatMap(({ lines = [] }) => lines),
  };
}

/** Only scripts are taken to be left out so, since a list of what is measured may simply be out of date. */
function isUnmeasuredScript({ path }: FileEdit, { prefix, measured }: Settings): boolean {
  const inner = path.slice(prefix.length);
  return SCRIPTS.test(inner) && measured?.of.test(inner) === true && !measured.paths.some((each) => each.test(inner));
}

export const isSample = (path: string, change: Pick<ChangeSet, 'inPackage'>): boolean =>
  SAMPLES.test(path.replace(/(^|\/)(src|lib)\/.*/, '$1')) ||
  SAMPLE_FILE.test(path) ||
  [path, change.inPackage(path)].some((each) => SAMPLES_AT_ROOT.test(each));

const generatorsNote = (text = ''): string | undefined => GENERATED_NOTE.exec(text.slice(0, 1000))?.[0];

export const isWrittenByTool = ({ path, before }: FileEdit): boolean =>
  isGenerated(path) || generatorsNote(before) !== undefined;

/** A new file's note is believed if the starting code has the same one. */
async function newlyGenerated(trees: Trees, edits: FileEdit[]): Promise<FileEdit[]> {
  const added = edits.filter(({ status }) => status === 'added');
  const found: FileEdit[] = [];
  for (const [note, own] of groupBy(added, ({ after }) => generatorsNote(after)))
    if (note && (await trees.mentions(trees.base, note)).length > 0) found.push(...own);
  return found;
}

function needsNoTests(edit: FileEdit, change: ChangeSet): boolean {
  const { path, parsed } = edit;
  const { before, after } = parsed;
  if (isSample(path, change) || isWrittenByTool(edit) || TYPE_STUBS.test(path)) return true;
  if (!after) return false;
  return isForTool(edit, change) || [before ?? after, after].every(holdsOnlyTypes);
}

/** It is a tool's settings, such as `setup.py`. Deeper in a package, `tasks.py` and `app.config.ts` are the product's. So is `crc.ts`. */
export function isForTool({ path, parsed }: FileEdit, change: ChangeSet): boolean {
  const source = parsed.after ?? parsed.before;
  const isAtRoot = /^(?!\w+rc\.)[^/]+$|^docs?\//.test(change.inPackage(path));
  return isAtRoot && source !== undefined && idiomsIn(source).toolFiles?.test(path) === true;
}

function holdsOnlyTypes(source: Source): boolean {
  const { typeNodes } = idiomsIn(source);
  const isType = (node: SyntaxNode): boolean => typeNodes.test((node.select('declaration') ?? node).type);
  const items = source.root.named.filter(({ type }) => !type.startsWith('import'));
  return items.length > 0 && items.every(isType);
}

/** `prefix` is their folder with a slash, or nothing at the root. */
type Settings = LeftOut & { prefix: string };

async function readSettings(trees: Trees, edits: FileEdit[]): Promise<Settings[]> {
  const prefixes = new Set(['', ...edits.flatMap(({ path }) => ancestorsOf(path)).map((folder) => `${folder}/`)]);
  const files = (await trees.list(trees.base)).flatMap((path) => {
    const name = nameOf(path);
    const prefix = path.slice(0, -name.length).replace(/^\.github\/$/, '');
    const kind = prefixes.has(prefix) ? SETTINGS.find(({ file }) => file.test(name)) : undefined;
    return kind ? { path, name, prefix, kind } : [];
  });
  const paths = files.map(({ path }) => path);
  const texts = await readTexts(trees, trees.base, paths);
  return Promise.all(
    files.map(async ({ name, prefix, kind }, at) => {
      const text = shownText(texts[at] ?? '').replace(/^\uFEFF/, '');
      return { prefix, ...(await kind.read(text, name)) };
    }),
  );
}
