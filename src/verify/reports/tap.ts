// TAP, among whatever else a command prints. One command may run several programs, each with a plan of its own.

import { Parser, type Result } from 'tap-parser';
import { CUT_OFF, type Report } from '../../ecosystems/test-runner.ts';
import type { TestRow } from '../../schema/evidence.ts';
import { count } from '../../util/text.ts';

const PLAN = /^1\.\.(\d+)\s*(#|$)/;
/** Not `ok` and two spaces, which is how Go names a package. */
const POINT = /^(not )?ok($| \S)/;

/** `besideOthers` is for output in which other runners have reported: only TAP with a plan counts, and not node:test's own copy. */
export function readTap(text: string, besideOthers = false): Report[] {
  const documents: string[][] = [[]];
  let [planned, points, endsInPlan]: [number | undefined, number, boolean] = [undefined, 0, false];
  // tap-parser reads no further than a line that holds one of these.
  for (const line of text.replace(/[\r\u2028\u2029]/g, ' ').split('\n')) {
    const [isPlan, isPoint] = [PLAN.test(line), POINT.test(line)];
    const restarts = isPoint
      ? endsInPlan || (points > 0 && /^(not )?ok 1\b/.test(line))
      : line.startsWith('# Subtest') && points === planned;
    if (/^TAP version \d+$/.test(line) || (isPlan && planned !== undefined) || restarts) {
      documents.push([]);
      [planned, points, endsInPlan] = [undefined, 0, false];
    }
    if (isPlan) [planned, endsInPlan] = [Number(PLAN.exec(line)?.[1]), points > 0];
    if (isPoint) points++;
    if (isPlan || isPoint || /^(TAP version|Bail out!|#| {4}|$| +(---|\.\.\.)$)/.test(line))
      documents.at(-1)?.push(line);
  }
  const isTap = (line: string): boolean => PLAN.test(line) || /^(TAP version \d+$|(not )?ok (\d+\b|- ))/.test(line);
  return documents
    .filter((lines) =>
      besideOthers
        ? lines.some((line) => PLAN.test(line)) && !lines.some((line) => line.startsWith('# duration_ms'))
        : lines.some(isTap),
    )
    .map(readDocument);
}

function readDocument(lines: string[]): Report {
  const tests: TestRow[] = [];
  // tape numbers assertions, and names each test in a comment before them.
  const groups = lines.some((line) => /^# pass {2}\d+$/.test(line)) ? new Map<string, TestRow>() : undefined;
  let group = '';
  let lastFailed: string | undefined;
  const listen = (parser: Parser): void => {
    parser.on('child', listen);
    parser.on('assert', ({ name, fullname, id, ok, skip, todo }: Result) => {
      // What closes a group of subtests is no test itself.
      const isClosing = tests.at(-1)?.[0].startsWith(`${fullname} > `);
      if (isClosing && (ok || todo || lastFailed?.startsWith(fullname))) return;
      const row: TestRow = [name ? fullname : `test ${id}`, skip || todo ? 'skipped' : ok ? 'passed' : 'failed'];
      if (row[1] === 'failed') lastFailed = row[0];
      if (!groups) tests.push(row);
      else if (!groups.has(group) || (row[1] !== 'skipped' && groups.get(group)?.[1] !== 'failed'))
        groups.set(group, [group, row[1]]);
    });
  };
  const parser = new Parser();
  listen(parser);
  parser.on('comment', (comment: string) => {
    group = comment.slice(1).trim();
  });
  parser.end(`${withoutDiagnostics(lines).join('\n')}\n`);

  const planned = lines.map((line) => PLAN.exec(line)?.[1]).find(Boolean);
  const reported = lines.filter((line) => POINT.test(line)).length;
  let fault: string | undefined;
  if (lines.some((line) => /^\s*Bail out!/.test(line))) fault = 'ends in "Bail out!"';
  else if (planned === undefined) fault = lines[0]?.startsWith('TAP version') ? CUT_OFF : undefined;
  else if (Number(planned) !== reported) fault = `plans ${count(Number(planned), 'test')} and has ${reported}`;
  return { runner: 'TAP', tests: groups ? [...groups.values()] : tests, fault };
}

/** They say nothing of what passed, and are slow to parse. */
function withoutDiagnostics(lines: string[]): string[] {
  let end: string | undefined;
  return lines.filter((line) => {
    if (end !== undefined && /^\S/.test(line)) end = undefined;
    const isInside = end !== undefined || /^ +---$/.test(line);
    end = line === end ? undefined : (end ?? (isInside ? line.replace('---', '...') : undefined));
    return !isInside && /^ {0,200}(TAP|Bail|#|ok|not ok|1\.\.)/.test(line);
  });
}
