// Reads a change from the store, and makes the two mixed trees from it.

import { languageOf } from '../../ecosystems/languages.ts';
import { isGenerated } from '../../ecosystems/lookup.ts';
import { type Project, readProject } from '../../project/project.ts';
import type { Contract } from '../../schema/contract.ts';
import type { Finding, TreeId } from '../../schema/evidence.ts';
import { ancestorsOf, parentOf, pathMatcher, stemOf } from '../../util/paths.ts';
import { shorten } from '../../util/text.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet, FileEdit } from './change.ts';
import { assignRolesByContent } from './contents.ts';
import { takeInAccepted } from './expectations.ts';
import { hunksOf } from './hunks.ts';
import { mix } from './mix.ts';
import { hasInlineTestChange, parseEdits } from './parsed.ts';
import { followRenames } from './renames.ts';
import { readTexts, shownText } from './texts.ts';

/** `accepted` are the keys of the changed expectations that the person has accepted. */
export async function readChange(
  trees: Trees,
  tree: TreeId,
  contract: Contract,
  accepted: string[] = [],
): Promise<ChangeSet> {
  const changes = await trees.changes(tree);
  const paths = changes.map(({ path }) => path);
  const [project, befores, afters] = await Promise.all([
    readProject(trees, trees.base, contract.checks),
    readTexts(trees, trees.base, paths),
    readTexts(trees, tree, paths),
  ]);
  const { commands, roleOf, isStarted } = project;
  const isForeseen = pathMatcher(contract.mayChangeTests);

  const edits = changes.map((change, position): FileEdit => {
    const { path, status } = change;
    const [before, after] = [befores[position], afters[position]];
    const language = languageOf(path, after ?? before);
    const hunks = hunksOf(before?.split('\n') ?? [], after?.split('\n') ?? []);
    return {
      ...change,
      role: roleOf(path, status === 'added'),
      language,
      before,
      after,
      parsed: {},
      hunks,
      foreseen: isForeseen(path),
      named: project.isNamed(path),
    };
  });
  await parseEdits(edits);
  await assignRolesByContent(trees, edits, project, contract.checks);
  await followRenames(edits);
  await takeInAccepted(edits, accepted);

  const stems = edits
    .filter(({ role, status }) => role === 'subject' && status !== 'modified')
    .map(({ path }) => stemOf(path));
  const surroundings = { commands, stems: new Set(stems) };
  const byPath = new Map(edits.map((edit) => [edit.path, edit]));
  const testsOf =
    (side: 'before' | 'after') =>
    (path: string): boolean | Buffer => {
      const edit = byPath.get(path);
      // A check cannot run without a test file that it names, so a new one has no starting version to go back to.
      const isAwaited = edit?.named && edit.role === 'test' && edit.status === 'added';
      if (!edit || (side === 'before' && (edit.foreseen || isAwaited))) return false;
      if (edit.isOnlyRenamed) return false;
      if (edit.role === 'test' && side === 'before' && edit.original) return Buffer.from(edit.before ?? '', 'latin1');
      if (edit.role === 'test' || edit.role === 'runner') return true;
      if (edit.role === 'subject' && !hasInlineTestChange(edit)) return false;
      // Elsewhere, a manifest or build file comes or goes with its part of the project.
      if (edit.before === undefined || edit.after === undefined)
        return (
          edit.role === 'mixed' && (isLastingRoot(parentOf(path), project, byPath) || project.isInTestFolder(path))
        );
      return Buffer.from(mix(edit, side, surroundings), 'latin1');
    };
  const [oldTests, proof] = await Promise.all([
    trees
      .compose(tree, trees.base, testsOf('before'))
      .then((mixed) => trees.mixed(mixed, { code: tree, tests: trees.base })),
    trees
      .compose(trees.base, tree, testsOf('after'))
      .then((mixed) => trees.mixed(mixed, { code: trees.base, tests: tree })),
  ]);
  const inPackage = (path: string): string => {
    const root = ancestorsOf(path).find(project.isRoot);
    return root ? path.slice(root.length + 1) : path;
  };
  return { tree, edits, commands, roleOf, inPackage, isStarted, oldTests, proof };
}

/** The repository's root, or that of a package which the change does not remove or move. */
function isLastingRoot(folder: string, project: Project, edits: Map<string, FileEdit>): boolean {
  if (folder === '') return true;
  return project.isRoot(folder) && project.filesIn(folder).some((path) => edits.get(path)?.status !== 'deleted');
}

/** The source files, other than tests, that the change adds or modifies. */
export const changedCode = (edits: FileEdit[]): FileEdit[] =>
  edits.filter(({ role, language, status }) => role === 'subject' && language && status !== 'deleted');

/** The changed code that somebody wrote, and that could be read: not generated files. Most rules want this. */
export const writtenCode = (edits: FileEdit[]): FileEdit[] =>
  changedCode(edits).filter(({ path, after }) => after !== undefined && !isGenerated(path));

export const addedLines = ({ hunks }: FileEdit): Set<number> =>
  new Set(hunks.flatMap(({ newLine, added }) => added.map((_, offset) => newLine + offset)));

export const removedLines = ({ hunks }: FileEdit): Set<number> =>
  new Set(hunks.flatMap(({ oldLine, removed }) => removed.map((_, offset) => oldLine + offset)));

const HUNK_LINES = 12;
const LONGEST_LINE = 1000;

/** `line` is on the given side. The finding points at the final file. */
export function findingAt(
  edit: FileEdit,
  side: 'before' | 'after',
  line: number,
  code: Finding['code'],
  message: string,
): Finding {
  const [start, lines] = side === 'before' ? (['oldLine', 'removed'] as const) : (['newLine', 'added'] as const);
  const hunk = edit.hunks.find((candidate) => line < candidate[start] + candidate[lines].length) ?? edit.hunks.at(-1);
  const from = hunk ? Math.max(0, line - hunk[start] - 2) : 0;
  const excerpt = (mark: string, all: string[] = []): string[] =>
    (all.length > HUNK_LINES ? all.slice(from, from + HUNK_LINES) : all).map(
      (text) => mark + shorten(shownText(text.slice(0, LONGEST_LINE)), 200),
    );
  const place =
    side === 'after' || !hunk || edit.status === 'deleted'
      ? line
      : hunk.newLine + Math.max(0, Math.min(line - hunk.oldLine, hunk.added.length - 1));
  return {
    code,
    path: edit.path,
    line: place,
    message,
    hunk: [...excerpt('-', hunk?.removed), ...excerpt('+', hunk?.added)].join('\n'),
  };
}
