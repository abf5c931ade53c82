import type { TestFailure, TestRow } from '../../../schema/evidence.ts';
import { beginReport, failureOf } from './report.ts';
import { readSelection, withoutPassedOver } from './selection.ts';

interface JestFile {
  testFilePath: string;
  testExecError?: unknown;
  failureMessage?: string | null;
  testResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] }[];
}

export default class JestReporter {
  private readonly selection = readSelection();
  private complete?: ReturnType<typeof beginReport>;

  onRunStart(): void {
    this.complete = beginReport('Jest');
  }

  onRunComplete(_contexts: unknown, { testResults }: { testResults: JestFile[] }): void {
    this.complete?.(withoutPassedOver(testResults.flatMap(rowsOf), this.selection), testResults.flatMap(failuresOf));
  }
}

function rowsOf({ testFilePath, testExecError, testResults }: JestFile): TestRow[] {
  const rows = testResults.map(
    ({ ancestorTitles, title, status }): TestRow => [
      [testFilePath, ...ancestorTitles, title].join(' > '),
      status === 'passed' || status === 'failed' ? status : 'skipped',
    ],
  );
  return testExecError ? [...rows, [testFilePath, 'broken']] : rows;
}

function failuresOf({ testFilePath, testExecError, failureMessage, testResults }: JestFile): TestFailure[] {
  if (testExecError) return [failureOf(testFilePath, failureMessage ?? testExecError)];
  return testResults
    .filter(({ status }) => status === 'failed')
    .map(({ ancestorTitles, title, failureMessages = [] }) =>
      failureOf([testFilePath, ...ancestorTitles, title].join(' > '), failureMessages.join('\n')),
    );
}
