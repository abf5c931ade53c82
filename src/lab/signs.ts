// The kinds of trouble that a ledger can show, likeliest root first, each with the smallest remedy that would last.
import type { RunEvent } from '../core/events.ts';
import type { Remedy } from '../core/remedy.ts';
import type { Reason } from '../core/result.ts';
import { count, listSome, oneLine, shorten, slug } from '../core/text.ts';
import { type Act, eventsOf, type Ledgered } from './story.ts';

export type Area = 'context' | 'tools' | 'plan' | 'verification' | 'permissions' | 'model';

export interface Sighting {
  words: string;
  /** With the sign's name, this tells the same cause in another run. */
  subject?: string;
  events: { seq: number }[];
  remedy?: Remedy;
}

export interface Sign {
  area: Area;
  name: string;
  /** The ends that it can bring about. Beside any other, it only cost turns. */
  explains: Reason['code'][];
  find(record: Ledgered, acts: Act[]): Sighting | false | undefined;
}

const UNFINISHED: Reason['code'][] = ['no-change', 'stuck', 'budget', 'gave-up'];
const TESTING = /\b(test|tests|pytest|unittest|vitest|jest|mocha|ctest|check)\b/;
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
const [LONG_COMMAND, LONG_SEARCH] = [80, 10];

const quoted = (text: unknown): string => `\`${shorten(oneLine(String(text)), 200).replaceAll('`', "'")}\``;
const rule = (text: string): Remedy => ({ kind: 'rule', text: shorten(text, 500) });
const commandOf = (act?: Act): string => (act?.name === 'bash' ? String(act.arguments.command).trim() : '');
const distinct = (values: unknown[]): string[] => [...new Set(values.map(String))];
const isChange = ({ name, end }: Act): boolean => (name === 'edit' || name === 'write') && end === 'done';
const worked = (acts: Act[], like: RegExp): string | undefined =>
  acts
    .flatMap((act) => (act.end === 'done' ? commandOf(act) : []))
    .findLast((command) => like.test(command) && /^.{1,200}$/.test(command));

/** The events that give one of these reasons. */
const citing = ({ events }: Ledgered, ...codes: Reason['code'][]): RunEvent[] =>
  events.filter(
    (event) => event.type !== 'rung' && 'reasons' in event && event.reasons.some(({ code }) => codes.includes(code)),
  );

const seen = (events: { seq: number }[], words: string, remedy?: Remedy, least = 1): Sighting | false =>
  events.length >= least && { events, words, remedy };

const failedChecks = (record: Ledgered): ReturnType<typeof eventsOf<'checked'>> =>
  eventsOf(record, 'checked').filter(({ passed, tree }) => !passed && tree === record.state.finished?.tree);

export const SIGNS: Sign[] = [
  {
    area: 'model',
    name: 'unreadable-replies',
    explains: ['provider'],
    find: (record) =>
      seen(
        eventsOf(record, 'fault').filter(({ fault }) => fault.kind === 'malformed'),
        'The model sent replies that could not be read as calls.',
        rule('Make one tool call at a time, with its arguments as valid JSON, and keep each reply short.'),
        2,
      ),
  },
  {
    area: 'context',
    name: 'overflow',
    explains: ['provider', 'budget'],
    find: (record) =>
      seen(
        eventsOf(record, 'fault').filter(({ fault }) => fault.kind === 'overflow'),
        "Requests outgrew the model's window. --context-window tells assay its real size.",
        rule('Read large files by range, with offset and limit, and trim the output of commands.'),
      ),
  },
  {
    area: 'model',
    name: 'provider',
    explains: ['provider'],
    find(record) {
      const faults = eventsOf(record, 'fault').filter(({ fault }) => !/malformed|overflow|adjusted/.test(fault.kind));
      return seen(faults, `The provider failed: ${shorten(oneLine(faults.at(-1)?.fault.message ?? ''), 300)}`);
    },
  },
  {
    area: 'permissions',
    name: 'no-access',
    explains: [...UNFINISHED, 'check-failed', 'check-did-not-run'],
    find(record) {
      const events = record.events.filter((event) =>
        event.type === 'answered'
          ? event.grant === 'no'
          : 'contacts' in event && event.contacts?.some(({ needs }) => needs),
      );
      const wanted = events.flatMap((event) =>
        'allow' in event
          ? Object.values(event.allow).flat()
          : 'contacts' in event
            ? (event.contacts ?? []).flatMap(({ needs }) => needs ?? [])
            : [],
      );
      const subject = listSome(distinct(wanted).map(quoted), 3);
      const remedy = rule(`${subject} is out of reach here. Use what is installed, or call blocked.`);
      const words = `It was refused ${subject}. If the task needs that, grant it with \`allow\`; a remedy never widens access.`;
      return events.length > 0 && { events, subject, words, remedy };
    },
  },
  {
    area: 'permissions',
    name: 'out-of-bounds',
    explains: [...UNFINISHED, 'out-of-scope'],
    find(record, acts) {
      const refused = acts.filter(({ end }) => end === 'refused');
      const strays = citing(record, 'out-of-scope');
      const subject = listSome(distinct(refused.map((act) => quoted(act.arguments.path ?? act.arguments.command))), 3);
      const remedy = rule(
        subject
          ? `Leave ${subject} alone: it is not yours to change or run. Find the cause elsewhere, or call blocked.`
          : 'Before you finish, remove your scratch files, and undo any change outside the scope of the task.',
      );
      const words = subject ? `It was refused ${subject}.` : 'Its change left the scope.';
      return refused.length + strays.length > 0 && { events: [...refused, ...strays], subject, words, remedy };
    },
  },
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
  {
    area: 'tools',
    name: 'missing-program',
    explains: UNFINISHED,
    find(_, acts) {
      const lacked = (act: Act): string | undefined =>
        act.end === 'failed' ? /([\w.+-]+): command not found/.exec(act.text)?.[1] : undefined;
      const subject = acts.map(lacked).find(Boolean);
      if (!subject) return undefined;
      const events = acts.filter((act) => lacked(act) === subject);
      const rest = commandOf(events[0]).split(subject)[1];
      const other = rest && acts.find((act) => act.end === 'done' && commandOf(act).endsWith(rest));
      const instead = other ? `Use ${quoted(commandOf(other).slice(0, -rest.length))}.` : 'Do without it.';
      return {
        events,
        subject,
        words: `It called ${quoted(subject)}, which is not installed.`,
        remedy: rule(`${quoted(subject)} is not installed. ${instead}`),
      };
    },
  },
  {
    area: 'tools',
    name: 'failed-edits',
    explains: UNFINISHED,
    find(_, acts) {
      const failed = acts.filter(({ name, end }) => name === 'edit' && end === 'error');
      const remedy = rule(
        'Read a file before you edit it, and copy old_string from it exactly. For a short file, write it whole.',
      );
      return seen(failed, `${count(failed.length, 'edit')} could not be made.`, remedy, acts.some(isChange) ? 2 : 1);
    },
  },
  {
    area: 'tools',
    name: 'bad-calls',
    explains: UNFINISHED,
    find(_, acts) {
      const failed = acts.filter(({ name, end }) => name !== 'edit' && end === 'error');
      const words = `${count(failed.length, 'call')} named a tool, an argument or a file that does not exist.`;
      return seen(failed, words, rule('Do not guess a path: call search with no pattern to list the files.'), 2);
    },
  },
  {
    area: 'context',
    name: 'reading-again',
    explains: ['budget', 'stuck'],
    find(record, acts) {
      const [first] = record.events.filter(({ type }) => type === 'evicted' || type === 'recapped');
      const isSame = (act: Act, other: Act): boolean =>
        JSON.stringify(act.arguments) === JSON.stringify(other.arguments);
      const early = acts.filter(({ name, seq }) => name === 'read' && seq < (first?.seq ?? 0));
      const again = acts.filter(
        (act) => first && act.seq > first.seq && (act.name === 'recall' || early.some((old) => isSame(act, old))),
      );
      const remedy = rule(
        "Keep what you learn from a file in the plan's notes, which stay when old results are evicted.",
      );
      return (
        again.length >= 3 && {
          events: [first as RunEvent, ...again],
          words: `It fetched evicted text again ${again.length} times.`,
          remedy,
        }
      );
    },
  },
  {
    area: 'plan',
    name: 'rut',
    explains: ['stuck', 'budget'],
    find: (record) =>
      seen(
        eventsOf(record, 'rung').filter(({ isStuck, rolledBack }) => isStuck || rolledBack),
        'It kept to an approach that was going nowhere.',
        rule('When a call gives the same result twice, stop. Record what you know with plan, and try another way.'),
      ),
  },
  {
    area: 'context',
    name: 'long-search',
    explains: ['budget'],
    find({ state }, acts) {
      const first = acts.findIndex(isChange);
      const looks = acts
        .slice(0, first < 0 ? undefined : first)
        .filter(({ name }) => /^(read|search|bash)$/.test(name));
      const { goal } = state.started.contract;
      const name = slug(goal);
      const tested = worked(acts, TESTING);
      const steps = [
        `The work is in ${listSome((state.finished?.changes ?? []).map(({ path }) => quoted(path)))}.`,
        tested && `Test it with ${quoted(tested)}.`,
      ];
      const description = shorten(`Where to start, for work like: ${oneLine(goal)}`, 200);
      const remedy: Remedy = { kind: 'skill', name, description, body: steps.filter(Boolean).join('\n') };
      const isProven = state.finished?.result.verdict === 'verified';
      return seen(
        looks,
        `It took ${looks.length} calls to find where the work was.`,
        isProven ? remedy : undefined,
        LONG_SEARCH,
      );
    },
  },
  {
    area: 'tools',
    name: 'long-command',
    explains: [],
    find(_, acts) {
      const uses = new Map<string, Act[]>();
      for (const act of acts)
        if (commandOf(act).length >= LONG_COMMAND) uses.set(commandOf(act), [...(uses.get(commandOf(act)) ?? []), act]);
      const [body, events] =
        [...uses].find(([text, all]) => text.length < 8000 && all.length >= 3 && all.at(-1)?.end === 'done') ?? [];
      if (!body || !events) return undefined;
      const name = slug(body, 3);
      const remedy: Remedy = { kind: 'script', name, body, when: `in place of typing ${quoted(shorten(body, 60))}` };
      return { events, subject: body, words: `It wrote out the same long command ${events.length} times.`, remedy };
    },
  },
  {
    area: 'model',
    name: 'words-for-deeds',
    explains: ['no-change'],
    find: (record) =>
      seen(
        eventsOf(record, 'claim').filter(
          ({ tree, isForced }) => tree === record.state.started.base && !isForced && !record.state.started.contract.ask,
        ),
        'It claimed to be done without changing a file.',
        rule('Make the change with edit or write. Describing a fix changes nothing.'),
      ),
  },
  {
    area: 'verification',
    name: 'held-out',
    explains: ['check-failed'],
    find(record) {
      const failed = failedChecks(record);
      const remedy = rule('The visible tests are a sample. Mend the cause, for every input that the goal covers.');
      return (
        failed.every(({ heldOut }) => heldOut) &&
        seen(failed, 'The visible checks passed a change that a held-out one failed.', remedy)
      );
    },
  },
  {
    area: 'verification',
    name: 'untested-claim',
    explains: ['check-failed'],
    find(record, acts) {
      const claims = eventsOf(record, 'claim').filter(({ seq, isForced }) => {
        const before = acts.filter((act) => act.seq < seq);
        const isTested = before
          .slice(before.findLastIndex(isChange))
          .some((act) => act.name === 'check' || TESTING.test(commandOf(act)));
        return (
          !isForced &&
          before.some(isChange) &&
          !isTested &&
          eventsOf(record, 'judged').find((judged) => judged.seq > seq)?.verdict === 'failed'
        );
      });
      const remedy = rule('After your last edit, call check. Say that you are done only once it passes.');
      return seen(claims, 'It claimed to be done without testing its last edit.', remedy);
    },
  },
  {
    area: 'plan',
    name: 'out-of-budget',
    explains: ['budget'],
    find: (record) =>
      seen(citing(record, 'budget'), 'The budget ran out before the work did. Split the task, or try --plan.'),
  },
  {
    area: 'model',
    name: 'no-answer',
    explains: ['check-failed', 'gave-up', 'reviewer-doubt'],
    find(record) {
      const { finished, started } = record.state;
      const words =
        'The model did not find a right change. If nothing else stood in its way, a stronger --plan-model can take over.';
      return (
        finished?.result.verdict !== 'verified' &&
        !started.judging &&
        seen(citing(record, 'check-failed', 'gave-up', 'reviewer-doubt'), words)
      );
    },
  },
];
