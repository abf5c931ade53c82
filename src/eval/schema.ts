// What an evaluation stores and prints. Programs and later releases read these, so fields are only ever added.

import type { Contract } from '../schema/contract.ts';
import { inputTokens, type Usage } from '../schema/messages.ts';
import type { Reason, SandboxKind, Verdict } from '../schema/result.ts';

/** `digest` covers its contract, its files and its held-out files. */
export interface EvalTask {
  name: string;
  tags: string[];
  end: 'verified' | 'blocked';
  digest: string;
}

export const TRACE_COUNTS = {
  calls: 'tool calls',
  toolErrors: 'tool errors',
  retries: 'retries',
  recoveries: 'recoveries',
  refused: 'refused actions',
  interventions: 'interventions',
} as const;

export type TraceCounts = Record<keyof typeof TRACE_COUNTS, number>;

export const OUTCOMES = ['solved', 'overclaimed', 'unsolved', 'unscored'] as const;

export type Outcome = (typeof OUTCOMES)[number];

export interface Trial {
  task: string;
  /** From 1. */
  nth: number;
  outcome: Outcome;
  /** The harness said that the work was done, and the checks say that it was not. */
  isFalseSuccess: boolean;
  /** On the final files, held-out checks too. Null where they were not all run. */
  checksPass: boolean | null;
  /** The harness's own. Another agent has none. */
  verdict: Verdict | null;
  reasons: Reason[];
  usage: Usage;
  turns: number;
  seconds: number;
  /** Missing for another agent. The two are SHA-256s. */
  trace?: TraceCounts;
  prompt?: { system: string; tools: string; toolNames: string[] };
  /** The ids of its run, and of the one that scored it, if that was another. */
  run?: string;
  scoredBy?: string;
}

export interface Harness {
  version: string;
  /** The command of another agent, or null for assay. */
  agent: string | null;
  model: string;
  models: Contract['models'];
  sandbox: SandboxKind;
  /** Each distinct one, as tasks can bring instructions of their own. */
  prompts: { system: string[]; tools: string[] };
  tools: string[];
  /** A setting that differs between tasks is "varies". */
  settings: Record<string, unknown>;
}

/** With its 95% interval. */
export interface Estimate {
  k: number;
  rate: number;
  low: number;
  high: number;
  /** How many had at least k scored trials. */
  tasks: number;
}

export type OutcomeCounts = Record<Outcome | 'trials' | 'falseSuccesses' | 'checksPassed', number>;

/** All that the scored trials took, failures included, for each solved one. Null with none, or with no price. */
export interface CostPerSolved {
  tokens: number | null;
  costUsd: number | null;
  seconds: number | null;
}

export interface Report extends OutcomeCounts {
  version: 1;
  suite: string;
  folder: string;
  /** False if it was interrupted, or ran out of money. */
  isComplete: boolean;
  repeat: number;
  harness: Harness;
  passAtK: Estimate[];
  passAllK: Estimate[];
  usage: Usage;
  perSolved: CostPerSolved;
  trace: (TraceCounts & { cacheShare: number | null }) | null;
  tasks: (EvalTask & OutcomeCounts & { perSolved: CostPerSolved })[];
  results: Trial[];
}

/** One measure of the same tasks under two harnesses. `p` is two-sided, from an exact paired permutation test. */
export interface Difference {
  before: number;
  after: number;
  higher: string[];
  lower: string[];
  p: number;
}

export interface ReportComparison {
  /** Tasks that both scored, and those that only one did or that differ between the two. */
  paired: number;
  unpaired: string[];
  solved: Difference;
  tokens: Difference;
  word: 'better' | 'worse' | 'within noise';
  /** How the harness differs. */
  changes: { setting: string; before: unknown; after: unknown }[];
}

export const tokensIn = ({ usage }: Pick<Trial, 'usage'>): number => inputTokens(usage) + usage.output;

/** With fewer tasks that differ, no result can be significant. */
export const MIN_DIFFERING_TASKS = 6;

export const SIGNIFICANCE_LEVEL = 0.05;
