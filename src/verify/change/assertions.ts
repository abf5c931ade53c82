// The statements of a test file that say what is expected, and whether one is as strong as another.
import { closeOf, type Language, lineFinder, type Source, tokensOf } from './source.ts';

export interface Assertion {
  kind: 'assertion' | 'tolerance' | 'row';
  line: number;
  endLine: number;
  tokens: string[];
}

const CALLS = String.raw`(?:\w*_)?(?:assert|Assert|ASSERT|expect|Expect|EXPECT|REQUIRE|CHECK|TEST(?=\())\w*|(?:require|t|is|should|chai)\.(?!test|Run|Parallel|Helper|Log|log|Cleanup|TempDir|Setenv|plan|end|Error|Fatal|Fail|Skip|skip|diagnostic|comment|mock|after|before)\w+|(?:check|verify)\w*|pytest\.(?:raises|warns)|stopifnot|@test|(?:strict|deep|deepStrict)?[eE]qual|ok|is|eq`;
const FAILS = String.raw`\b(?:[tb]\.(?:Error|Fatal|Fail)|throw|raise|exit|abort|panic|fail|stop|return [1-9]|not ok)`;
const STARTS = new RegExp(
  [
    String.raw`^[ \t]*(?:await |return |with |call |[\w.]+\.(?=assert)|[^\n]{0,300}?(?:=>|[{;]) *(?=assert|expect))?(?<call>${CALLS})(?:[.!(\s])`,
    String.raw`^[ \t]*(?<guard>(?:\} else )?if\b)(?=[^\n]{0,500}?(?:\n[^\n]{0,200}?){0,2}${FAILS})`,
    String.raw`^[ \t]*(?<chain>[^\n]{1,300}\.should\b)`,
    String.raw`^[ \t]*(?<tolerance>[^\n=(]{0,60}?\b\w*?(?:[tT]ol(?![a-df-z])|TOL|[eE]ps(?![a-hj-z])(?<![tT]eps)|EPS(?<!STEPS)|[dD]elta|DELTA|[pP]recision|PRECISION|places|[tT]hreshold|THRESHOLD)\w*[^\n=]{0,20}(?:[:=]| ) *[\d.][^\n]{0,40}$)`,
    String.raw`^[ \t]*(?<row>[[({][^\n]{1,500}[\])}],?[ \t\r]*$)`,
    String.raw`^[ \t]*(?:for\b[^\n]{1,80}?\b(?:in|of|range)|(?:const |let |var )?\w{0,40}(?:[cC]ases|CASES|[iI]nputs|INPUTS|[vV]ectors|VECTORS) *:?=) (?:\[\w*\][\w[\]]*|range|&|vec!)?(?<list>[[({])`,
  ].join('|'),
  'gm',
);
const SHELL_STARTS =
  /^[ \t]*(?<guard>(?:if |! )?(?:test|\[\[?|diff|cmp|grep) |[^\n]{1,300}\| *(?:diff|cmp|grep) |[^\n]{1,300}\|\| *\{? *(?:exit|fail|echo))/gm;

export function assertionsIn({ code, bare }: Source, language: Language | undefined): Assertion[] {
  const lineOf = lineFinder(code);
  const starts = [...bare.matchAll(STARTS), ...(language === 'shell' ? code.matchAll(SHELL_STARTS) : [])];
  const found = new Map<number, Assertion>();
  let covered = 0;
  for (const { 0: lead, index, groups = {} } of starts.sort((a, b) => a.index - b.index)) {
    if (groups.list) {
      const end = closeOf(bare, index + lead.length - 1);
      // Over several lines, its rows are taken one by one.
      if (end - index < 1000 && lineOf(end) === lineOf(index) && /["\d]/.test(bare.slice(index + lead.length, end)))
        found.set(index, {
          kind: 'row',
          line: lineOf(index),
          endLine: lineOf(end),
          tokens: tokensOf(code.slice(index + lead.length - 1, end)),
        });
      continue;
    }
    const start = groups.call ? index + lead.length - groups.call.length - 1 : index;
    if (start < covered || (groups.call && /^\w+ *[:=]/.test(bare.slice(start, start + 80)))) continue;
    if (groups.row && !/["\d]/.test(groups.row)) continue;
    const end = endOf(bare, start, Boolean(groups.guard));
    // A call that holds a block, as Catch2's and Google Test's TEST do, is a whole test and not an assertion.
    if (/^TEST\([^\n]*\) *\{/.test(bare.slice(start, end))) continue;
    const kind = groups.tolerance ? 'tolerance' : groups.row ? 'row' : 'assertion';
    found.set(start, { kind, line: lineOf(start), endLine: lineOf(end), tokens: tokensOf(code.slice(start, end)) });
    covered = end;
  }
  return [...found.values()];
}

/** The end of a statement: that of its line, once its brackets are closed and no chained call follows. */
function endOf(bare: string, start: number, isGuard: boolean): number {
  for (let at = start; at < bare.length; at++) {
    const character = bare[at] as string;
    if (isGuard && /^\{\s*\n/.test(bare.slice(at, at + 40))) return at;
    if ('([{'.includes(character)) at = closeOf(bare, at) - 1;
    else if (')]}'.includes(character) && at > start + 40) return at;
    else if (!isGuard && (character === ';' || character === '}' || character === ')')) return at;
    else if (character === '\n' && bare[at - 1] !== '\\' && !/^\s*\./.test(bare.slice(at, at + 80))) return at;
  }
  return bare.length;
}

const STRICTER: Record<string, string[]> = {
  equal: ['strictEqual', 'deepStrictEqual', 'equals'],
  equals: ['equal', 'strictEqual'],
  deepEqual: ['deepStrictEqual', 'same'],
  toEqual: ['toStrictEqual', 'toBe'],
  assertEquals: ['assertEqual'],
  assertAlmostEqual: ['assertEqual'],
  '==': ['===', 'is'],
};
const WEAK = /^(toBeTruthy|toBeDefined|assertIsNotNone|assertNotNull|ok)$/;
const EXACT = /^(toBe|toEqual|toStrictEqual|assertEquals?|(deepS|s)trictEqual|equal|deepEqual)$/;

/** `isGone` says whether a name is no longer used anywhere in the file, so that a new one in its place is a renaming. */
export function isAsStrong(old: Assertion, fresh: Assertion, isGone: (name: string) => boolean): boolean {
  const [before, after] = [withoutMessage(old.tokens), withoutMessage(fresh.tokens)];
  if (before.some((token) => WEAK.test(token)) && after.some((token) => EXACT.test(token))) {
    const subject = before
      .slice(before.indexOf('(') + 1)
      .join(' ')
      .replace(/ \)( \. \w+ \( \))?$/, '');
    if (after.join(' ').includes(`( ${subject} `)) return true;
  }
  return [
    [before, after],
    [old.tokens, after],
  ].some(
    ([a = [], b = []]) =>
      a.length === b.length &&
      a.every((token, at) => {
        const other = b[at] as string;
        if (
          token === other ||
          Number(token) === Number(other) ||
          (Object.hasOwn(STRICTER, token) && STRICTER[token]?.includes(other))
        )
          return true;
        if (/^[\d.]/.test(token)) return isTighter(old.kind, a.slice(0, at).join(' '), Number(token), Number(other));
        const isName = (word: string): boolean =>
          /^[a-z_]/i.test(word) && !/^(true|false|null|nil|none|undefined|to[A-Z]|assert|expect)/i.test(word);
        return isName(token) && isName(other) && isGone(token) && at > a.indexOf('(');
      }),
  );
}

/** A last argument that only words the failure, after two that are compared or one that is a comparison. */
function withoutMessage(tokens: string[]): string[] {
  const message = tokens.at(-1) === ')' ? tokens.length - 2 : tokens.length - 1;
  const lead = tokens[message - 1] === 'f' || tokens[message - 1] === '=' ? (tokens[message - 1] === 'f' ? 2 : 3) : 1;
  if (!tokens[message]?.startsWith('"') || tokens[message - lead] !== ',') return tokens;
  let depth = 0;
  const level = tokens.at(-1) === ')' ? 1 : 0;
  const outer = tokens.slice(0, message - lead).filter((token) => {
    depth += '([{'.includes(token) ? 1 : ')]}'.includes(token) ? -1 : 0;
    return depth === level;
  });
  const isComplete =
    /^(assert|expect)/i.test(tokens.find((token) => token !== 'self' && token !== '.') ?? '') &&
    outer.some((token) => /^(,|[=!<>]=*)$/.test(token));
  return isComplete ? [...tokens.slice(0, message - lead), ...tokens.slice(message + 1)] : tokens;
}

function isTighter(kind: Assertion['kind'], lead: string, old: number, fresh: number): boolean {
  const last = kind === 'tolerance' ? lead : lead.slice(-40);
  if (/(places|precision|decimal|digits)\w*( \S+)? [=:]$|toBeCloseTo \(.*,$/i.test(last) && Number.isInteger(old))
    return fresh > old;
  return (
    old < 1 &&
    fresh < old &&
    (kind === 'tolerance' || /(tol|eps|delta|rel|abs)\w* [=:]$|\) ([<>]=?|,)$|,$/i.test(last)) &&
    old <= 0.1
  );
}
