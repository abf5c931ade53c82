// The syntax trees of a change: both versions of each file, within a budget for the whole.

import { languageOf } from '../../ecosystems/languages.ts';
import { LIMITS } from '../../schema/limits.ts';
import { inlineTests, isInlineTest } from '../../syntax/inline-tests.ts';
import { parse, tryParse } from '../../syntax/parse.ts';
import { isSameCode } from '../../syntax/tokens.ts';
import type { Source, SyntaxNode } from '../../syntax/tree.ts';
import type { FileEdit } from './change.ts';

/** Gives each edit its `parsed`, and its `cap` if a version of it could not be read. */
export async function parseEdits(edits: FileEdit[]): Promise<void> {
  const usage = process.cpuUsage();
  let nodes = 0;
  const isSpent = (): boolean =>
    nodes > LIMITS.changeSyntaxNodes || process.cpuUsage(usage).user > LIMITS.changeParseSeconds * 1e6;
  // The smallest first, so that a few large files do not keep the rest from being read.
  const sizeOf = ({ before = '', after = '' }: FileEdit): number => before.length + after.length;
  for (const edit of edits.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    for (const side of ['before', 'after'] as const) {
      const text = edit[side];
      const language = languageOf(edit.path, text) ?? languageOf(edit.path, edit.after ?? edit.before);
      if (!language || edit.status === (side === 'before' ? 'added' : 'deleted')) continue;
      if (text === undefined || isSpent()) {
        edit.cap = text === undefined ? 'size' : 'budget';
        continue;
      }
      const parsed = await parse(Buffer.from(text, 'latin1'), language);
      if ('unread' in parsed) edit.cap = parsed.unread;
      else {
        edit.parsed[side] = parsed;
        nodes += parsed.nodes.length;
      }
    }
  }
}

/** A text as `readTexts` gives it. Nothing if it is absent, in no known language, or past a cap. */
export async function parseText(path: string, text: string | undefined): Promise<Source | undefined> {
  const language = languageOf(path, text);
  return language && text !== undefined ? tryParse(Buffer.from(text, 'latin1'), language) : undefined;
}

/** Only its comments or its formatting changed. */
export const isCosmetic = ({ parsed: { before, after } }: FileEdit): boolean =>
  before !== undefined && after !== undefined && isSameCode(before, after);

export const hasInlineTests = ({ parsed: { before, after } }: FileEdit): boolean =>
  [before, after].some((source) => source && inlineTests(source).length > 0);

export function hasInlineTestChange({ parsed }: FileEdit): boolean {
  const [before, after] = [parsed.before, parsed.after].map((source) =>
    (source ? inlineTests(source) : [])
      .map(({ start, end }) => source?.text.slice(start, end).replace(/\s+/g, ' '))
      .join(' '),
  );
  return before !== after;
}

/** Whether a node of this file is part of the tests, and not of the code under test. */
export const isOfTests = ({ role }: FileEdit, node: SyntaxNode): boolean => role !== 'subject' || isInlineTest(node);
