// The packet's two answers: what ran, and what passed.

import type { RunRecord } from '../record/runs.ts';
import { checkStatus, summaryStatus } from '../sandbox/commands.ts';
import { type Check, testChecks } from '../schema/contract.ts';
import { type CheckRun, type Finding, findingCounts, type Mutant, TREE_ROLES } from '../schema/evidence.ts';
import { allRunsOn, bestRunOn, type State, verdictTrees } from '../state/state.ts';
import { count, headAndTail, listSome, plainText } from '../util/text.ts';
import { formatSeconds } from '../util/units.ts';
import { type Block, type Inline, itemsUpTo } from './blocks.ts';
import { describeModel } from './figures.ts';

const FAILURE_WORDS = /^\W*(FAIL(ED)?|not ok)\b.*|\b[1-9]\d* (tests? )?(failed|failures?|failing)\b/m;

export const PROOF_MEANS = 'These fail on the starting code and pass on the final code:';

export const finalRun = (state: State, check: Check): CheckRun | undefined =>
  bestRunOn(state, state.finished?.tree ?? '', check);

export function ranBlocks({ state, readBlob }: RunRecord, brief: boolean): Block[] {
  return state.started.contract.checks.flatMap((check): Block[] => {
    const run = finalRun(state, check);
    const name: Inline[] = [
      { code: check.name },
      ...(check.name === check.run ? [] : [' (', { code: check.run }, ')']),
      `${originOf(check)}: `,
    ];
    const summary = state.judgement?.checks.find(({ name }) => name === check.name);
    const { skipped, knownFailures, unrelatedFlaky } = summary ?? {};
    if (!run || skipped) return [{ line: [...name, `not run on the final files${skipped ? `, as ${skipped}` : ''}.`] }];
    const tests = run.tests
      ? ` ${count(run.tests.passed + run.tests.failed, run.only ? 'selected test' : 'test')}, reported by ${run.tests.runners.join(' and ')},`
      : '';
    const line = [
      ...name,
      run.ran ? `ran${tests} in ${formatSeconds(run.seconds)}; ${run.outcome}.` : `did not run; ${run.outcome}.`,
    ];
    if (summary && findingCounts(summary)) line.push(` It has ${findingCounts(summary)}.`);
    if (unrelatedFlaky) line.push(` Flaky, but not because of the change: ${listSome(unrelatedFlaky, 5)}.`);
    const { command, leftOut } = state.judgement?.checks.find((summary) => summary.name === check.name) ?? {};
    if (command && !brief) line.push(' It ran as ', { code: command }, '.');
    if (leftOut)
      line.push(
        ` Left out ${count(leftOut.length, 'package')} that the change does not reach: ${listSome(leftOut, brief ? 5 : 200)}.`,
      );
    const whole = plainText(readBlob(run.output).toString()).trim();
    const isByExitCode = run.passed && !run.tests && !check.kind && !check.failIf && !check.expect;
    const worry = isByExitCode ? FAILURE_WORDS.exec(whole.slice(-2000))?.[0] : undefined;
    if (worry)
      line.push(
        ` But its output says "${worry.slice(0, 80)}". If this runner exits 0 after failures, give the check a failIf.`,
      );
    // A linter's new findings are under "Lines to read".
    const isToldElsewhere = knownFailures || summary?.newFindings || summary?.oldFindings;
    const output = brief && (run.passed || isToldElsewhere) && !worry ? '' : whole;
    const hint = `; the record has it all, in blobs/${run.output}`;
    return [
      { line },
      ...knownFailureBlocks(knownFailures, brief),
      ...(output ? [{ verbatim: headAndTail(output, brief ? 1500 : 6000, hint) }] : []),
    ];
  });
}

function knownFailureBlocks(ids: string[] | undefined, brief: boolean): Block[] {
  if (!ids) return [];
  const items = ids.map((id) => [{ code: id }]);
  return [{ line: ['Known failures, which failed at the start too:'] }, itemsUpTo(brief ? 10 : 500, items)];
}

function originOf({ detectedFrom, hidden }: Check): string {
  if (detectedFrom) return `, detected from ${detectedFrom}`;
  return hidden ? ', held out' : '';
}

export function passedBlocks(state: State, brief: boolean): Block[] {
  const { started, finished } = state;
  const checks = testChecks(started.contract.checks).flatMap((check): Block[] => {
    const items = verdictTrees(state).flatMap(([role, tree]): Inline[][] => {
      const runs = allRunsOn(state, tree, check);
      return runs.length > 0 ? [[`${TREE_ROLES[role]}: ${runs.map(describeRun).join('; then ')}`]] : [];
    });
    return items.length > 0 ? [{ line: [{ code: check.name }, ', on each tree:'] }, { items }] : [];
  });
  const linters = (finished?.result.checks ?? []).filter(({ kind, skipped }) => kind && !skipped);
  const linted = linters.map((summary): Inline[] => [
    { code: summary.name },
    ` (${summary.kind}): ${summaryStatus(summary)}`,
  ]);
  const proof = finished?.result.proof ?? [];
  return [
    ...(linted.length > 0 ? [{ line: ['Where only new findings count:'] }, { items: linted }] : []),
    ...checks,
    ...(proof.length > 0
      ? [
          { line: [`Proof. ${PROOF_MEANS}`] },
          itemsUpTo(
            brief ? 10 : 200,
            proof.map((id) => [{ code: id }]),
          ),
        ]
      : []),
    ...strengthBlocks(state, brief),
  ];
}

/** What was done to see whether passing means anything. */
export function strengthBlocks({ started, judgement, mutants, reviewed }: State, brief: boolean): Block[] {
  const statements: (string | false | undefined)[] = [
    judgement?.exercised &&
      'With the changed source broken on purpose, a check noticed, so the checks do load the change.',
    reviewed &&
      `Reviewer: ${describeModel(reviewed.model)} raised ${count(reviewed.doubts, 'doubt')}${reviewed.discarded > 0 ? `, and ${reviewed.discarded} more that cited no existing line` : ''}. A review can only lower a verdict.`,
  ];
  return [
    ...(mutants?.length ? mutantBlocks(mutants, brief, started.contract.seedBugs === 0) : []),
    ...statements.flatMap((text) => (text ? { line: [text] } : [])),
  ];
}

function describeRun(run: CheckRun): string {
  const notes = runNotes(run);
  return checkStatus(run) + (notes.length > 0 ? ` (${notes.join(', ')})` : '');
}

export function runNotes(run: CheckRun): string[] {
  const { passed, failed, skipped } = { skipped: 0, ...(run.tests ?? run.tally) };
  const counts = Object.entries({ passed, failed, skipped }).flatMap(([status, n]) => (n ? `${n} ${status}` : []));
  return [
    ...(run.only ? ['selected tests only'] : []),
    ...counts,
    ...(run.unbuilt ? ['it does not build or load'] : []),
    ...(run.reusedFrom ? [`kept from run ${run.reusedFrom}`] : []),
  ];
}

function mutantBlocks(mutants: Mutant[], brief: boolean, isAdvice: boolean): Block[] {
  const having = (wanted: Mutant['fate']): number => mutants.filter(({ fate }) => fate === wanted).length;
  const invalid =
    having('invalid') > 0 ? ` ${having('invalid')} more did not compile or load, and are not counted.` : '';
  const cutOff = mutants.filter(({ fate }) => fate === 'untried').map(({ path, line }) => `${path}:${line}`);
  const untried = cutOff.length > 0 ? ` The budget had no time for those of ${listSome(cutOff, brief ? 3 : 30)}.` : '';
  const shown = mutants.filter(({ fate }) => fate === 'survived' || (!brief && fate === 'caught'));
  const items = shown.map(({ path, line, before, after, fate, onlyNearest }): Inline[] => [
    `${fate}${onlyNearest ? ' the nearest tests' : ''}: `,
    { code: `${path}:${line}` },
    ', ',
    { code: before },
    ' changed to ',
    { code: after },
  ]);
  return [
    {
      line: [
        `Mutation testing${isAdvice ? ', as advice' : ''}: ${count(having('caught'), 'mutant')} caught, ${having('survived')} survived.${invalid}${untried}`,
      ],
    },
    ...(items.length > 0 ? [{ items }] : []),
  ];
}

/** A finding, or anything else that is said of a line. */
export type Remark = Omit<Finding, 'code'> & { code: string };

/** Findings in one hunk are shown with it once. */
export function findingBlocks(findings: Remark[], most: number): Block[] {
  const distinct = findings.filter(
    (found, position) =>
      findings.findIndex(
        ({ path, hunk, message }) => path === found.path && hunk === found.hunk && message === found.message,
      ) === position,
  );
  const blocks = distinct
    .slice(0, most)
    .flatMap(({ code, path, line, message, hunk }): Block[] => [
      { line: [{ code: `${path}:${line}` }, `, ${code}: ${message}`] },
      ...(hunk ? [{ verbatim: hunk }] : []),
    ]);
  return distinct.length > most
    ? [...blocks, { line: [`And ${distinct.length - most} more, in the ledger.`] }]
    : blocks;
}
