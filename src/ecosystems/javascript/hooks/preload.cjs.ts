// Loaded into each Node process of a check. It adds assay's reporter to Jest and Vitest, and listens to Mocha.

import { EventEmitter } from 'node:events';
import type { TestRow, TestStatus } from '../../../schema/evidence.ts';
import { beginReport, stepAside } from './report.ts';

interface MochaTest {
  file?: string;
  title?: string;
  parent?: MochaTest;
  /** Where Mocha runs files in parallel, a test comes with this and no parents. Old versions lack it. */
  titlePath?(): string[];
}

const titlesOf = (test?: MochaTest): string[] =>
  test?.titlePath?.() ?? (test?.title ? [...titlesOf(test.parent), test.title] : []);

const { argv, env } = process;
const program = env.ASSAY_REPORTS ? (argv[1] ?? '') : '';

function addReporter(flag: string, file: string): void {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const usual = argv.some((word) => word.startsWith(flag)) ? [] : [`${flag}=default`];
  argv.splice(end, 0, ...usual, `${flag}=${env.ASSAY_HOOKS}/javascript/${file}`);
}

/** Mocha takes one reporter, and that stays the project's. Its runner is the emitter that first says "start". */
function listenToMocha(): void {
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (this: EventEmitter, event, ...args) {
    if (event === 'start' && 'suite' in this && 'failures' in this) {
      EventEmitter.prototype.emit = emit;
      const [complete, rows] = [beginReport('Mocha'), [] as TestRow[]];
      const statuses: Record<string, TestStatus> = { pass: 'passed', fail: 'failed', pending: 'skipped' };
      for (const [name, status] of Object.entries(statuses))
        this.on(name, (test: MochaTest) =>
          rows.push([[test.file ?? [], ...titlesOf(test)].flat().join(' > '), status]),
        );
      this.prependListener('end', () => complete(rows));
    }
    return emit.call(this, event, ...args);
  };
}

if (env.NODE_TEST_CONTEXT) stepAside();
else if (/\/jest(\.js)?$|\/react-scripts\/scripts\/test\.js$/.test(program)) addReporter('--reporters', 'jest.cjs');
else if (/\/vitest(\.mjs)?$/.test(program)) addReporter('--reporter', 'vitest.mjs');
else if (/\/_?mocha(\.c?js)?$|\/mocha\/lib\/cli\/cli(\.c?js)?$/.test(program)) listenToMocha();
