// The fold from events to state. Nothing about a run is known that did not come through `absorb`.

import type { EventOf, Plan, RunEvent, TreeId } from './events.ts';
import type { Artifact, CheckRun, SeededBug } from './evidence.ts';
import { type Fault, inputTokens, type Message, type Usage } from './model.ts';
import { estimateTokens } from './text.ts';

export interface State {
  started: EventOf<'started'>;
  messages: Message[];
  /** Tokens that the next request will hold: the last reported size, and an estimate of what came since. */
  promptTokens: number;
  usage: Usage;
  turns: number;
  /** The kinds of the faulty replies since the last good one. */
  faults: Fault['kind'][];
  attempts: number;
  /** The model has said that it is done, and has not been sent back to work. */
  claimed: boolean;
  /** The model's latest words. */
  summary: string;
  plan?: Plan;
  caveats: string[];
  checkRuns: CheckRun[];
  judgements: EventOf<'judged'>[];
  /** The judgement of the claim that stands now. */
  judgement?: EventOf<'judged'>;
  seeded?: SeededBug[];
  reviewed?: EventOf<'reviewed'>;
  halted?: EventOf<'halted'>;
  finished?: EventOf<'finished'>;
  applied: EventOf<'applied'>[];
}

export function initialState(started: EventOf<'started'>): State {
  return {
    started,
    messages: [{ role: 'user', text: started.prefix.task }],
    promptTokens: estimateTokens(JSON.stringify(started.prefix).length),
    usage: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, costUsd: null },
    turns: 0,
    faults: [],
    attempts: 0,
    claimed: started.judging !== undefined,
    summary: '',
    caveats: [],
    checkRuns: [],
    judgements: [],
    applied: [],
  };
}

/** Updates in place, so that an event costs the same however long the run is. */
export function absorb(state: State, event: RunEvent): State {
  switch (event.type) {
    case 'caveat':
      state.caveats.push(event.text);
      break;
    case 'request':
      state.turns = event.turn;
      break;
    case 'reply':
      addUsage(state.usage, event.usage);
      state.messages.push({ role: 'assistant', reply: event.reply });
      state.promptTokens = inputTokens(event.usage) + event.usage.output;
      state.faults = [];
      state.claimed = event.reply.calls.length === 0;
      state.summary = event.reply.text.trim() || state.summary;
      break;
    case 'fault':
      if (event.usage) addUsage(state.usage, event.usage);
      state.faults.push(event.fault.kind);
      break;
    case 'result': {
      const { id, text, isError, image } = event;
      const last = state.messages.at(-1);
      if (last?.role === 'tool') last.results.push({ id, text, isError, image });
      else state.messages.push({ role: 'tool', results: [{ id, text, isError, image }] });
      state.promptTokens += estimateTokens(text.length);
      break;
    }
    case 'note':
      state.messages.push({ role: 'user', text: event.text });
      state.promptTokens += estimateTokens(event.text.length);
      state.claimed = false;
      state.judgement = undefined;
      break;
    case 'plan':
      state.plan = { steps: event.steps, notes: event.notes };
      break;
    case 'claim':
      state.attempts = event.attempt;
      break;
    case 'checked':
      state.checkRuns.push(event);
      break;
    case 'judged':
      state.judgements.push(event);
      state.judgement = event;
      break;
    case 'seeded':
      state.seeded = event.bugs;
      break;
    case 'reviewed':
      addUsage(state.usage, event.usage);
      state.reviewed = event;
      break;
    case 'halted':
      state.halted = event;
      break;
    case 'finished':
      state.finished = event;
      break;
    case 'applied':
      state.applied.push(event);
      break;
  }
  return state;
}

export const fold = (events: [EventOf<'started'>, ...RunEvent[]]): State =>
  events.reduce(absorb, initialState(events[0]));

/** A result holds for one tree and one command, and for nothing else. Any later run was only to see if it flips. */
export function checkRunOn(state: State, tree: TreeId, check: { name: string; run: string }): CheckRun | undefined {
  return state.checkRuns.find((run) => run.tree === tree && run.name === check.name && run.command === check.run);
}

/** Where two checks make the same file, the later one's stands. */
export function artifactsOf(state: State, tree: TreeId | undefined): (Artifact & { check: string })[] {
  const made = state.started.contract.checks.flatMap((check) =>
    (checkRunOn(state, tree ?? '', check)?.artifacts ?? []).map((artifact) => ({ ...artifact, check: check.name })),
  );
  return [...new Map(made.map((artifact) => [artifact.path, artifact])).values()];
}

export const elapsedSeconds = (state: State, until: string): number =>
  (Date.parse(until) - Date.parse(state.started.time)) / 1000;

function addUsage(total: Usage, usage: Usage): void {
  total.input += usage.input;
  total.cacheRead += usage.cacheRead;
  total.cacheWrite += usage.cacheWrite;
  total.output += usage.output;
  if (usage.costUsd !== null) total.costUsd = Number(((total.costUsd ?? 0) + usage.costUsd).toFixed(9));
  if (usage.estimated) total.estimated = true;
}
