// The ledger's format. Records outlive releases, so a change here is additive or comes with a migration.
import type { Contract } from './contract.ts';
import type { Fault, Reply, ToolResult, ToolSpec, Usage } from './model.ts';
import type { Judgement, Result, SandboxKind } from './result.ts';

export const LEDGER_VERSION = 1;

/** The id of a git tree in assay's own git directory. */
export type TreeId = string;

export interface Change {
  path: string;
  status: 'added' | 'modified' | 'deleted';
  /** Lines, or null for a binary file. */
  added: number | null;
  removed: number | null;
}

/** What one check did on one exact tree. */
export interface CheckRun {
  name: string;
  command: string;
  tree: TreeId;
  ran: boolean;
  passed: boolean;
  /** How it ended, in a few words. */
  outcome: string;
  seconds: number;
  /** The blob that holds its output. */
  output: string;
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
  | { type: 'checking'; name: string; command: string; tree: TreeId }
  | ({ type: 'checked' } & CheckRun)
  | ({ type: 'judged'; tree: TreeId } & Judgement)
  /** The run ends without a claim to be done: blocked, or stopped. */
  | ({ type: 'halted' } & Judgement)
  | { type: 'finished'; tree: TreeId; changes: Change[]; result: Result }
  | { type: 'applied'; by: string; forced: boolean; reason?: string; branch?: string; merged: string[] };

export type RunEvent = EventBody & { seq: number; time: string };

export type EventOf<Type extends EventBody['type']> = Extract<RunEvent, { type: Type }>;
