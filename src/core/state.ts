// What is known of a run, and the questions that several folders ask of it.

import type { Conversation } from './conversation.ts';
import type { Course } from './course.ts';
import type { Crew } from './crew.ts';
import type { EventOf, Said, TreeId } from './events.ts';
import type { Artifact, CheckRun, SeededBug, TreeRole } from './evidence.ts';
import type { Grants } from './grants.ts';
import type { Fault, Role, ToolCall, Usage } from './model.ts';
import type { Deed } from './repeats.ts';
import type { Reason } from './result.ts';
import type { Safekeeping } from './safekeeping.ts';
import type { SeenFiles } from './seen-files.ts';
import type { Session } from './session.ts';
import type { Spending } from './spending.ts';

/** What a server's answers have shown of one model's window. */
export interface Gauge {
  /** The server's tokens to each estimated one. */
  scale: number;
  /** As an overflow error gave it. */
  window?: number;
  /** The estimated size of the smallest request that overflowed. */
  overflowedAt?: number;
}

export interface State extends Spending {
  /** With the settings of the latest `resume`. */
  started: EventOf<'started'>;
  conversation: Conversation;
  course: Course;
  grants: Grants;
  safekeeping: Safekeeping;
  crew: Crew;
  session?: Session;
  gauges: Map<string, Gauge>;
  turns: number;
  /** How many each model has given. */
  replies: Map<string, number>;
  /** The latest turn that was charged, with the size that its request was estimated to have. */
  lastTurn?: { model: string; usage: Usage; tokens: number };
  /** The question that waits for an answer; and the limit before any was raised, by which each goes up. */
  costQuestion?: EventOf<'costAsked'>;
  costStep?: number;
  /** Who was last asked for a reply. */
  asked: { role: Role; model: string };
  /** The kinds of the faulty replies since the last good one. */
  faults: Fault['kind'][];
  /** The last reply's calls that have no result. `acting` is one that has begun. */
  pending: ToolCall[];
  acting?: ToolCall;
  deeds: Deed[];
  seenFiles: SeenFiles;
  /** The agent's files when they were last saved, and whether a call may have changed them since. */
  saved: { tree: TreeId; isBehind: boolean };
  /** The person's messages that the model has yet to be given. */
  inbox: Said[];
  isPaused: boolean;
  attempts: number;
  /** The model has said that it is done, and has not been sent back to work. */
  claimed: boolean;
  /** That claim has been counted as an attempt. */
  isCounted: boolean;
  /** The model's latest words. */
  summary: string;
  opened: string[];
  proposed: EventOf<'proposed'>[];
  /** All that the person said after the start. */
  said: string[];
  resumes: number;
  /** The points whose hooks are yet to run, how often they have sent a claim back, and the hooks that failed. */
  hooksDue: { start: boolean; claim: boolean };
  heldBack: number;
  hookFaults: Map<string, EventOf<'hooked'>>;
  /** It joins every verdict from here on. */
  doubt?: Reason;
  /** The time of the latest event, and the seconds for which the run rested or no process had it. */
  time: string;
  idleSeconds: number;
  caveats: string[];
  checkRuns: CheckRun[];
  /** The judgement of the claim that stands now. */
  judgement?: EventOf<'judged'>;
  seeded?: SeededBug[];
  reviewed?: EventOf<'reviewed'>;
  halted?: EventOf<'halted'>;
  finished?: EventOf<'finished'>;
  applied: EventOf<'applied'>[];
}

export const gaugeOf = ({ gauges }: State, model: string): Gauge => gauges.get(model) ?? { scale: 1 };

/** The next request, in the server's tokens as far as they are known. */
export function contextFill(state: State): { used: number; window: number | null } {
  const { scale, window = state.started.window } = gaugeOf(state, state.started.model);
  return { used: Math.round(state.conversation.tokens * scale), window };
}

/** A result holds for one tree and one command, and for nothing else. Any after the first were to see if it flips. */
export const checkRunsOn = (state: State, tree: TreeId, check: { name: string; run: string }): CheckRun[] =>
  state.checkRuns.filter((run) => run.tree === tree && run.name === check.name && run.command === check.run);

export const checkRunOn = (...args: Parameters<typeof checkRunsOn>): CheckRun | undefined => checkRunsOn(...args)[0];

/** The trees behind a finished run's verdict, each under the first role that it had. */
export function verdictTrees({ started, finished, judgement }: State): [TreeRole, TreeId][] {
  const trees = Object.entries({ final: finished?.tree, baseline: started.base, ...judgement?.trees });
  return trees.filter(([, tree], at) => trees.findIndex(([, other]) => other === tree) === at) as [TreeRole, TreeId][];
}

/** Where two checks make the same file, the later one's stands. */
export function artifactsOf(state: State, tree: TreeId | undefined): (Artifact & { check: string })[] {
  const made = state.started.contract.checks.flatMap((check) =>
    (checkRunOn(state, tree ?? '', check)?.artifacts ?? []).map((artifact) => ({ ...artifact, check: check.name })),
  );
  return [...new Map(made.map((artifact) => [artifact.path, artifact])).values()];
}

/** For which some process has had the run. */
export const activeSeconds = ({ started, finished, time, idleSeconds }: State): number =>
  (Date.parse(finished?.time ?? time) - Date.parse(started.time)) / 1000 - idleSeconds;
