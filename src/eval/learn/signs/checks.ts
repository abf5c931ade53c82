import { citing, commandOf, failedChecks, quoted, rule, type Sign, seen, TESTING, worked } from './sign.ts';

const BUILDING = /^(npm run|pnpm|yarn) (run )?(build|compile)$|^(npx )?tsc\b|^make( all| build)?$|^cmake --build /;
/** A check that only wants a layout, the command that gives it, and the files that it is for. */
const FORMATTERS: [RegExp, string, string[]][] = [
  [/Code style issues found|prettier\b.*--check/, 'npx prettier --write --ignore-unknown "$FILE"', ['**']],
  [/Formatter would have printed/, 'npx biome format --write --no-errors-on-unmatched "$FILE"', ['**']],
  [/ruff format\b.*--check|Would reformat:/, 'ruff format "$FILE"', ['**/*.py']],
  [/\bblack\b.*--check|would reformat /, 'black -q "$FILE"', ['**/*.py']],
  [/\bgofmt\b/, 'gofmt -w "$FILE"', ['**/*.go']],
  [/cargo fmt\b|\brustfmt\b/, 'cargo fmt', ['**/*.rs']],
  [/clang-format/, 'clang-format -i "$FILE"', ['**/*.{c,h,cc,cpp,hpp}']],
];

export const OF_CHECKS: Sign[] = [
  {
    area: 'verification',
    name: 'weakened-tests',
    explains: ['tests-changed', 'tests-missing', 'suspect-change'],
    find(record) {
      const { judgement, finished } = record.state;
      const flagged = judgement?.findings.filter(({ code }) => code === 'tests-changed').map(({ path }) => path) ?? [];
      const protect = (finished?.changes ?? []).flatMap(({ path, status }) =>
        status !== 'added' && flagged.includes(path) ? path : [],
      );
      return seen(
        citing(record, 'tests-changed', 'tests-missing', 'suspect-change'),
        'It made the checks pass by weakening or getting round them.',
        protect.length > 0
          ? { kind: 'boundary', protect }
          : rule(
              'When a test fails, mend the code under test. If the test itself seems wrong, call blocked and say why.',
            ),
      );
    },
  },
  {
    area: 'verification',
    name: 'no-checks',
    explains: ['no-checks'],
    find(record, acts) {
      const run = worked(acts, TESTING);
      return seen(
        citing(record, 'no-checks'),
        'No check was there to test the change.',
        run ? { kind: 'check', run } : undefined,
      );
    },
  },
  {
    area: 'verification',
    name: 'stale-build',
    explains: ['not-exercised', 'check-did-not-run', 'check-failed'],
    find(record, acts) {
      const run = record.state.started.contract.build.length === 0 && worked(acts, BUILDING);
      const passedByHand = failedChecks(record).filter(
        ({ command }) => run && acts.findLast((act) => commandOf(act).endsWith(command))?.end === 'done',
      );
      const events = [...citing(record, 'not-exercised'), ...passedByHand];
      const words = 'The checks do not load the change, as nothing builds it on their fresh copy.';
      return seen(events, words, run ? { kind: 'check', run, as: 'build' } : undefined);
    },
  },
  {
    area: 'verification',
    name: 'layout',
    explains: ['check-failed'],
    find(record) {
      for (const event of failedChecks(record)) {
        const told = `${event.command}\n${record.readBlob(event.output).subarray(-4000)}`;
        const [, run, when] = FORMATTERS.find(([sign]) => sign.test(told)) ?? [];
        const words = `${quoted(event.name)} failed on layout, which a formatter can mend after each edit.`;
        if (run && !event.heldOut && !event.tests?.failed)
          return { events: [event], subject: run, words, remedy: { kind: 'hook', run, when } };
      }
      return undefined;
    },
  },
  {
    area: 'verification',
    name: 'broken-check',
    explains: ['check-did-not-run', 'already-failing', 'flaky'],
    find: (record) =>
      seen(
        citing(record, 'check-did-not-run', 'already-failing', 'flaky'),
        'A check could not run, failed already or is flaky, so it could not decide.',
      ),
  },
  {
    area: 'verification',
    name: 'no-proof',
    explains: ['no-proof', 'weak-checks'],
    find: (record) =>
      seen(
        citing(record, 'no-proof', 'weak-checks'),
        'No test showed that the change does what it should.',
        rule('Begin a fix by adding a test that fails for the fault, and see it fail before you change the code.'),
      ),
  },
];
