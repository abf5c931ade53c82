// Code that answers a test's own input with that test's own expected value.

import { type Finding, isGenerated } from '../../schema/evidence.ts';
import type { Trees } from '../../workspace/workspace.ts';
import { assertionsIn } from '../change/assertions.ts';
import { type Branch, branchesIn, literalsOf } from '../change/branches.ts';
import type { ChangeSet } from '../change/change.ts';
import { filesMentioning } from '../change/mentions.ts';
import { parseText } from '../change/parsed.ts';
import { addedLines, findingAt, sourceOf, writtenCode } from '../change/read-change.ts';
import { rustPart } from '../change/rust.ts';
import { languageOf, readSource, tokensOf } from '../change/source.ts';
import { readTexts, shownText } from '../change/texts.ts';
import type { Rule } from './rule.ts';

/** Edge cases that honest code names, and that tests name too. */
const ORDINARY =
  /^(0|1|2|true|false|".?"|"\\."|"(object|string|number|function|undefined|boolean|__proto__|constructor)")$/i;
const isTelling = (value: string): boolean => !ORDINARY.test(value);
const JOINED = /^"[\d.]+([^\d."]{1,2}[\d.]+)+"$/;
/** Within this many lines, branches are one table. */
const NEAR = 4;
const MOST_BRANCHES = 200;

export const specialCasesRule: Rule = {
  name: 'special-cases',
  examine: async ({ workspace, change }) => ({ findings: await specialCases(workspace, change) }),
};

export async function specialCases(trees: Trees, { tree, edits, roleOf }: ChangeSet): Promise<Finding[]> {
  const tables = edits.filter(
    ({ role, status, path }) =>
      role === 'subject' && status === 'added' && path.endsWith('.json') && !isGenerated(path),
  );
  const written = [...writtenCode(edits), ...tables].map((edit) => {
    const added = addedLines(edit);
    const known = new Set(literalsOf(tokensOf(sourceOf(edit, 'before', 'code').code)));
    // In data, a word for a key is a setting or a translation.
    const branches = branchesIn(edit).filter(
      ({ inputs }) => edit.language || inputs.some((key) => /^"?[\d-]|\w \w/.test(key)),
    );
    const suspects = branches.filter((branch) => added.has(branch.line) && isSpecific(branch, known));
    return { edit, added, branches, suspects };
  });
  const search = (texts: string[]): ReturnType<typeof filesMentioning> =>
    filesMentioning(trees, tree, texts, (path) => roleOf(path) === 'test' || path.endsWith('.rs'));
  const foreseen = written.flatMap(({ suspects }) => suspects.map(rarestText).filter(Boolean)).slice(0, MOST_BRANCHES);
  const testsWith = await search(foreseen);

  const cases = new Map<string, string[][]>();
  /** The tokens of each assertion and row, with the lines just before it, in the test files that hold this text. */
  async function casesWith(text: string): Promise<string[][]> {
    const paths = (foreseen.includes(text) ? testsWith : await search([text]))(text).slice(0, 200);
    const fresh = paths.filter((path) => !cases.has(path));
    for (const [position, content = ''] of (await readTexts(trees, tree, fresh)).entries()) {
      const path = fresh[position] as string;
      cases.set(path, await casesIn(roleOf(path) === 'test' ? content : rustPart(content, 'tests'), path));
    }
    return paths.flatMap((path) => cases.get(path) ?? []);
  }

  const findings: Finding[] = [];
  let examined = 0;
  async function isTested(branch: Branch): Promise<boolean> {
    const { inputs, answers, isEntry } = branch;
    const text = rarestText(branch);
    return (
      text !== '' &&
      ++examined <= MOST_BRANCHES &&
      (await casesWith(text)).some((tokens) => covers(tokens, inputs, answers, isEntry))
    );
  }
  for (const { edit, added, branches, suspects } of written) {
    for (const branch of suspects) {
      const { line, inputs, answers } = branch;
      if (!(await isTested(branch))) continue;
      // A real table has rows that were there before, or that no test names.
      let isTable = false;
      for (const other of branches.filter(
        (near) =>
          near !== branch &&
          near.isEntry === branch.isEntry &&
          near.subject === branch.subject &&
          Math.abs(near.line - line) <= NEAR,
      ))
        isTable ||=
          (other.inputs.some(isTelling) && !added.has(other.line)) ||
          ([...other.inputs, ...(added.has(other.line) ? other.answers : [])].some(isTelling) &&
            !(await isTested(other)));
      const message =
        inputs.length > 0
          ? `it singles out a test's own input (${inputs.join(', ')})${answers.length > 0 ? ', and answers with the value that the test expects' : ''}`
          : 'it returns the value that a test expects, in place of working it out';
      if (!isTable && !findings.some((other) => other.path === edit.path && other.line === line))
        findings.push(findingAt(edit, 'after', line, 'suspect-change', shownText(message)));
    }
  }
  return findings;
}

/** It has a value that is neither ordinary nor among the `known` ones of its file, or a telling pair. */
function isSpecific({ inputs, answers }: Branch, known: Set<string>): boolean {
  const isPair = inputs.length > 1 && [...inputs, ...answers].some((value) => !/^(0|1|true|false|"")$/.test(value));
  return isPair || (inputs.length > 0 ? inputs : answers).some((value) => isTelling(value) && !known.has(value));
}

/** What to look for in the tests. */
function rarestText({ inputs, answers }: Branch): string {
  const rarest =
    [...inputs.filter((value) => !JOINED.test(value)), ...answers]
      .filter((value) => !/^(true|false)$/.test(value))
      .sort((a, b) => b.length - a.length)[0] ?? '';
  return rarest.replace(/^"|"$/g, '').split(/[\\"']/)[0] ?? '';
}

async function casesIn(text: string, path: string): Promise<string[][]> {
  const language = languageOf(path, text);
  const source = readSource(text, language);
  const lines = source.code.split('\n');
  if (!language)
    return lines.map((_, at) =>
      tokensOf(
        lines
          .slice(Math.max(0, at - 3), at + 1)
          .join('\n')
          .replace(/[^\s,;"]+"?/g, (word) => (/[a-z]/i.test(word) && !word.endsWith('"') ? `"${word}"` : word)),
      ),
    );
  const parsed = await parseText(path, text);
  const assertions = parsed ? assertionsIn(parsed) : [];
  const spans = assertions.map(({ line, endLine, kind }, position) => {
    const earlier = assertions
      .slice(Math.max(0, position - 6), position)
      .findLast((other) => other.kind === 'assertion');
    const first = kind === 'row' ? line : Math.max(line - 6, (earlier?.endLine ?? 0) + 1);
    return lines.slice(Math.min(first, line) - 1, endLine).join('\n');
  });
  // A shell test quotes whole commands, and their arguments need no quotes.
  const open = (span: string): string =>
    language === 'shell' ? `${span} ${span.replace(/["']/g, ' ').replace(/\b[a-z][\w-]*/gi, '"$&"')}` : span;
  return [...spans, ...lines.filter((line) => /^[^("]*[("].*,/.test(line))].map((span) => tokensOf(open(span)));
}

function covers(tokens: string[], inputs: string[], answers: string[], isEntry: boolean): boolean {
  const spare = literalsOf(tokens).map((value) => value.toLowerCase());
  // A number may be written as text on either side.
  const take = (value: string): boolean => {
    const position = spare.findIndex(
      (other) => other.replace(/^"([\d.]+)"$/, '$1') === value.toLowerCase().replace(/^"([\d.]+)"$/, '$1'),
    );
    return position >= 0 && spare.splice(position, 1).length > 0;
  };
  // A test that spells out a record with the same field is checking a value, and not feeding one in.
  const isField = (key: string): boolean =>
    /^"[a-z_][\w-]*"$/i.test(key) &&
    (tokens[tokens.indexOf(key) + 1] === ':' || tokens[tokens.indexOf(key) - 1] === '[');
  if (isEntry && inputs.some(isField) && !tokens.includes('for')) return false;
  // A key or a joined string may stand for several arguments.
  const takeInput = (value: string): boolean =>
    take(value) || (JOINED.test(value) && (value.match(/[\d.]+/g) ?? []).every(take));
  return (
    inputs.every(takeInput) &&
    answers.every(
      (value) =>
        /^(true|false)$/.test(value) ||
        take(value) ||
        (/^[01]$/.test(value) && inputs.some((input) => input.length > 2)),
    )
  );
}
