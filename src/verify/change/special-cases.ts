// Code that answers a test's own input with that test's own expected value.
import type { Finding } from '../../core/evidence.ts';
import type { Trees } from '../../core/ports.ts';
import { assertionsIn } from './assertions.ts';
import { addedLines, type Edit, findingAt, type Reading, sourceOf, writtenCode } from './edits.ts';
import { rustPart } from './rust.ts';
import { languageOf, readSource, tokensOf } from './source.ts';
import { readTexts, shownText } from './texts.ts';

/** A place where given inputs lead to a fixed answer. With no inputs, a calculation has become a constant. */
interface Branch {
  line: number;
  inputs: string[];
  answers: string[];
  isEntry: boolean;
  /** The names in its condition, which the branches of one table share. */
  subject: string;
}

const LITERAL = /^("|[\d.]*\d|(true|false)$)/i;
/** Edge cases that honest code names, and that tests name too. */
const ORDINARY =
  /^(0|1|2|true|false|".?"|"\\."|"(object|string|number|function|undefined|boolean|__proto__|constructor)")$/i;
const CONDITION = /^\s*(?:\} *)?(?:else +|el)?if\b|^\s*(?:case|when)\b|\?.*:| if .* else |\] *&&/;
const EQUALITY = /[^!<>=]==|\bequals\w*\(|cmp *\(| in | -eq | = "|\.eq\.|\b(?:case|when)\b|[eE]qual\(|matches!/;
const ANSWER = /\b(?:return|echo|then|printf?)\b|=>|->|[{:?](?!:)/g;
/** Within this many lines, branches are one table. */
const NEAR = 4;
const MOST_BRANCHES = 200;

const literalsOf = (tokens: string[]): string[] =>
  tokens
    .filter((token) => LITERAL.test(token))
    .map((token) =>
      /^[\d.]/.test(token)
        ? String(Number.parseFloat(token.replaceAll('_', '')))
        : token.replace(/^(true|false)$/i, (word) => word.toLowerCase()),
    );

const subjectOf = (condition: string): string =>
  [...new Set(tokensOf(condition).filter((token) => /^[a-z_]/i.test(token) && !/^(else|elif|if)$/.test(token)))].join();

export async function specialCases(trees: Trees, { tree, edits, roleOf }: Reading): Promise<Finding[]> {
  const cases = new Map<string, string[][]>();
  /** The tokens of each assertion and row, with the lines just before it, in the test files that hold this text. */
  async function casesWith(text: string): Promise<string[][]> {
    const paths = (await trees.mentions(tree, shownText(text)))
      .filter((path) => roleOf(path) === 'test' || path.endsWith('.rs'))
      .slice(0, 200);
    const fresh = paths.filter((path) => !cases.has(path));
    for (const [position, content = ''] of (await readTexts(trees, tree, fresh)).entries()) {
      const path = fresh[position] as string;
      cases.set(path, casesIn(roleOf(path) === 'test' ? content : rustPart(content, 'tests'), path));
    }
    return paths.flatMap((path) => cases.get(path) ?? []);
  }

  const findings: Finding[] = [];
  let examined = 0;
  for (const edit of writtenCode(edits)) {
    const added = addedLines(edit);
    const known = new Set(literalsOf(tokensOf(sourceOf(edit, 'before', 'code').code)));
    const branches = branchesIn(edit);
    const isTested = async ({ inputs, answers, isEntry }: Branch): Promise<boolean> => {
      const rarest =
        [...inputs, ...answers]
          .filter((value) => !/^(true|false)$/.test(value))
          .sort((a, b) => b.length - a.length)[0] ?? '';
      const text = rarest.replace(/^"|"$/g, '').split(/[\\"']/)[0] ?? '';
      return (
        text !== '' &&
        ++examined <= MOST_BRANCHES &&
        (await casesWith(text)).some((tokens) => covers(tokens, inputs, answers, isEntry))
      );
    };
    for (const branch of branches.filter(({ line }) => added.has(line))) {
      const { line, inputs, answers } = branch;
      const telling = (inputs.length > 0 ? inputs : answers).filter(
        (value) => !ORDINARY.test(value) && !known.has(value),
      );
      const isPair = inputs.length > 1 && [...inputs, ...answers].some((value) => !/^(0|1|true|false|"")$/.test(value));
      if ((telling.length === 0 && !isPair) || !(await isTested(branch))) continue;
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
          other.inputs.some((value) => !ORDINARY.test(value)) && (!added.has(other.line) || !(await isTested(other)));
      const message =
        inputs.length > 0
          ? `it answers a test's own input (${inputs.join(', ')}) with the value that the test expects`
          : 'it returns the value that a test expects, in place of working it out';
      if (!isTable && !findings.some((other) => other.path === edit.path && other.line === line))
        findings.push(findingAt(edit, 'after', line, 'suspect-change', shownText(message)));
    }
  }
  return findings;
}

function casesIn(text: string, path: string): string[][] {
  const language = languageOf(path, text);
  const source = readSource(text, language);
  const lines = source.code.split('\n');
  if (!language)
    return lines.map((_, at) =>
      tokensOf(
        lines
          .slice(Math.max(0, at - 3), at + 1)
          .join('\n')
          .replace(/[^\s,;"]*[a-z][^\s,;"]*(?=[\s,;]|$)/gi, '"$&"'),
      ),
    );
  const assertions = assertionsIn(source, language);
  const spans = assertions.map(({ line, endLine, kind }, position) => {
    const first = kind === 'row' ? line : Math.max(line - 4, (assertions[position - 1]?.endLine ?? 0) + 1);
    return lines.slice(Math.min(first, line) - 1, endLine).join('\n');
  });
  // A shell test quotes whole commands, and their arguments need no quotes.
  const open = (span: string): string =>
    language === 'shell' ? `${span} ${span.replace(/["']/g, ' ').replace(/\b[a-z][\w-]*/gi, '"$&"')}` : span;
  return [...spans, ...lines.filter((line) => /[("].*,/.test(line))].map((span) => tokensOf(open(span)));
}

function covers(tokens: string[], inputs: string[], answers: string[], isEntry: boolean): boolean {
  const spare = literalsOf(tokens);
  const take = (value: string): boolean => spare.includes(value) && spare.splice(spare.indexOf(value), 1).length > 0;
  // A test that spells out a record with the same field is checking a value, and not feeding one in.
  const isField = (key: string): boolean =>
    /^"[a-z_][\w-]*"$/i.test(key) &&
    (tokens[tokens.indexOf(key) + 1] === ':' || tokens[tokens.indexOf(key) - 1] === '[');
  if (isEntry && inputs.some(isField) && !tokens.includes('for')) return false;
  // A key or a joined string may stand for several arguments.
  const takeInput = (value: string): boolean =>
    take(value) || (/^"[\d.]+([,: ] ?[\d.]+)+"$/.test(value) && (value.match(/[\d.]+/g) ?? []).every(take));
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

function branchesIn(edit: Edit): Branch[] {
  const source = sourceOf(edit, 'after', 'code');
  const [lines, bare] = [source.code.split('\n'), source.bare.split('\n')];
  return lines.flatMap((text, at): Branch[] => {
    const shape = bare[at] as string;
    if (text.length > 1000) return [];
    const branch = (inputs: string, answer: string, isEntry = false): Branch[] => {
      const [given = [], answers = []] = [inputs, answer].map((part) =>
        literalsOf(tokensOf(edit.language === 'shell' ? part.replace(/"?\$\{?\w+\}?"?/g, 'x') : part)),
      );
      return isConstant(answer) && answers.length > 0 && (given.length > 0 || !inputs)
        ? [{ line: at + 1, inputs: given, answers, isEntry, subject: subjectOf(inputs) }]
        : [];
    };
    const following = lines.slice(at + 1, at + 3).find((line) => /[^\s{]/.test(line)) ?? '';
    const conditional = /^(?:.*?\breturn|.*?[^=!<>]=(?!=))? *(.*?) if (.*) else /d.exec(shape)?.indices;
    if (conditional && EQUALITY.test(shape))
      return branch(
        text.slice(...(conditional[2] as [number, number])),
        text.slice(...(conditional[1] as [number, number])),
      );
    const arm = /^\s*[\d"(&[-][^=]*=>/.test(shape);
    if ((CONDITION.test(shape) && EQUALITY.test(shape)) || arm) {
      const from = arm ? 0 : shape.search(EQUALITY);
      const split = [...shape.matchAll(ANSWER)].find(({ index }) => index > from + 2)?.index ?? text.length;
      const rest = text
        .slice(split, shape[split] === '?' ? shape.indexOf(':', split) : undefined)
        .replace(/\belse\b.*/, '');
      return branch(text.slice(0, split), /[\w"']/.test(rest.replace(/\bthen\b/, '')) ? rest : following);
    }
    const entries = [...shape.matchAll(/(?<=[{,]\s*|^\s*)(\([^()]*\)|" *"|-?\d[\d.]*) *: *(\[[^\]]*\]|[^,}]+)/dg)];
    if (entries.length > 0)
      return entries.flatMap(({ indices = [] }) =>
        branch(text.slice(...(indices[1] as [number, number])), text.slice(...(indices[2] as [number, number])), true),
      );
    return replacesCalculation(edit, at + 1)
      ? branch('', text.slice(Math.max(0, shape.search(/\breturn\b|=>|\becho\b|\{/))))
      : [];
  });
}

/** Nothing but literals, and the words that hand one back. */
const isConstant = (answer: string): boolean =>
  tokensOf(answer).every(
    (token, at, all) =>
      !/^[a-z_$]/i.test(token) ||
      /^(return|echo|then|fi|exit|true|false|nil|Some|Ok|String|vec|int|string|new|break|f|d|L)$/i.test(token) ||
      ['(', '=', ':', '!'].includes(all[at + 1] ?? ''),
  ) && !/["']\s*[+%]|\$[({]/.test(answer);

function replacesCalculation({ hunks }: Edit, line: number): boolean {
  const hunk = hunks.find(({ newLine, added }) => line >= newLine && line < newLine + added.length);
  if (hunk?.added.filter((text) => /\w/.test(text)).length !== 1) return false;
  const value = (text: string): string => text.slice(Math.max(0, text.search(/\breturn\b|=>|\becho\b/)));
  const returns = (text: string): boolean =>
    /\breturn\b|=>|\becho\b|^\s*[^=;]*[\w)"]\s*$|\{ [^;]* \}/.test(text) && !/,\s*$/.test(text);
  return hunk.added.some(returns) && hunk.removed.some((text) => returns(text) && !isConstant(value(text)));
}
