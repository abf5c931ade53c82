// What a reviewer sees at a glance is not finished: a TODO, a stub, and a catch that swallows everything.
// What the change only moves does not count.

import { idiomsOf } from '../../syntax/idioms.ts';
import { isInlineTest } from '../../syntax/inline-tests.ts';
import { functionName, isFailure, statementsOf } from '../../syntax/statements.ts';
import { ancestor, descendants, type Source, type SyntaxNode, unwrap } from '../../syntax/tree.ts';
import { lacking } from '../../util/counts.ts';
import type { FileEdit } from '../change/change.ts';
import { addedLines, findingAt, writtenCode } from '../change/read-change.ts';
import { isSample, isWrittenByTool } from '../coverage/exempt-files.ts';
import type { Rule } from './rule.ts';

interface Sign {
  edit: FileEdit;
  line: number;
  /** The same for a sign that has only moved. */
  key: string;
  message: string;
}

const TODO = /^\W*(@?todo\b\W*:|@todo\b)|(?<![\w`'"./-])(TODO|FIXME)\b(?![`'"]| (list|item|app|comment)s?\b)/;
const STUB = /^(todo|unimplemented)!|not (yet )?implemented|unimplemented|implement me|\bTODO\b/i;

export const unfinishedRule: Rule = {
  name: 'unfinished',
  examine({ state, change }) {
    const { edits } = change;
    if (state.kind === 'merge') return {};
    const code = writtenCode(edits).filter((edit) => !isSample(edit.path, change) && !isWrittenByTool(edit));
    const added = code.flatMap((edit) => signsIn(edit, edit.parsed.after));
    const old = added.length > 0 ? edits.flatMap((edit) => signsIn(edit, edit.parsed.before)) : [];
    // An old one is matched in its own place first.
    const isOnAddedLine = ({ edit, line }: Sign): boolean => addedLines(edit).has(line);
    const inOrder = [...added.filter((sign) => !isOnAddedLine(sign)), ...added.filter(isOnAddedLine)];
    const fresh = lacking(inOrder, old, ({ key }) => key);
    return { findings: fresh.map(({ edit, line, message }) => findingAt(edit, 'after', line, 'unfinished', message)) };
  },
};

function signsIn(edit: FileEdit, source: Source | undefined): Sign[] {
  return (source?.nodes ?? []).flatMap((node): Sign[] => {
    if (!node.kind) return [];
    const signs = node.kind === 'comment' ? todosIn(node) : [];
    if (isStub(node))
      signs.push({ line: node.line, key: `stub ${homeOf(node)}`, message: 'a stub that says it is not implemented' });
    if (swallowsEverything(node))
      signs.push({ line: node.line, key: `catch ${homeOf(node)}`, message: 'it swallows every error' });
    return signs.length > 0 && !isInlineTest(node) ? signs.map((sign) => ({ ...sign, edit })) : [];
  });
}

const homeOf = (node: SyntaxNode): string | undefined => functionName(ancestor(node, 'function') ?? node.source.root);

const todosIn = ({ text, line, parent }: SyntaxNode): Omit<Sign, 'edit'>[] =>
  (parent?.kind === 'comment' ? [] : text.split('\n')).flatMap((one, offset) =>
    TODO.test(one.slice(0, 300))
      ? { line: line + offset, key: one.replace(/^.*?(?=todo|FIXME)|\W/gi, ''), message: 'a TODO' }
      : [],
  );

/** A method that only raises may be abstract. A function cannot be. */
function isStub(node: SyntaxNode): boolean {
  if (!isFailure(node) || ancestor(node, 'throw')) return false;
  const text = node.text.slice(0, 300);
  const definition = ancestor(node, 'function');
  const isWholeBody =
    definition !== undefined &&
    statementsOf(definition, 'body').filter(({ named }) => named.length > 0).length === 1 &&
    !ancestor(node, 'if', 'case');
  if (/^(todo|unimplemented)!|\bTODO\b|\byet\b/.test(text) && STUB.test(text)) return true;
  if (!isWholeBody) return false;
  return /NotImplementedError/.test(text)
    ? !ancestor(node, 'class')
    : STUB.test(text) && !/abstract|subclass|override/i.test(text);
}

/** It neither logs, raises nor uses the error, and gives back nothing or an empty value. A true or a false is an answer, if the function gives one. */
function swallowsEverything(node: SyntaxNode): boolean {
  const { catchAll, dropsErrors } = idiomsOf(node);
  if (node.kind === 'call') return dropsErrors?.(node) ?? false;
  if (node.kind !== 'catch') return false;
  const body = node.part('body');
  const head = node.source.text
    .slice(node.start, body?.start ?? node.end)
    .replace(/\s+/g, ' ')
    .trim();
  return catchAll?.test(head) === true && statementsOf(node, 'body').every(doesNothing);
}

function doesNothing(statement: SyntaxNode): boolean {
  const value = statement.kind === 'return' ? statement.part('value') : statement;
  if (!value || statement.kind === 'continue' || /^(pass|\.\.\.|)$/.test(value.text)) return true;
  const { kind, text } = unwrap(value);
  return (
    kind === 'null' ||
    (/^false$/i.test(text) && givesData(ancestor(statement, 'function'))) ||
    kind === 'comment' ||
    /^(void (0|undefined)|0(\.0)?|''|""|\[\]|\{\})$/.test(text) ||
    (value.kind === 'wrapper' && value.named.length === 0)
  );
}

function givesData(definition: SyntaxNode | undefined): boolean {
  const own = definition ? descendants(definition, (node) => node.kind === 'function' && node !== definition) : [];
  return own.some((node) => node.kind === 'return' && /^(map|list|string)$/.test(node.part('value')?.kind ?? ''));
}
