// A change as the verifier reads it: each file's role, its two versions and their hunks, and the trees made from them.

import { diffArrays } from 'diff';
import type { Contract } from '../../core/contract.ts';
import type { Change, TreeId } from '../../core/events.ts';
import { type Finding, isGenerated } from '../../core/evidence.ts';
import { pathMatcher } from '../../core/paths.ts';
import type { Trees } from '../../core/ports.ts';
import { shorten } from '../../core/text.ts';
import { assignRolesByContent } from './contents.ts';
import { mix } from './mix.ts';
import { isInTestFolder, type Role, roleFinder, scriptsReached, wordsOf } from './roles.ts';
import { rustPart } from './rust.ts';
import { type Language, LONGEST_LINE, languageOf, readSource, type Source } from './source.ts';
import { readTexts, shownText, stemOf } from './texts.ts';

/** Lines count from 1. A side with no lines stands before the line that it names. */
export interface Hunk {
  oldLine: number;
  newLine: number;
  removed: string[];
  added: string[];
}

export interface Edit extends Change {
  role: Role;
  language?: Language;
  /** As `readTexts` gives them. */
  before?: string;
  after?: string;
  hunks: Hunk[];
  /** The contract's `mayChangeTests` covers it. */
  foreseen: boolean;
  /** A check's command names it. */
  named: boolean;
}

export interface Reading {
  tree: TreeId;
  edits: Edit[];
  /** The text of the checks, and of the scripts and recipes that they lead to. */
  commands: string;
  roleOf(path: string): Role;
  /** Final code with the starting tests, and starting code with the final ones. */
  oldTests: TreeId;
  proof: TreeId;
  /** Source files that were too large to read. */
  unread: string[];
}

const DIFF_MS = 2000;

export async function readChange(trees: Trees, tree: TreeId, contract: Contract): Promise<Reading> {
  const changes = await trees.changes(tree);
  const paths = changes.map(({ path }) => path);
  const [[manifest, makefile, ...befores], afters] = await Promise.all([
    readTexts(trees, trees.base, ['package.json', 'Makefile', ...paths]),
    readTexts(trees, tree, paths),
  ]);
  const runs = contract.checks.map(({ run }) => run).join('\n');
  const recipes = /\bmake\b/.test(runs) ? (makefile?.match(/^(test|check)\w*:.*(\n\t.*)*/gm) ?? []) : [];
  const commands = [runs, ...Object.values(scriptsReached(runs, manifest)), ...recipes].join('\n');
  const roleOf = roleFinder(contract.checks, commands);
  const [isForeseen, named] = [pathMatcher(contract.mayChangeTests), new Set(wordsOf(commands))];

  const edits = changes.map((change, position): Edit => {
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
      hunks,
      foreseen: isForeseen(path),
      named: named.has(path),
    };
  });
  await assignRolesByContent(trees, edits, { checks: contract.checks, commands, roleOf });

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
      if (edit.role === 'test' || edit.role === 'runner') return true;
      if (edit.role === 'subject' && !hasInlineTestChange(edit)) return false;
      // A new manifest or build file below the root is a new part of the project.
      if (edit.before === undefined || edit.after === undefined)
        return edit.role === 'mixed' && (!path.includes('/') || isInTestFolder(path));
      return Buffer.from(mix(edit, side, surroundings), 'latin1');
    };
  const [oldTests, proof] = await Promise.all([
    trees.compose(tree, trees.base, testsOf('before')),
    trees.compose(trees.base, tree, testsOf('after')),
  ]);
  const unread = edits.filter(({ language, status, after }) => language && status !== 'deleted' && after === undefined);
  return { tree, edits, commands, roleOf, oldTests, proof, unread: unread.map(({ path }) => path) };
}

function hasInlineTestChange({ language, before = '', after = '' }: Edit): boolean {
  const testsIn = (text: string): string => rustPart(text, 'tests').replace(/\s+/g, ' ').trim();
  return language === 'rust' && testsIn(before) !== testsIn(after);
}

function hunksOf(before: string[], after: string[]): Hunk[] {
  const parts = diffArrays(before, after, { timeout: DIFF_MS });
  if (!parts) return [{ oldLine: 1, newLine: 1, removed: before, added: after }];
  const hunks: Hunk[] = [];
  let [oldLine, newLine, isOpen] = [1, 1, false];
  for (const { value, added, removed } of parts) {
    if ((added || removed) && !isOpen) hunks.push({ oldLine, newLine, removed: [], added: [] });
    isOpen = added || removed;
    if (isOpen) (hunks.at(-1) as Hunk)[added ? 'added' : 'removed'] = value;
    if (!added) oldLine += value.length;
    if (!removed) newLine += value.length;
  }
  return hunks;
}

/** One side of an edit. Of a Rust source file it is only the code, or only the tests. */
export function sourceOf(edit: Edit, side: 'before' | 'after', part: 'code' | 'tests'): Source {
  const text = edit[side] ?? '';
  return readSource(edit.language === 'rust' && edit.role === 'subject' ? rustPart(text, part) : text, edit.language);
}

/** The source files, other than tests, that the change adds or modifies. */
export const changedCode = (edits: Edit[]): Edit[] =>
  edits.filter(({ role, language, status }) => role === 'subject' && language && status !== 'deleted');

export const writtenCode = (edits: Edit[]): Edit[] =>
  changedCode(edits).filter(({ path, after }) => after !== undefined && !isGenerated(path));

export const addedLines = ({ hunks }: Edit): Set<number> =>
  new Set(hunks.flatMap(({ newLine, added }) => added.map((_, offset) => newLine + offset)));

const HUNK_LINES = 12;

/** `line` is on the given side. The finding points at the final file. */
export function findingAt(
  edit: Edit,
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
