// The places in source where given inputs lead to a fixed answer.

import type { FileEdit, Hunk } from './change.ts';
import { addedLines, sourceOf } from './read-change.ts';
import { indentOf, LONGEST_LINE, readSource, tokensOf } from './source.ts';

/** With no inputs, a calculation has become a constant. */
export interface Branch {
  line: number;
  inputs: string[];
  answers: string[];
  isEntry: boolean;
  /** The names in its condition, which the branches of one table share. */
  subject: string;
}

const LITERAL = /^("|[\d.]*\d|(true|false)$)/i;
const CONDITION = /^\s*(?:\} *)?(?:else +|el)?if\b|^\s*(?:case|when)\b|\?.*:| if .* else |\] *&&/;
const CONDITIONAL = /^(?:.*?\breturn|.*?[^=!<>]=(?!=))? *(.*?) if (.*) else /d;
const EQUALITY = /[^!<>=]==|\bequals\w*\(|cmp *\(| in | -eq | = "|\.eq\.|\b(?:case|when)\b|[eE]qual\(|matches!/;
const ANSWER = /\b(?:return|echo|then|printf?)\b|=>|->|[{:?](?!:)/g;
const DEFINITION = /^\s*(?:[\w#<>&]+ +)*(\w+)(?:: *\w+)? *(?::?=| ) *(-?[\d.]+|"[^"\\]*"|'[^'\\]*');?\s*$/;
const ENTRY = /(?=\S)(?<=[{,]\s*|^\s*)(\([^()]*\)|" *"|-?\d[\d.]*) *: *(\[[^\]]*\]|[^,}]+)/dg;
/** The pairs of a Map, a key that is put into one, and a whole text that is swapped for another. */
const PAIR =
  /(?:(?:Map\(\[|\], *|^\s*)\[|\.(?:put|set|insert|replace(?:All)?)\(|Map\.of\()(" {3,}"|-?\d[\d.]+), *(" *"|-?[\d.]+|true|false)[\])]/dg;

export const literalsOf = (tokens: string[]): string[] =>
  tokens
    .filter((token) => LITERAL.test(token))
    .map((token) =>
      /^[\d.]/.test(token)
        ? String(Number.parseFloat(token.replaceAll('_', '')))
        : token.replace(/^(true|false)$/i, (word) => word.toLowerCase()),
    );

const subjectOf = (condition: string): string =>
  [...new Set(tokensOf(condition).filter((token) => /^[a-z_]/i.test(token) && !/^(else|elif|if)$/.test(token)))].join();

export function branchesIn(edit: FileEdit): Branch[] {
  const source = readSource(withConstantsInlined(edit), edit.language ?? 'javascript');
  const [lines, shapes] = [source.code.split('\n'), source.bare.split('\n')];
  const isShell = edit.language === 'shell';
  const simplified = addedLines({ ...edit, hunks: edit.hunks.filter(replacesCalculation) });
  return lines.flatMap((text, at): Branch[] => {
    const shape = shapes[at] as string;
    if (text.length > LONGEST_LINE) return [];
    const part = (span?: [number, number]): string => text.slice(...(span ?? [0, 0]));
    const branch = (condition: string, answer: string, isEntry = false): Branch[] => {
      const [inputs = [], answers = []] = [condition, answer].map((code) =>
        literalsOf(tokensOf(isShell ? quoteWords(code) : code)),
      );
      const found = { line: at + 1, inputs, answers, isEntry, subject: subjectOf(condition) };
      if (isConstant(isShell ? quoteWords(answer) : answer) && answers.length > 0)
        return inputs.length > 0 || !condition ? [found] : [];
      // Naming two of a test's numbers at once is telling, whatever comes of it.
      return (condition.match(/== *-?(\d\d|[3-9])/g)?.length ?? 0) > 1 && !/\|\||\bor\b|%/.test(condition)
        ? [{ ...found, answers: [] }]
        : [];
    };
    const following = lines.slice(at + 1, at + 3).find((line) => /[^\s{]/.test(line)) ?? '';

    if (isShell && /(^|\bin|;;)[\w"' -]+\)/.test(shape))
      return [...text.matchAll(/(?:^|\bin|;;)([\w"' -]+)\) *([^;]*)/g)].flatMap(([, label = '', action]) =>
        branch(label, action || following),
      );
    const conditional = / if .* else /.test(shape) ? CONDITIONAL.exec(shape)?.indices : undefined;
    if (conditional && EQUALITY.test(shape)) return branch(part(conditional[2]), part(conditional[1]));
    const isArm = /^\s*[\d"(&[-][^=]*=>/.test(shape);
    const isNegated = /^\s*if\b[^=<>]*!=/.test(shape) && !EQUALITY.test(shape.replace(/!==?/g, ''));
    if (isArm || isNegated || (CONDITION.test(shape) && EQUALITY.test(shape))) {
      const from = isArm ? 0 : shape.search(isNegated ? /!=/ : EQUALITY);
      const split = [...shape.matchAll(ANSWER)].find(({ index }) => index > from + 2)?.index ?? text.length;
      const rest = text
        .slice(split, shape[split] === '?' ? shape.indexOf(':', split) : undefined)
        .replace(/\belse\b.*/, '');
      const otherwise =
        lines.slice(at + 1, at + 5).find((line) => indentOf(line) === indentOf(text) && /^\s*return\b/.test(line)) ??
        '';
      return branch(
        text.slice(0, split),
        isNegated ? otherwise : /[\w"']/.test(rest.replace(/\bthen\b/, '')) ? rest : following,
      );
    }
    const entries = [...shape.matchAll(ENTRY), ...shape.matchAll(PAIR)];
    if (entries.length > 0)
      return entries.flatMap(({ indices = [] }) => branch(part(indices[1]), part(indices[2]), true));
    return simplified.has(at + 1) ? branch('', text.slice(Math.max(0, shape.search(/\breturn\b|=>|\becho\b|\{/)))) : [];
  });
}

/** Giving a value a name in capitals does not hide it. */
function withConstantsInlined(edit: FileEdit): string {
  const { code } = sourceOf(edit, 'after', 'code');
  const lines = code.split('\n');
  const definitions = [...addedLines(edit)].flatMap((line) => [
    DEFINITION.exec(lines[line - 1]?.slice(0, 300) ?? '') ?? [],
  ]);
  const values = new Map(definitions.map(([, name, value]) => [name, value]));
  return code.replace(/(?<![\w."'])[A-Z][A-Z\d_]+\b(?! *(:?=(?!=)|["']))/g, (name) => values.get(name) ?? name);
}

/** In a shell, a word is a string unless it is a variable or a command. */
const quoteWords = (code: string): string =>
  code.replace(
    /"?\$\{?\w+\}?"?|("[^"]*"|'[^']*')|(?<![\w-])(?!(?:if|elif|then|fi|echo|printf|return|exit|test)\b)([a-z][\w-]*)/gi,
    (_, quoted, word) => quoted ?? (word ? `"${word}"` : 'x'),
  );

/** Nothing but literals, and the words that hand one back. */
const isConstant = (answer: string): boolean =>
  tokensOf(answer).every(
    (token, at, all) =>
      !/^[a-z_$]/i.test(token) ||
      /^(return|echo|then|fi|exit|true|false|nil|Some|Ok|String|vec|int|string|new|break|f|d|L)$/i.test(token) ||
      ['(', '=', ':', '!'].includes(all[at + 1] ?? ''),
  ) && !/["']\s*[+%]|\$[({]/.test(answer);

function replacesCalculation(hunk: Hunk): boolean {
  if (hunk.added.filter((text) => /\w/.test(text)).length !== 1) return false;
  const value = (text: string): string => text.slice(Math.max(0, text.search(/\breturn\b|=>|\becho\b/)));
  const returns = (text: string): boolean =>
    /\breturn\b|=>|\becho\b|^[^=;]*[\w)"]\s*$|\{ [^;]{0,1000} \}/.test(text) && !/,\s*$/.test(text);
  return hunk.added.some(returns) && hunk.removed.some((text) => returns(text) && !isConstant(value(text)));
}
