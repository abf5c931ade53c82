// Detectors of what stood in the model's way: the provider, the context window and permissions.

import type { ModelFault } from '../../../schema/messages.ts';
import { listSome, oneLine, shorten } from '../../../util/text.ts';
import { eventsOf } from '../../trace.ts';
import { type Detector, detected, eventsWithReason, quoted, ruleRemedy, UNFINISHED_REASONS } from './detector.ts';

const NOT_THE_PROVIDERS: ModelFault['kind'][] = ['malformed', 'overflow', 'adjusted'];

const distinct = (values: unknown[]): string[] => [...new Set(values.map(String))];

export const OBSTACLE_DETECTORS: Detector[] = [
  {
    area: 'model',
    name: 'unreadable-replies',
    explains: ['provider'],
    find: (record) =>
      detected(
        eventsOf(record, 'fault').filter(({ fault }) => fault.kind === 'malformed'),
        'The model sent replies that could not be read as calls.',
        ruleRemedy('Make one tool call at a time, with its arguments as valid JSON, and keep each reply short.'),
        2,
      ),
  },
  {
    area: 'context',
    name: 'overflow',
    explains: ['provider', 'budget'],
    find: (record) =>
      detected(
        eventsOf(record, 'fault').filter(({ fault }) => fault.kind === 'overflow'),
        "Requests outgrew the model's window. --context-window tells assay its real size.",
        ruleRemedy('Read large files by range, with offset and limit, and trim the output of commands.'),
      ),
  },
  {
    area: 'model',
    name: 'provider',
    explains: ['provider'],
    find(record) {
      const faults = eventsOf(record, 'fault').filter(({ fault }) => !NOT_THE_PROVIDERS.includes(fault.kind));
      return detected(faults, `The provider failed: ${shorten(oneLine(faults.at(-1)?.fault.message ?? ''), 300)}`);
    },
  },
  {
    area: 'permissions',
    name: 'no-access',
    explains: [...UNFINISHED_REASONS, 'check-failed', 'check-did-not-run'],
    find(record) {
      const events = record.events.filter((event) =>
        event.type === 'answered'
          ? event.grant === 'no'
          : 'contacts' in event && event.contacts?.some(({ needs }) => needs),
      );
      const wanted = events.flatMap((event) => {
        if ('allow' in event) return Object.values(event.allow).flat();
        return 'contacts' in event ? (event.contacts ?? []).flatMap(({ needs }) => needs ?? []) : [];
      });
      const subject = listSome(distinct(wanted).map(quoted), 3);
      const remedy = ruleRemedy(`${subject} is out of reach here. Use what is installed, or call blocked.`);
      const words = `It was refused ${subject}. If the task needs that, grant it with \`allow\`; a remedy never widens access.`;
      return events.length > 0 && { events, subject, words, remedy };
    },
  },
  {
    area: 'permissions',
    name: 'out-of-bounds',
    explains: [...UNFINISHED_REASONS, 'out-of-scope'],
    find(record, calls) {
      const refused = calls.filter(({ end }) => end === 'refused');
      const outOfScope = eventsWithReason(record, 'out-of-scope');
      const subject = listSome(
        distinct(refused.map((call) => quoted(call.arguments.path ?? call.arguments.command))),
        3,
      );
      const remedy = ruleRemedy(
        subject
          ? `Leave ${subject} alone: it is not yours to change or run. Find the cause elsewhere, or call blocked.`
          : 'Before you finish, remove your scratch files, and undo any change outside the scope of the task.',
      );
      const words = subject ? `It was refused ${subject}.` : 'Its change left the scope.';
      return refused.length + outOfScope.length > 0 && { events: [...refused, ...outOfScope], subject, words, remedy };
    },
  },
];
