// Gives an event of an earlier release the typed fields that it lacks, as the ledger is read. The file is not changed.
// This is the only place that reads assay's own English, and the wording here is that of the releases that wrote it.

import type { Effects } from '../schema/effects.ts';
import type { RunEvent } from '../schema/events.ts';
import type { ToolCall } from '../schema/messages.ts';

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
  if (event.type === 'call' && !event.effects) return { ...event, effects: effectsByName(event) };
  return event;
}

/** A tool that is not known here was a library user's, and may have written anything. */
function effectsByName({ name, arguments: args }: ToolCall): Effects {
  switch (name) {
    case 'read':
      return { reads: String(args.path) };
    case 'edit':
    case 'write':
      return { writes: String(args.path) };
    case 'bash':
      return { runs: String(args.command), mayWrite: 'throughout' };
    case 'blocked':
      return { endsRun: true };
    case 'search':
    case 'plan':
    case 'recall':
    case 'check':
      return {};
    case 'use':
      if (args.name === 'request_access') return { isInternal: true };
      return /^(delegate$|mcp__)/.test(String(args.name)) ? { mayWrite: 'throughout' } : {};
    default:
      return { mayWrite: 'throughout' };
  }
}
