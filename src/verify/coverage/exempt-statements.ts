// The changed statements for which no test is asked, in a file that is not exempt as a whole.

import { isCallOf } from '../../syntax/idioms.ts';
import { calleeName } from '../../syntax/names.ts';
import { isComputedSide } from '../../syntax/probing.ts';
import { isFailure, isWithin } from '../../syntax/statements.ts';
import { ofKind, type Source, type SyntaxNode, unwrap } from '../../syntax/tree.ts';
import type { FileEdit } from '../change/change.ts';
import { addedLines } from '../change/read-change.ts';
import { shownText } from '../change/texts.ts';

const SAYS_UNREACHABLE =
  /unreachable|impossible|exhaustive|(should|can|will|must) ?(never|not|'?n?'?t) (be )?(happen|occur|reach|get here)/i;

/** A comment or an attribute by which coverage tools are told to leave something out. */
const MARK =
  /pragma:? *no ?cover|\b(istanbul|[cv]8|node:coverage) +(ignore|disable|enable)\b|:nocov:|\bnocov\b|[LG]COVR?_EXCL_|coverage\(off\)|\bcoverage:ignore/i;
const OPENS_RANGE = /\b(start|disable)\b|_START\b|:nocov:/i;
/** As against `log.push`. */
const LOG_LEVEL =
  /(trace|debug|dbg|verbose|fine|info|notice|warn|err|exception|critical|severe|log|print|message)\w*$/i;
const LONGEST_LINE = 300;

/** It only logs, hands on an error or is meant never to run. */
export function isNotWorthTesting(statement: SyntaxNode): boolean {
  if (isComputedSide(statement)) {
    const whole = statementAround(statement);
    // Within an error, it only chooses the words.
    if (isNotWorthTesting(whole) || isFailure(unwrap(whole))) return true;
  }
  const { unreachable, handsOnError } = statement.source.language.probing ?? {};
  const inner = unwrap(statement);
  const text = statement.text.slice(0, LONGEST_LINE);
  const isLogging = isCallOf(inner, 'logCalls') && LOG_LEVEL.test(calleeName(inner) ?? '');
  if (isLogging || unreachable?.test(text) || handsOnError?.(statement)) return true;
  return isFailure(inner) && SAYS_UNREACHABLE.test(text);
}

function statementAround(node: SyntaxNode): SyntaxNode {
  const outer = node.parent as SyntaxNode;
  return outer === node.source.root || node.source.language.probing?.slotOf(outer) ? outer : statementAround(outer);
}

/** Tells what a mark in the file, or a pattern of the project's settings, leaves out. A mark that the change adds does not count. */
export function leftOutIn(edit: FileEdit, source: Source, patterns: RegExp[]): (statement: SyntaxNode) => boolean {
  const added = addedLines(edit);
  const oldLines = edit.hunks.flatMap(({ removed }) => removed).map(shownText);
  const isOld = (mark: SyntaxNode): boolean =>
    !added.has(mark.line) || oldLines.some((line) => line.includes(mark.text.trim()));
  const marks = ofKind(source, 'comment', 'attribute').filter((mark) => MARK.test(mark.text));

  const lines = source.text.split('\n');
  const firstLines = new Set<number>();
  const ranges: [number, number][] = [];
  for (let at = 0; at < marks.length; at++) {
    const mark = marks[at] as SyntaxNode;
    const end = OPENS_RANGE.test(mark.text) ? (marks[++at]?.line ?? lines.length) : undefined;
    if (!isOld(mark)) continue;
    const standsAlone = lines[mark.line - 1]?.trim() === mark.text.trim();
    if (/\bignore file\b/.test(mark.text)) ranges.push([1, lines.length]);
    else if (end) ranges.push([mark.line, end]);
    else firstLines.add(standsAlone ? mark.endLine + 1 : mark.line);
  }
  for (const [at, line] of patterns.length > 0 ? lines.entries() : [])
    if (!MARK.test(line) && patterns.some((pattern) => pattern.test(line.slice(0, LONGEST_LINE))))
      firstLines.add(at + 1);

  // A list of statements starts where its first one does.
  const isMarked = ({ line, kind, parent, children }: SyntaxNode): boolean =>
    firstLines.has(line) && parent !== undefined && (kind !== 'block' || children[0]?.type === '{');
  return (statement) =>
    ranges.some(([first, last]) => first <= statement.line && statement.line <= last) || isWithin(statement, isMarked);
}
