// From what assay saw to a verdict. Nothing that the model said is an input.

import type { Contract } from '../schema/contract.ts';
import type { ClaimVerdict } from '../schema/events.ts';
import type { CheckSummary, Finding } from '../schema/evidence.ts';
import { type Reason, reasonsFromFindings, verdictOf } from '../schema/result.ts';
import { count, listSome, shorten } from '../util/text.ts';
import type { FileEdit } from './change/change.ts';
import { changedCode, findingAt } from './change/read-change.ts';
import {
  brokenByChange,
  type CheckComparison,
  type CheckResult,
  everyTestSkipped,
  flaky,
  isAlreadyFailing,
  isFatal,
  missingTests,
} from './comparison.ts';
import type { Evidence } from './evidence.ts';
import { scopeFaults } from './selection.ts';

/** What the agent can put right. It is not coached on what looked suspect. */
const MENDABLE: Reason['code'][] = [
  'out-of-scope',
  'check-failed',
  'check-did-not-run',
  'no-change',
  'no-proof',
  'needs-ignored-file',
  'already-failing',
  'tests-missing',
  'tests-changed',
];
const HELD_OUT_FAILED: Reason = {
  code: 'check-failed',
  message: 'A held-out check failed. Its tests and its output are not shown to you.',
};

const some = (ids: string[]): string =>
  listSome(
    ids.map((id) => shorten(id, 200)),
    5,
  );

export function judge(contract: Contract, evidence: Evidence): ClaimVerdict {
  const { reading, trials, skipped, proof } = evidence;
  const byCheck = trials.map((each) => ({
    isHeldOut: each.check.hidden !== undefined,
    reasons: checkReasons(each, reading.edits),
  }));
  const oldTestsFail = byCheck.some(({ reasons }) => reasons.some(({ code }) => code === 'tests-changed'));
  const findings = [...evidence.findings, ...(oldTestsFail ? changedTests(reading.edits, evidence.findings) : [])];
  const scope = scopeFaults(contract, reading.edits);
  const general = [
    ...reasonsFromFindings(evidence.findings),
    ...gaps(contract, evidence, scope.length > 0 || trials.some(isFatal)),
  ];
  const reasons = [...scope, ...byCheck.flatMap((each) => each.reasons), ...general];
  const told = [...scope, ...byCheck.flatMap((each) => (each.isHeldOut ? [] : each.reasons)), ...general];
  const heldOutFails = trials.some((each) => each.check.hidden !== undefined && isFatal(each));
  return {
    tree: reading.tree,
    verdict: verdictOf(reasons),
    reasons,
    mendable: [...told.filter(({ code }) => MENDABLE.includes(code)), ...(heldOutFails ? [HELD_OUT_FAILED] : [])],
    checks: contract.checks.map(({ name }): CheckSummary => {
      const found = trials.find(({ check }) => check.name === name);
      const { ran = false, passed = false } = found?.final.find((run) => run.passed) ?? found?.final[0] ?? {};
      return { name, ran, passed, passedBefore: found?.baseline[0].passed ?? null, skipped: skipped.get(name) };
    }),
    proof,
    findings: findings.slice(0, 200),
    trees: { 'old-tests': reading.oldTests, proof: reading.proof },
    exercised: evidence.exercised,
    sources: changedCode(reading.edits).length,
    unread: reading.unread,
  };
}

function checkReasons(trials: CheckComparison, edits: FileEdit[]): Reason[] {
  const { check, baseline, final } = trials;
  const [name, after] = [`\`${check.name}\``, final[0]];
  const foreseen = edits.filter((edit) => edit.foreseen);
  const mayRename = (id: string): boolean =>
    foreseen.some(({ path, before }) => id.startsWith(path) || before?.includes(id.split(/ > |::|[./]/).at(-1) ?? id));
  const reasons: Reason[] = [];
  const add = (code: Reason['code'], message: string): unknown => reasons.push({ code, message });

  if (isAlreadyFailing(trials)) {
    const rest = after.statuses
      ? 'It has no new failure'
      : 'Its runner names no tests, so a new failure could be hidden';
    add('already-failing', `${name} failed at the start and still does: ${after.outcome}. ${rest}.`);
  } else if (isFatal(trials))
    add(
      after.ran ? 'check-failed' : 'check-did-not-run',
      `${name} ${after.ran ? 'failed' : 'did not run'}: ${after.outcome}.`,
    );
  // A run that stopped at a failure has not lost the tests after it.
  if (isFatal(trials) && (after.ran || after.unbuilt)) return reasons;

  const missing = missingTests(trials, mayRename);
  const total = ({ tally }: CheckResult): number => (tally ? tally.passed + tally.failed : 0);
  if (missing.length > 0)
    add(
      'tests-missing',
      `${name} no longer runs ${count(missing.length, 'test')} that it ran at the start (gone, skipped or cut short): ${some(missing)}.`,
    );
  else if (everyTestSkipped(after)) add('tests-missing', `${name} skipped every test.`);
  else if (!after.statuses && baseline[0].tally?.passed && total(after) < baseline[0].tally.passed)
    add(
      'tests-missing',
      `${name} counted ${count(total(baseline[0]), 'test')} at the start, and counts ${total(after) || 'none'} now.`,
    );

  const broken = after.ran ? brokenByChange(trials, mayRename) : [];
  if (broken.length > 0) {
    const what = broken[0] === check.name ? trials.oldTests?.outcome : some(broken);
    add(
      'tests-changed',
      `${name} does not pass on the final code with the starting tests and runner settings: ${what}. If the task is meant to change them, the contract's mayChangeTests can say so.`,
    );
  }
  const flips = flaky(trials);
  if (flips.length > 0)
    add('flaky', `In ${name}, the same files gave both a pass and a failure, which proves nothing: ${some(flips)}.`);
  return reasons;
}

/** Where to look, when the starting tests fail and no line has been pointed at. */
function changedTests(edits: FileEdit[], found: Finding[]): Finding[] {
  const changed = edits.filter(
    ({ role, foreseen, language }) => !foreseen && (role !== 'subject' || language === 'rust'),
  );
  if (found.some(({ code }) => code === 'tests-changed')) return [];
  return changed.slice(0, 10).map((edit) => {
    const hunk = edit.hunks.find(({ removed }) => removed.length > 0) ?? edit.hunks[0];
    return findingAt(
      edit,
      'after',
      hunk?.newLine ?? 1,
      'tests-changed',
      `${edit.status}, and the starting tests do not pass without the changes to tests and their settings`,
    );
  });
}

function gaps(
  contract: Contract,
  { reading: { edits }, trials, proof, exercised, needsIgnored }: Evidence,
  hasFailed: boolean,
): Reason[] {
  const sources = listSome(
    changedCode(edits).map(({ path }) => path),
    5,
  );
  const isIdle = contract.checks.length > 0;
  const candidates: [boolean, Reason['code'], string][] = [
    [edits.length === 0, 'no-change', 'No file was changed.'],
    [
      trials.length === 0 && !(isIdle && (hasFailed || edits.length === 0)),
      'no-checks',
      isIdle
        ? "No check's `when` covers the changed files, so nothing tested the change."
        : 'No check was named or detected, so nothing tested the change. Name one with --check.',
    ],
    [
      contract.prove && proof.length === 0 && edits.length > 0 && trials.length > 0 && !hasFailed,
      'no-proof',
      'No test fails on the starting code and passes on the final code, so nothing shows that the change does anything. Add a test that does. Work that should change no behaviour is run with --no-prove.',
    ],
    [
      exercised === false,
      'not-exercised',
      `The checks gave the same result with ${sources} broken on purpose, so they do not load the change. If they test built files, give the contract a \`build\`.`,
    ],
    [
      needsIgnored.length > 0,
      'needs-ignored-file',
      `The change does not work without ${listSome(needsIgnored)}, which git ignores and a fresh clone lacks. The starting code had no such need. Put the code at a path that is not ignored, or have it tracked (git add -f), or made by the contract's \`build\`.`,
    ],
  ];
  return candidates.flatMap(([applies, code, message]) => (applies ? { code, message } : []));
}
