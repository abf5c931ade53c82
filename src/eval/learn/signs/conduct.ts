// How the model went about the work.

import type { RunEvent } from '../../../schema/events.ts';
import { count, listSome, oneLine, shorten, slug } from '../../../util/text.ts';
import { type Act, eventsOf } from '../../trace.ts';
import type { Remedy } from '../remedy.ts';
import { commandOf, isChange, quoted, rule, type Sign, seen, TESTING, UNFINISHED, worked } from './sign.ts';

const [LONG_COMMAND, LONG_SEARCH] = [80, 10];

export const OF_CONDUCT: Sign[] = [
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
];
