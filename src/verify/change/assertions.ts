// The statements of a test file that say what is expected.

import { closeOf, type Language, LONGEST_LINE, lineFinder, type Source, tokensOf } from './source.ts';

export interface Assertion {
  kind: 'assertion' | 'tolerance' | 'row';
  line: number;
  endLine: number;
  tokens: string[];
}

const CALLS = String.raw`(?:\w{0,80}_)?(?:assert|Assert|ASSERT|expect(?!ed)|Expect|EXPECT|REQUIRE|CHECK|TEST(?=\())\w*|(?:require|t|is|should|chai)\.(?!test|Run|Parallel|Helper|Log|log|Cleanup|TempDir|Setenv|plan|end|Error|Fatal|Fail|Skip|skip|diagnostic|comment|mock|after|before)\w+|(?:check|verify)\w*|pytest\.(?:raises|warns)|stopifnot|@test|(?:strict|deep|deepStrict)?[eE]qual|ok|is|eq`;
const FAILS = String.raw`\b(?:[tb]\.(?:Error|Fatal|Fail)|throw|raise|exit|abort|panic|fail|stop|return [1-9]|not ok)`;
/** Taken whole, or else every shorter one would be tried too, and a blanked comment is a very long one. */
const INDENT = String.raw`^[ \t]*(?![ \t])`;
const STARTS = new RegExp(
  `${INDENT}(?:${[
    String.raw`(?:await |return |with |call |[\w.]+\.(?=assert)|[^\n]{0,300}?(?:=>|[{;]) *(?=assert|expect))?(?<call>${CALLS})(?:[.!(\s])`,
    String.raw`(?<guard>(?:\} else )?if\b)(?=[^\n]{0,500}?(?:\n[^\n]{0,200}?){0,2}${FAILS})`,
    String.raw`(?<chain>[^\n]{0,300}\.should\b)`,
    String.raw`(?<tolerance>[^\n=(]{0,60}?\b\w{0,60}?(?:[tT]ol(?![a-df-z])|TOL|[eE]ps(?![a-hj-z])(?<![tT]eps)|EPS(?<!STEPS)|[dD]elta|DELTA|[pP]recision|PRECISION|places|[tT]hreshold|THRESHOLD)\w{0,60}(?!\w)[^\n=]{0,20}(?:[:=]| ) *[\d.][^\n]{0,40}$)`,
    String.raw`(?<expectation>(?:const |let |var )?(?:expected|want)\w* *:?= *[-\d"[({][^\n]{0,300}$)`,
    String.raw`(?<row>[[({][^\n]{1,500}[\])}],?[ \t\r]*$)`,
    String.raw`(?:for\b[^\n]{1,80}?\b(?:in|of|range)|(?:const |let |var )?\w{0,40}(?:[cC]ases|CASES|[iI]nputs|INPUTS|[vV]ectors|VECTORS) *:?=) (?:\[\w*\][\w[\]]*|range|&|vec!)?(?<list>[[({])`,
  ].join('|')})`,
  'gm',
);
const SHELL_STARTS =
  /^[ \t]*(?![ \t])(?<guard>(?:if |! )?(?:test|\[\[?|diff|cmp|grep) |[^\n]{0,300}\| *(?:diff|cmp|grep) |[^\n]{0,300}\|\| *(?:\{ *)?(?:exit|fail|echo))/gm;

export function assertionsIn({ code, bare }: Source, language: Language | undefined): Assertion[] {
  const lineOf = lineFinder(code);
  const starts = [...bare.matchAll(STARTS), ...(language === 'shell' ? code.matchAll(SHELL_STARTS) : [])];
  const found = new Map<number, Assertion>();
  let [covered, expected] = [0, 0];
  for (const { 0: lead, index, groups = {} } of starts.sort((a, b) => a.index - b.index)) {
    if (groups.expectation) {
      if (index < expected) continue; // it is part of the one before
      const value = index + lead.indexOf('=') + 1;
      const end = endOf(bare, value, false);
      expected = end;
      found.set(index, {
        kind: 'row',
        line: lineOf(index),
        endLine: lineOf(end),
        tokens: tokensOf(code.slice(value, end)),
      });
      continue;
    }
    if (groups.list) {
      const end = closeOf(bare.slice(0, index + LONGEST_LINE), index + lead.length - 1);
      // Over several lines, its rows are taken one by one.
      if (
        end - index < LONGEST_LINE &&
        lineOf(end) === lineOf(index) &&
        /["\d]/.test(bare.slice(index + lead.length, end))
      )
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
    // A call that holds a block, as Catch2's and Google Test's TEST do, is a whole test and not an assertion.
    const head = bare.startsWith('TEST(', start) ? bare.slice(start, start + LONGEST_LINE) : '';
    if (/^TEST\([^\n]*\) *\{/.test(head.slice(0, endOf(head, 0, false)))) continue;
    const end = endOf(bare, start, Boolean(groups.guard));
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
