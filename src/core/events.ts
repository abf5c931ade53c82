// The ledger's format. Records outlive releases, so a change here is additive or comes with a migration.

import type { Contract } from './contract.ts';
import type { CheckRun, CheckSummary, Finding, SeededBug, TreeRole } from './evidence.ts';
import type { Fault, Reply, ToolResult, ToolSpec, Usage } from './model.ts';
import type { Judgement, Reason, Result, SandboxKind } from './result.ts';

export const LEDGER_VERSION = 1;

/** The id of a git tree in assay's own git directory. */
export type TreeId = string;

export interface Change {
  path: string;
  status: 'added' | 'modified' | 'deleted';
  /** Lines, or null for a binary file. */
  added: number | null;
  removed: number | null;
  /** The git id of its final content. */
  object?: string;
}

export interface Judged extends Judgement {
  tree: TreeId;
  /** The reasons as the agent may hear them. */
  mendable: Reason[];
  checks: CheckSummary[];
  proof: string[];
  findings: Finding[];
  trees: { 'old-tests': TreeId; proof: TreeId };
  /** Whether any check noticed when the changed source was broken. Missing if that was not tried. */
  exercised?: boolean;
  /** How many source files changed. */
  sources: number;
  /** Source files that were too large to read. */
  unread: string[];
  /** Seeded bugs and the reviewer have had their say. */
  appraised?: true;
}

export interface Plan {
  steps: { step: string; done?: boolean; files?: string[]; check?: string }[];
  notes?: string;
}

export interface Started {
  type: 'started';
  version: typeof LEDGER_VERSION;
  run: string;
  repository: string;
  base: TreeId;
  contract: Contract;
  assay: string;
  model: string;
  window: number | null;
  sandbox: SandboxKind;
  inPlace: boolean;
  /** For `verify`, which has no model: the commits compared. `head` is null for the working tree. */
  judging?: { base: string; head: string | null };
  /** The frozen start of every request. */
  prefix: { system: string; tools: ToolSpec[]; task: string };
}

export type Decision = { allow: true } | { allow: false; reason: string };

export type EventBody =
  | Started
  /** A limit on what this run can establish. */
  | { type: 'caveat'; text: string }
  | { type: 'request'; turn: number }
  | { type: 'reply'; reply: Reply; usage: Usage }
  | { type: 'fault'; fault: Fault; usage?: Usage; retryInSeconds?: number }
  | { type: 'call'; id: string; name: string; arguments: Record<string, unknown>; decision: Decision }
  | ({ type: 'result' } & ToolResult)
  | ({ type: 'plan' } & Plan)
  /** assay's own words to the model. */
  | { type: 'note'; text: string }
  | { type: 'claim'; attempt: number; tree: TreeId }
  | { type: 'checking'; name: string; command: string; tree: TreeId; role: TreeRole }
  | ({ type: 'checked' } & CheckRun)
  | ({ type: 'judged' } & Judged)
  | { type: 'seeded'; bugs: SeededBug[] }
  /** `prompt` is a blob. */
  | { type: 'reviewing'; model: string; prompt: string }
  | {
      type: 'reviewed';
      model: string;
      text: string;
      usage: Usage;
      doubts: number;
      discarded: number;
      isUnderstood: boolean;
      isWhole: boolean;
    }
  /** The run ends without a claim to be done: blocked, or stopped. */
  | ({ type: 'halted' } & Judgement)
  | { type: 'finished'; tree: TreeId; changes: Change[]; result: Result }
  | { type: 'applied'; by: string; forced: boolean; reason?: string; branch?: string; merged: string[] };

/** `prev` is the SHA-256 of the line before. */
export type RunEvent = EventBody & { seq: number; time: string; prev?: string };

export type EventOf<Type extends EventBody['type']> = Extract<RunEvent, { type: Type }>;
