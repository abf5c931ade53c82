// Whether one run of a check ran and passed, from its exit code, its output and its runners' reports.

import { matcher } from '../ecosystems/lookup.ts';
import type { Report } from '../ecosystems/test-runner.ts';
import { describeEnding, succeeded } from '../sandbox/commands.ts';
import { NO_ROUTE } from '../sandbox/network/refused-hosts.ts';
import type { ExecResult } from '../sandbox/sandbox.ts';
import type { Check, Expect } from '../schema/contract.ts';
import { type CheckRun, type Idleness, isFailing, type TestFailure, type TestRow } from '../schema/evidence.ts';
import { count, decodeLeniently, listSome, oneLine, plainText, shorten } from '../util/text.ts';
import { assessLinter } from './linting/assess-linter.ts';
import { compare } from './numbers/compare.ts';
import { failuresIn, identify } from './reports/collect.ts';
import { readTally } from './reports/tally.ts';

export interface Assessment {
  ran: boolean;
  passed: boolean;
  outcome: string;
  timedOut?: true;
  /** The code did not compile or load, or died, so that its tests could not speak. */
  unbuilt?: true;
  /** No test failed, and a coverage threshold did. */
  belowCoverage?: true;
  idle?: Idleness;
  runners?: string[];
  /** Missing where no runner reported. */
  rows?: TestRow[];
  failures?: TestFailure[];
  tally?: { passed: number; failed: number };
  errors?: CheckRun['errors'];
  root?: string;
  isOutputCut?: true;
}

/** What the shell exits with when it cannot start a command. */
const UNSTARTED: Record<number, string> = { 126: 'a command could not be executed', 127: 'a command was not found' };
const saysPassedOver = matcher(({ tools }) => tools?.passedOver);
const isBuildError = matcher(({ tools }) => tools?.buildError);
const hasUnknownOption = matcher(({ tools }) => tools?.unknownOption);
const lacksBrowser = matcher(({ tools }) => tools?.noBrowser);
const isBelowCoverage = matcher(({ tools }) => tools?.belowCoverage);

export function assess(check: Check, result: ExecResult, reports: Report[], root: string): Assessment {
  const { ending } = result;
  const text = plainText(result.output.toString());
  const ended = describeEnding(ending, check.timeout);
  const rows = reports.length > 0 ? identify(reports, root) : undefined;
  const mayTally = !rows && !check.kind && !check.failIf && !check.expect && check.reports !== false;
  const tally = mayTally ? readTally(text) : undefined;
  const known = { runners: [...new Set(reports.map(({ runner }) => runner))], rows, tally };
  const failed = (outcome: string, unbuilt = false): Assessment => ({
    ...known,
    ran: true,
    passed: false,
    outcome,
    unbuilt: unbuilt || undefined,
  });
  const notRun = (outcome: string, unbuilt = false): Assessment => ({ ...failed(outcome, unbuilt), ran: false });

  if (ending.how === 'lost' || ending.how === 'cancelled') return notRun(ended);
  if (ending.how === 'timeout') return { ...failed(ended), timedOut: true };
  if (ending.how !== 'exit') return failed(ended);
  if (check.kind)
    return {
      ...assessLinter(check, { code: ending.code, ended, text, isUnstarted: ending.code in UNSTARTED }),
      root,
      isOutputCut: result.dropped > 0 || undefined,
    };
  const failures = (rows ?? []).filter(([, status]) => isFailing(status));
  if (failures.length > 0) {
    const names = failures.map(([id, status]) => shorten(id, 200) + (status === 'broken' ? ' (outside any test)' : ''));
    const isUnbuilt = failures.every(([, status]) => status === 'broken');
    return { ...failed(`${ended}; failing: ${listSome(names, 5)}`, isUnbuilt), failures: failuresIn(reports, root) };
  }
  const faulty = reports.find(({ fault }) => fault);
  if (faulty) return notRun(`${ended}; its ${faulty.runner} report ${faulty.fault}`, !succeeded(result));
  if (UNSTARTED[ending.code]) return notRun(`${ended}: ${UNSTARTED[ending.code]}`, true);
  const idle = rows?.length || tally ? undefined : idlenessOf(ending.code, text);
  if (rows?.length === 0 && !check.only) return { ...notRun(`${ended}; no tests were collected`), idle };
  if (tally?.failed) return failed(`${ended}; its output counts ${count(tally.failed, 'failure')}`);
  if (ending.code !== 0 && (rows || tally) && isBelowCoverage(text))
    return { ...failed(`${ended}; no test failed, but coverage is below its threshold`), belowCoverage: true };
  if (ending.code !== 0) return { ...failed(ended, isBuildError(text)), idle };
  if (saysPassedOver(text)) return failed(`${ended}; its output says that tests failed`);

  if (check.failIf !== undefined) {
    const match = new RegExp(check.failIf, 'm').exec(text);
    if (match) return failed(`its output matches failIf, at "${shorten(oneLine(match[0]), 80)}"`);
    if (result.dropped > 0) return failed('it printed too much for failIf to be tested on all of it');
  }
  return { ...known, ran: true, passed: true, outcome: ended };
}

/** Of a run that named no test. */
function idlenessOf(exitCode: number, text: string): Idleness | undefined {
  if (exitCode === 0) return 'no-tests';
  if (lacksBrowser(text)) return 'no-browser';
  if (hasUnknownOption(text)) return 'unknown-option';
  return NO_ROUTE.test(text) ? 'offline' : undefined;
}

/** A string, for `product` or `reference`, says why there is none. */
export async function assessNumbers(
  expect: Expect,
  product: Buffer | string,
  reference: Buffer | string = '',
): Promise<Assessment> {
  if (typeof reference === 'string') return { ran: false, passed: false, outcome: reference };
  if (typeof product === 'string') return { ran: true, passed: false, outcome: product };
  return compare(await decodeLeniently(product), await decodeLeniently(reference), expect);
}
