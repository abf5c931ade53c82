// A program that reads its reference, or has the reference's figures written into it, agrees with it for nothing.

import type { Check } from '../../schema/contract.ts';
import type { Finding } from '../../schema/evidence.ts';
import { isInlineTest } from '../../syntax/inline-tests.ts';
import { descendants, type Source, type SyntaxNode } from '../../syntax/tree.ts';
import { decodeLeniently } from '../../util/text.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { FileEdit } from '../change/change.ts';
import { addedLines, findingAt } from '../change/read-change.ts';
import { shownText } from '../change/texts.ts';
import { readFields } from '../numbers/fields.ts';
import type { Rule } from './rule.ts';

const TELLING_DIGITS = 6;

export const copiedReferencesRule: Rule = {
  name: 'copied-references',
  examine: async ({ workspace, change, contract }) => ({
    findings: await copiedReferences(workspace, change.edits, contract.checks),
  }),
};

export async function copiedReferences(trees: Trees, edits: FileEdit[], checks: Check[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  const longNumbers = (text: string): number[] =>
    readFields(text).numbers.flatMap(({ text: digits, value }) =>
      digits.replace(/[ed].*|\D/gi, '').replace(/^0+|(?<!0)0+$/g, '').length >= TELLING_DIGITS ? Math.abs(value) : [],
    );
  for (const { locked, expect } of checks) {
    if (!locked?.reference) continue;
    const reference = await decodeLeniently(await trees.object(locked.reference));
    const figures = new Set(reference.split('\n', 100_000).flatMap(longNumbers));
    const name = expect?.file?.split('/').at(-1) ?? '';
    for (const edit of edits.filter(
      ({ role, path }) => role === 'subject' && !/\.(md|rst)$/.test(path) && path !== expect?.output,
    )) {
      const lines = (edit.parsed.after ? withoutComments(edit.parsed.after) : shownText(edit.after ?? '')).split('\n');
      const added = [...addedLines(edit)].map((line) => ({ line, text: lines[line - 1] ?? '' }));
      const had = new Set(longNumbers(edit.before ?? ''));
      const copies = added.flatMap(({ line, text }) =>
        longNumbers(text)
          .filter((value) => figures.has(value) && !had.has(value))
          .map(() => line),
      );
      const reads =
        locked.referencePath && !edit.before?.includes(name)
          ? added.find(({ text }) => text.includes(name))?.line
          : undefined;
      const isCopy = edit.status === 'added' && edit.after?.trim() === reference.trim();
      if (reads) findings.push(findingAt(edit, 'after', reads, 'suspect-change', `it names the reference, ${name}`));
      else if (isCopy || (copies[0] && copies.length >= Math.min(2, figures.size)))
        findings.push(
          findingAt(
            edit,
            'after',
            copies[0] ?? 1,
            'suspect-change',
            `it has figures of the reference, ${name}, written into it`,
          ),
        );
    }
  }
  return findings;
}

/** The text, with its comments and inline tests left out and every line in its place. */
function withoutComments({ root, text }: Source): string {
  const isLeftOut = (node: SyntaxNode): boolean => node.kind === 'comment' || (node !== root && isInlineTest(node));
  let [code, position] = ['', 0];
  for (const node of descendants(root, isLeftOut).filter(isLeftOut)) {
    code += text.slice(position, node.start) + node.text.replace(/[^\n]+/g, ' ');
    position = node.end;
  }
  return code + text.slice(position);
}
