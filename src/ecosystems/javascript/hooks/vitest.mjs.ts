import type { TestRow } from '../../../schema/evidence.ts';
import { beginReport } from './report.ts';

interface Task {
  name: string;
  filepath?: string;
  tasks?: Task[];
  result?: { state: string; errors?: unknown[] };
}

interface Vitest {
  state: { getFiles(): Task[]; getUnhandledErrors(): unknown[] };
}

export default class VitestReporter {
  private vitest?: Vitest;
  private complete?: ReturnType<typeof beginReport>;

  onInit(vitest: Vitest): void {
    this.vitest = vitest;
  }

  onTestRunStart(): void {
    this.complete ??= beginReport('Vitest');
  }

  onTestRunEnd(): void {
    const state = this.vitest?.state;
    const unhandled: TestRow[] = state?.getUnhandledErrors().length ? [['an unhandled error', 'broken']] : [];
    this.complete?.([...(state?.getFiles() ?? []).flatMap((file) => rowsOf(file, file.filepath)), ...unhandled]);
  }

  // The names of these two before Vitest 3.
  onPathsCollected = this.onTestRunStart;
  onFinished = this.onTestRunEnd;
}

function rowsOf({ name, tasks, result }: Task, id: string = name): TestRow[] {
  if (!tasks) return [[id, result?.state === 'pass' ? 'passed' : result?.state === 'fail' ? 'failed' : 'skipped']];
  const rows = tasks.flatMap((task) => rowsOf(task, `${id} > ${task.name}`));
  return result?.errors?.length ? [...rows, [id, 'broken']] : rows;
}
