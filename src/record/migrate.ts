// Gives an event of an earlier release the typed fields that it lacks, as the ledger is read. The file is not changed.
// This is the only place that reads assay's own English, and the wording here is that of the releases that wrote it.

import type { RunEvent } from '../schema/events.ts';

export function migrate(event: RunEvent): RunEvent {
  if (event.type === 'judged' && !event.notExamined) {
    const message = 'It was too large to be read for suspect code or weakened tests.';
    const notExamined = (event.unread ?? []).map((path) => ({
      rule: 'unread-files',
      path,
      cause: 'cap' as const,
      message,
    }));
    return { ...event, notExamined };
  }
  return event;
}
