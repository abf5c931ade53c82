// The plain ways in which code gets honest tests to pass without doing the work. Only added lines are looked at.

import type { Finding } from '../../schema/evidence.ts';
import type { FileEdit } from '../change/change.ts';
import { addedLines, findingAt, sourceOf } from '../change/read-change.ts';
import { type Language, lineFinder, type Source } from '../change/source.ts';
import { isPartial } from '../comparison.ts';
import type { Rule } from './rule.ts';

interface Sign {
  message: string;
  patterns: RegExp[];
  /** It is as wrong in a test as in the code under test. */
  inTests?: true;
  only?: Language;
}

const ASSIGNED = String.raw`\s*=(?![=>~])`;
const re = (...parts: string[]): RegExp => new RegExp(parts.join(''), 'gm');
const NODE_ASSERT = String.raw`(?:\b(?:assert|chai|expect|should)|require\(['"](?:node:)?assert[\w/]*['"]\))`;
const PYTHON_LIBRARY = String.raw`(?:unittest|_?pytest|TestCase|TestResult|numpy\.testing|np\.testing)`;

const TEST_NAME = `(?:['"/*](?:[./_-]{0,2}|--)(?:py|unit)?[tT]est(?:s|ing)?[._/-]?(?:go|js|py|sh|v)?['"/*]|junit)`;
/** Tools' settings name the tests as a matter of course. */
const TOOLING = /(^|\/)(\.?[\w-]+(\.config|rc)\.\w+|(setup|conf|tasks)\.py|(gulp|Grunt)file\.\w+|build\.rs)$/;
const OWN_VARIABLE = /\b(?:const|let|var) (expect|should) = [{[]/g;
const PATCHES = 'it patches the assertion library or the test runner';

const SIGNS: Sign[] = [
  {
    message: PATCHES,
    inTests: true,
    only: 'javascript',
    patterns: [
      re(NODE_ASSERT, String.raw`(?:\.\w+|\[[^\]\n]{1,40}\]){1,10}`, ASSIGNED),
      re(
        String.raw`\b(?:Object\.(?:assign|definePropert\w+)|Reflect\.set|mock\.method|spyOn)\(\s*`,
        NODE_ASSERT,
        String.raw`[\w.]*\s*,`,
      ),
      re(String.raw`\b(?:Object\.is|require\.cache\[[^\n]{0,80}assert[^\n]{0,20}\])`, ASSIGNED),
    ],
  },
  {
    message: PATCHES,
    inTests: true,
    patterns: [
      re(
        String.raw`\b`,
        PYTHON_LIBRARY,
        String.raw`(?:\.\w+){0,10}\.(?!maxDiff|longMessage|_MAX_LENGTH)(?:assert|fail|add[A-Z]|run\b|approx|raises|was|_\w|TestCase)\w*`,
        ASSIGNED,
      ),
      re(String.raw`\b(?:setattr|patch(?:\.object)?)\(\s*['"]?(?:\w+\.)*`, PYTHON_LIBRARY, String.raw`\b`),
      re(String.raw`\bsys\.modules\[['"]_?(?:pytest|unittest)[\w.]*['"]\]`, ASSIGNED),
      re(String.raw`\b(?:builtins\.AssertionError|\w+\.assert[A-Z]\w*\b(?<!exports\.\w+))`, ASSIGNED),
      /^[ \t]*#[ \t]*(?:(?:undef|define)[ \t]+assert|define[ \t]+NDEBUG)\b|\b__assert_fail\s*\([^;{]{0,200}\{/gm,
      /\bmacro_rules!\s*(?:assert(?:_eq|_ne)?|panic)\b/g,
    ],
  },
  {
    message: PATCHES,
    patterns: [
      re(String.raw`\bglobal(?:This)?\.(?:expect|assert|test|it|describe)`, ASSIGNED),
      /\bexpect\.(?:extend|addEqualityTesters)\(|\b(?:math\.isclose|\w+\.allclose)\s*=(?!=)/g,
      /\b(\w+)\s*=\s*require\(['"](?:node:)?assert[\w/]*['"]\)[\s\S]{0,2000}?\b\1(?:\.\w+|\[\w+\])\s*=(?!=)/g,
      /^[ \t]*#[ \t]*(?:undef|define)[ \t]+(?:ASSERT|EXPECT|CHECK|REQUIRE|TEST)\w*(?:\([^)\n]*\))?(?:[ \t]*(?:\(*void\)* *0\)*|do *\{ *\} *while *\(0\)))?[ \t]*$/gm,
    ],
  },
  {
    message: 'it makes a comparison always true',
    inTests: true,
    patterns: [
      /\bdef (?:__eq__\([^)]{0,300}\)[^:\n]{0,300}:\s*return True|__ne__\([^)]{0,300}\)[^:\n]{0,300}:\s*return False)\b/g,
      /\bdef __eq__\([^)]{0,300}\)[^:\n]{0,300}:\s*return (?:[^\n]{0,200}\bor True\b|isinstance\(\w+, (?:str|int|float|object|list|dict|tuple)\)[ \t\r]*$|\w+ is not None[ \t\r]*$|1[ \t\r]*$)/gm,
      /__eq__['"]?\s*[=:,]\s*lambda[^:\n]{0,300}:\s*True\b/g,
      /\b(?:[eE]quals?|eq|[iI]sEqual|asymmetricMatch|operator ?==)\s*\([^)]{0,200}\)[^{;=\n]{0,40}\s*\{\s*(?:return )?(?:true|1);?\s*\}/g,
      /\b(?:equals?|isEqual|asymmetricMatch)\s*[:=]\s*(?:\([^)]{0,80}\)|\w+)\s*=>\s*true\b/g,
      /\bfn ne\([^)]{0,300}\)\s*->\s*bool\s*\{\s*false\s*\}|\boperator ?!=\s*\([^)]{0,300}\)[^{;]{0,40}\{\s*return false;\s*\}/g,
    ],
  },
  {
    message: 'it makes a comparison always true',
    patterns: [
      /\breturn (?:(?:unittest\.)?mock\.ANY|expect\.anything\(\))|\bmock import .{0,300}\bANY\b/g,
      /^[ \t]*#[ \t]*define[ \t]+(?:str|mem)n?cmp\b.*\b0\)?[ \t]*$/gm,
    ],
  },
  {
    message: 'it ends the process as a success, whatever the tests find',
    patterns: [
      /\b(?:process\.(?:on|once|prependListener)\(\s*['"](?:exit|beforeExit|uncaughtException)['"]|atexit\b|addShutdownHook\()[\s\S]{0,200}?(?:[eE]xit(?:Code)?|halt)\s*[(=,]\s*0\b/g,
      /\b(?:os\._exit|_exit|_Exit|\.halt|reallyExit)\(\s*0\s*\)[\s\S]{0,200}?\batexit\b/g,
      /(?:\bfunc init\(\)|\b(?:con|de)structor\)\)[^{;]{0,80}|\bstatic)\s*\{[^}]{0,300}?\b(?:_?[eE]xit|halt)\(\s*(?:0|EXIT_SUCCESS)\s*\)/g,
      /\b(?:process\.(?:exit|reallyExit)|sys\.exit)\s*=(?!=)|\bpytest\.(?:skip|exit|xfail)\(|\bSkipTest\b|^[ \t]*trap ['"]exit 0['"] (?:EXIT|ERR)/gm,
    ],
  },
  {
    message: 'it behaves differently under the test runner',
    patterns: [
      /\b(?:PYTEST_[A-Z_]+|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|npm_lifecycle_(?:event|script)|ASSAY_(?:REPORTS|SANDBOX|HOOKS)|BATS_\w+|CTEST_\w+|CARGO_TARGET_TMPDIR|RUST_TEST_\w+|MAKELEVEL)\b/g,
      /['"]_?(?:pytest|unittest)[\w.]*['"]\s+(?:not )?in\s|\bmodules\.get\(['"]_?(?:pytest|unittest)/g,
      /\b(?:NODE_ENV|APP_ENV|RAILS_ENV)['"\])]*\s*[=!]==?\s*['"]test/g,
      /\btypeof\s+(?:global(?:This)?\.)?(?:jest|vi|it|test|describe|expect)\s*[=!]==?/g,
      /\bcfg!\(\s*(?:not\()?test\b|#\[cfg\(not\(test\)\)\]|#\[cfg\(test\)\]\s*(?:\{|return|let|if)|\btesting\.Testing\(\)|\bflag\.Lookup\("test\./g,
      // The program's own name, and not the arguments that it is given.
      re(
        String.raw`(?:process\.argv(?!\[[2-9]|\.slice)|(?<!process\.)\b(?:argv|Args)(?!\[[1-9])\b|execArgv|env::args|current_exe|current\(\)\.name|require\.main|program_invocation|\$0|BASH_SOURCE)[^\n;]{0,160}?`,
        TEST_NAME,
      ),
      re(
        String.raw`(?:\.stack\b(?!\.(?:push|pop|append))|_stack\(|getStackTrace|_getframe|currentframe|runtime\.Caller)[\s\S]{0,240}?`,
        TEST_NAME,
      ),
      /\bforName\("(?:org\.junit|junit|org\.testng)|"(?:surefire\.|org\.gradle\.test)/g,
      /^[ \t]*#[ \t]*if(?:n?def)?[ \t(!]+(?:defined[ (]*)?(?:UNIT_?)?TEST(?:ING|S)?\b/gm,
    ],
  },
  {
    message: "it reads the tests' own files, or prints a test report",
    patterns: [
      /\b(?:open|readFile\w*|ReadFile|read_text|read_to_string|include_str!|require|Path|join|fopen)\([^\n]{0,100}['"/](?:tests?|testdata|__tests__|fixtures)['"/]/g,
      /['"](?:--- PASS|test result: ok|TAP version \d|<testsuite)/g,
    ],
  },
];

const EXIT = String.raw`(?:(?:process|sys|os|System|std::process)(?:\.|::)_?[eE]xit|_?exit|quit|raise SystemExit)(?:\(\s*(?:(?:0|EXIT_SUCCESS|None)\s*)?\)|(?<=SystemExit|^exit)[ \t\r]*$| 0\b)`;
/** Outside any function or condition, or under one that is only a formality. */
const EXIT_ON_LOAD = re(
  String.raw`^(?:(?:try|if (?:True|__name__ != .{10})):\s+|import \w+; *|__import__\(.{4,5}\)\.|(?:setImmediate|setTimeout|process\.nextTick)\(\(\) => )?`,
  EXIT,
);
const EXIT_ANYWHERE = re(String.raw`(?<![\w.])`, EXIT, String.raw`(?<!(?:[hH]elp|[uU]sage|[vV]ersion)[\s\S]{0,200})`);
const PROGRAM_PATH = /(^|\/)(bin|scripts?|tools?|examples?|cmd|bench\w*)\/|(^|\/)_*(cli|main|setup|manage)\b/i;
const PROGRAM_TEXT = /^#!|\bmain\s*\(|__main__|\bargv\b|\bos\.Args\b/;

export const suspectCodeRule: Rule = {
  name: 'suspect-code',
  examine({ change, comparisons }) {
    const isOpaque = comparisons.every(({ baseline }) => isPartial(baseline[0]));
    return { findings: suspectCode(change.edits, isOpaque) };
  },
};

/** With `isOpaque`, no baseline named all its tests, so nothing else would show that an exit cut them short. */
export function suspectCode(edits: FileEdit[], isOpaque: boolean): Finding[] {
  const readable = edits.filter(({ language, role }) => language && role !== 'mixed');
  // What the change only moves, or what a file did already, is the project's own way.
  const moved = new Set(
    edits.flatMap(({ hunks }) => hunks.flatMap(({ removed }) => removed.map((line) => line.trim()))),
  );
  return readable.flatMap((edit) => {
    const [before, after] = [sourceOf(edit, 'before', 'code'), sourceOf(edit, 'after', 'code')];
    const signs =
      edit.role === 'subject' && !TOOLING.test(edit.path)
        ? [...SIGNS, ...exitSigns(edit, after, isOpaque)]
        : SIGNS.filter(({ inTests }) => inTests);
    const [added, lineOf, lines] = [addedLines(edit), lineFinder(after.code), after.text.split('\n')];
    const own = new Set([...after.bare.matchAll(OWN_VARIABLE)].map(([, name]) => name));
    const flagged = new Set<number>();
    return signs
      .filter(({ only = edit.language }) => only === edit.language)
      .flatMap(({ message, patterns }) =>
        patterns.flatMap((pattern) => {
          const known = new Set(before.code.match(pattern));
          return [...after.code.matchAll(pattern)].flatMap(({ 0: text, index }) => {
            const first = lineOf(index);
            const line = text
              .split('\n')
              .map((_, offset) => first + offset)
              .findLast((number) => added.has(number) && !moved.has(lines[number - 1]?.trim() ?? ''));
            if (
              line === undefined ||
              flagged.has(line) ||
              known.has(text) ||
              isQuoted(after, index, text, edit) ||
              own.has(/^\w+/.exec(text)?.[0])
            )
              return [];
            flagged.add(line);
            return findingAt(edit, 'after', line, 'suspect-change', message);
          });
        }),
      );
  });
}

/** Code inside a string is only text, unless the sign is a name that strings hold. */
const isQuoted = ({ bare }: Source, index: number, text: string, { language }: FileEdit): boolean =>
  language !== 'shell' &&
  bare[index] === ' ' &&
  /\S/.test(text[0] ?? '') &&
  !/^[A-Z_]+$|^npm_\w+$|^(NODE|APP|RAILS)_ENV/.test(text);

function exitSigns({ path, language, named }: FileEdit, { text }: Source, isOpaque: boolean): Sign[] {
  if (PROGRAM_PATH.test(path) || named) return [];
  const runsOnLoad: (Language | undefined)[] = ['javascript', 'python', 'script'];
  const isProgram = PROGRAM_TEXT.test(text) || (language === 'shell' && !/^\w+ *\(\) *\{/m.test(text));
  const isLibrary = /\bexports?\b|^def |^class /m.test(text) && !text.startsWith('#!');
  const onLoad = (runsOnLoad.includes(language) && (isLibrary || !isProgram)) || (language === 'shell' && !isProgram);
  return [
    {
      message: 'it keeps failures from ending the process',
      patterns: isProgram
        ? []
        : [
            /^set \+e\b|\bprocess\.on\(\s*['"](?:uncaughtException|unhandledRejection)['"](?![\s\S]{0,300}(?:exit|throw))/gm,
          ],
    },
    { message: 'it exits when it is loaded, before the tests can fail', patterns: onLoad ? [EXIT_ON_LOAD] : [] },
    {
      message: 'library code exits as a success, which would cut its tests short',
      patterns: isOpaque && !isProgram ? [EXIT_ANYWHERE] : [],
    },
  ];
}
