// The closing count of a runner that assay does not know, such as "Tests failed: 3" or "5 passed, 1 failed".

/** A line made of anything else is a program's own words. */
const WORDS = new Set(
  `test tests case cases suite suites spec specs example examples assertion assertions check checks
   pass passed passing fail failed failing failure failures error errors skip skipped ignored pending warning warnings
   ok total run runs ran result results summary of out in with and s ms`.split(/\s+/),
);
const CLOSING_LINES = 40;

export function readTally(text: string): { passed: number; failed: number } | undefined {
  const summaries = text
    .trimEnd()
    .toLowerCase()
    .split('\n')
    .slice(-CLOSING_LINES)
    .filter((line) => line.length < 200 && (line.match(/[a-z]+/g) ?? []).every((word) => WORDS.has(word)));
  const passed = summaries.flatMap((line) => countOf('pass(?:ed|ing)?', line));
  const failed = summaries.flatMap((line) => countOf('fail(?:ed|ing|ures?)?', line));
  const sum = (counts: number[]): number => counts.reduce((total, n) => total + n, 0);
  return passed.length + failed.length > 0 ? { passed: sum(passed), failed: sum(failed) } : undefined;
}

const NUMBER_BEFORE = String.raw`(?<![\d.])(\d+)(?:(?:/| of )\d+)? (?:(?:test|check|assertion)s? )?`;
const STARTS_WITH_NUMBER = new RegExp(
  String.raw`^(?:(?!pass|fail).)*?${NUMBER_BEFORE}(?:pass|fail)\w*\b(?! *[:=] *\d)`,
);

function countOf(word: string, line: string): number[] {
  // "test 3 failed" names a test.
  if (/\b(test|case|check) \d/.test(line)) return [];
  // In "passed 3 failed 0" and "3 failed 0 passed", the first pair shows which way round they all go.
  const pattern = STARTS_WITH_NUMBER.test(line)
    ? `${NUMBER_BEFORE}${word}\\b`
    : String.raw`\b${word}(?: tests)?[:= ] *(\d+)(?![\d.]| of)`;
  const match = new RegExp(pattern).exec(line);
  return match ? [Number(match[1])] : [];
}
