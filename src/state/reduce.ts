// The fold from events to state. Nothing about a run is known that did not come through `absorb`.

import type { EventOf, RunEvent } from '../schema/events.ts';
import { absorbCrew, openCrew } from './children.ts';
import { openConversation } from './conversation.ts';
import { absorbEvidence } from './evidence.ts';
import { openGrants, track } from './grants.ts';
import { absorbWords } from './messages.ts';
import { advance, openCourse } from './progress.ts';
import { absorbSeen, openSeenFiles } from './seen-files.ts';
import { absorbSession, openSession } from './session.ts';
import { openSpending } from './spending.ts';
import type { State } from './state.ts';
import { absorbTurn } from './turns.ts';
import { absorbSafekeeping, openSafekeeping } from './untracked-files.ts';

export function initialState(started: EventOf<'started'>): State {
  return {
    started,
    conversation: openConversation(started.prefix),
    course: openCourse(started),
    grants: openGrants(started),
    safekeeping: openSafekeeping(),
    session: started.isSession ? openSession(started.base) : undefined,
    crew: openCrew(started.base),
    gauges: new Map(),
    ...openSpending(),
    turns: 0,
    replies: new Map(),
    asked: { role: 'work', model: started.model },
    faults: [],
    pending: [],
    deeds: [],
    seenFiles: openSeenFiles(),
    saved: { tree: started.head ?? started.base, isBehind: false },
    inbox: [],
    isPaused: false,
    attempts: 0,
    claimed: started.judging !== undefined || started.isSession === true,
    isCounted: false,
    summary: '',
    opened: [],
    proposed: [],
    said: [],
    resumes: 0,
    hooksDue: { start: Boolean(started.contract.hooks?.SessionStart), claim: false },
    heldBack: 0,
    hookFaults: new Map(),
    time: started.time,
    idleSeconds: 0,
    caveats: [],
    checkRuns: [],
    applied: [],
  };
}

/** Updates in place, so that an event costs the same however long the run is. */
export function absorb(state: State, event: RunEvent): State {
  advance(state.course, event);
  track(state.grants, event);
  absorbSafekeeping(state.safekeeping, event);
  absorbTurn(state, event);
  absorbSeen(state.seenFiles, event);
  absorbWords(state, event);
  absorbEvidence(state, event);
  if (event.type === 'resumed') reopen(state, event);
  absorbCrew(state, event);
  if (state.session) absorbSession(state, state.session, event);
  state.time = event.time;
  return state;
}

function reopen(state: State, { settings, message, rechecks, doubt, time, isAttended }: EventOf<'resumed'>): void {
  state.started = { ...state.started, ...settings };
  state.resumes++;
  state.doubt ??= doubt;
  state.idleSeconds += (Date.parse(time) - Date.parse(state.time)) / 1000;
  state.gauges.clear();
  Object.assign(state, { finished: undefined, faults: [], isPaused: false });
  if (message !== undefined) state.inbox.push({ text: message });
  if (state.halted?.verdict === 'stopped' || settings.group || isAttended || state.inbox.length > 0)
    state.halted = undefined;
  if (rechecks) Object.assign(state, { checkRuns: [], judgement: undefined, seeded: undefined, reviewed: undefined });
}

export const fold = (events: [EventOf<'started'>, ...RunEvent[]]): State =>
  events.reduce(absorb, initialState(events[0]));
