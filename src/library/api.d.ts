// The library's whole public surface. It ships as dist/index.d.ts, and only ever grows.
// It imports nothing, so it repeats parts of src/schema/. test/library/types.test.js names whatever is missing here.

/** A contract's fields, as in a contract file. `schema/contract.schema.json` describes each. */
export interface Contract {
  goal?: string;
  constraints?: string[];
  stopIf?: string[];
  scope?: string[];
  protect?: string[];
  mayChangeTests?: string[];
  mayChangeApi?: string[];
  untested?: string[];
  /** Let tests that failed at the start go on failing. */
  knownFailures?: boolean;
  setup?: string[];
  build?: string[];
  services?: { run: string; ready?: string; timeout?: Duration }[];
  env?: Record<string, string | number | boolean>;
  checks?: (string | Check | { run: string; name?: string; [field: string]: unknown })[];
  /** Add the detected types and lint to the named `checks`. */
  detect?: boolean;
  artifacts?: string[];
  prove?: boolean;
  plan?: boolean;
  seedBugs?: number;
  allow?: {
    hosts?: string[];
    env?: string[];
    read?: string[];
    write?: string[];
    setup?: string[];
    packages?: boolean;
    interconnect?: boolean;
  };
  budget?: { turns?: number; cost?: number | 'none'; time?: Duration; attempts?: number; coreHours?: number };
  models?: { work?: string; plan?: string; review?: string; judge?: string; explore?: string; tester?: string };
  effort?:
    | Effort
    | { work?: Effort; plan?: Effort; review?: Effort; judge?: Effort; explore?: Effort; tester?: Effort };
  sensitivity?: 'local' | 'any';
  hooks?: Partial<Record<HookEvent, HookGroup[]>>;
  /** Formatters and linters, run in the sandbox with the edited file in $FILE. */
  afterEdit?: (string | { run: string; when?: string[]; timeout?: Duration })[];
  /** A subagent that is silent for this long is ended. */
  silence?: Duration;
  /** For `run`: another agent's name, or a shell command. */
  agent?: string;
  tuning?: Tuning;
}

export type Effort = 'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max';

/** Seconds, or a text such as "90s" or "1h 30m". */
export type Duration = number | string;

export interface Check {
  run: string;
  /** Where it runs, from the repository's root. */
  folder?: string;
  name?: string;
  timeout?: Duration;
  failIf?: string;
  when?: string[];
  last?: boolean;
  hidden?: string;
  expect?: Tolerance & {
    file?: string;
    command?: string;
    output?: string;
    lines?: (Tolerance & { match: string; ignore?: boolean })[];
  };
  reports?: boolean;
  /** Run it as a batch job. */
  slurm?: {
    partition?: string;
    account?: string;
    nodes?: number;
    tasks?: number;
    cpus?: number;
    gpus?: number | string;
    memory?: string;
    time?: string;
    modules?: string[];
    thorough?: boolean;
  };
}

export interface BatchJob {
  id: string;
  check: string;
  /** Slurm's word, such as COMPLETED or TIMEOUT. */
  state: string;
  reason?: string;
  nodes?: string;
  waitSeconds?: number;
  seconds?: number;
  coreHours: number;
}

export interface Tolerance {
  abs?: number;
  rel?: number;
  ulp?: number;
}

export type HookEvent = 'SessionStart' | 'PreToolUse' | 'PostToolUse' | 'PreCompact' | 'Stop' | 'SessionEnd';

export interface HookGroup {
  /** A regular expression for the tool's name. */
  matcher?: string;
  hooks: { type?: 'command'; command: string; timeout?: Duration; sandbox?: boolean }[];
}

export interface Tuning {
  /** Lines for the system prompt. */
  instructions?: string[];
  /** By a built-in tool's name: its description, or false to leave it out. */
  tools?: Record<string, string | false | undefined>;
  eviction?: { from?: number; keep?: number; after?: number };
  ladder?: { fresh?: number; ruts?: number };
}

export interface Place {
  /** A folder of the repository. Default: the current one. */
  cwd?: string;
  /** Where keys, `ASSAY_HOME` and the like are read. Default: `process.env`. */
  environment?: Record<string, string | undefined>;
}

export interface Options extends Contract, Place {
  /** A contract file. Fields given here override it. */
  contract?: string;
  baseUrl?: string;
  contextWindow?: number;
  sandbox?: 'none';
  /** Stops the run, and keeps its work. */
  signal?: AbortSignal;
  /** Warnings that the command line would print. */
  onNotice?(text: string): void;
}

export interface RunOptions extends Options {
  /** PROVIDER/ID, or your own. */
  model?: string | Model;
  tools?: Tool[];
  inPlace?: boolean;
}

export interface VerifyOptions extends Options {
  base?: string;
  head?: string;
}

export interface ApplyOptions extends Place {
  /** Add the tester's tests to the patch. */
  withTests?: boolean;
  branch?: string;
  force?: boolean;
  reason?: string;
}

export interface ToolSpec {
  name: string;
  description: string;
  /** The JSON Schema of an object. */
  parameters: Record<string, unknown>;
}

/** It runs in your process, outside the sandbox, on arguments that a model wrote and nothing has checked. */
export interface Tool extends ToolSpec {
  /** What it returns or throws is told to the model. */
  run(args: Record<string, unknown>, context: ToolContext): string | Promise<string>;
}

export interface ToolContext {
  signal: AbortSignal;
  /** Runs a shell command in the agent's sandbox. There is no `code` if it was cut off. */
  exec(command: string, options?: { timeout?: number }): Promise<{ code?: number; output: string }>;
}

export interface Call {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
}

export type Message =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; calls: Call[] }
  | { role: 'tool'; id: string; text: string; isError: boolean; image?: { mediaType: string; data: Uint8Array } };

/** One with no call is a claim to be done. */
export interface Reply {
  text?: string;
  calls?: Omit<Call, 'id'>[];
  usage?: { input: number; output: number; cacheRead?: number; cacheWrite?: number; costUsd?: number };
}

export interface Model {
  /** Records show it as `custom/NAME`. */
  name: string;
  /** In tokens. */
  contextWindow?: number;
  /** Lets it take work that has `sensitivity: local`. */
  isLocal?: boolean;
  /** Whatever it throws stops the run, so retry inside it. */
  request(
    prompt: { system: string; tools: ToolSpec[]; messages: Message[] },
    context: { signal: AbortSignal; onText(text: string): void },
  ): Reply | Promise<Reply>;
}

export type Verdict = 'verified' | 'answered' | 'failed' | 'needs-review' | 'blocked' | 'stopped';

export type ReasonCode =
  | 'check-failed'
  | 'check-did-not-run'
  | 'out-of-scope'
  | 'merge-conflict'
  | 'tests-missing'
  | 'tests-changed'
  | 'suspect-change'
  | 'syntax-error'
  | 'no-proof'
  | 'untested-change'
  | 'behaviour-changed'
  | 'api-changed'
  | 'unfinished'
  | 'not-exercised'
  | 'not-checked'
  | 'not-examined'
  | 'needs-ignored-file'
  | 'packages-unavailable'
  | 'broken-dependencies'
  | 'already-failing'
  | 'flaky'
  | 'weak-checks'
  | 'independent-test-failed'
  | 'no-independent-tests'
  | 'reviewer-doubt'
  | 'no-change'
  | 'no-checks'
  | 'stuck'
  | 'gave-up'
  | 'cannot-start'
  | 'job-limit'
  | 'job-lost'
  | 'agent-failed'
  | 'budget'
  | 'provider'
  | 'interrupted';

export interface Usage {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  costUsd: number | null;
  /** The server gave no figures, so these were worked out from sizes. */
  estimated?: true;
}

export type Role = 'plan' | 'work' | 'escalation' | 'summary' | 'review' | 'judge' | 'delegate' | 'tester';

/** What `--json` prints. */
export interface Result {
  version: 1;
  run: string;
  verdict: Verdict;
  reasons: { code: ReasonCode; message: string; heldOutCheck?: string; isAdvice?: true }[];
  summary: string;
  changed: string[];
  checks: {
    name: string;
    ran: boolean;
    passed: boolean;
    passedBefore: boolean | null;
    command?: string;
    leftOut?: string[];
    skipped?: string;
    knownFailures?: string[];
    /** The tests that both passed and failed, but not because of the change. */
    unrelatedFlaky?: string[];
    /** For a detected check that runs no tests. */
    kind?: 'types' | 'lint' | 'format' | 'build';
    /** What it finds in the final code and not in the starting code: the first 100. */
    newFindings?: { path: string; line: number; message: string; rule?: string }[];
    /** How many of its findings were there at the start. They do not lower the verdict. */
    oldFindings?: number;
  }[];
  proof: string[];
  /** What a `verified` rests on. */
  basis?: 'proof' | 'no-behaviour-change' | 'no-logic-change';
  /** The changed lines of logic, by what runs them. A `proved` one is run by a test that failed before the change. */
  lines?: { path: string; proved: number[]; run: number[]; notRun: number[]; exempt: number[] }[];
  /** Small bugs that were put into the changed lines. Without `seedBugs`, one that survived is only advice. */
  mutants?: {
    path: string;
    line: number;
    before: string;
    after: string;
    fate: 'caught' | 'survived' | 'invalid' | 'untried';
    onlyNearest?: true;
  }[];
  /** Tests that a model wrote from the goal alone. Missing where none were run. */
  tester?: {
    model: string;
    /** The tester's own run. With `isReused`, that was part of another, which paid for it. */
    run: string;
    isReused?: true;
    /** What `withTests` adds to the patch. */
    files: string[];
    /** A `guard` passes on the starting code. A `claim` fails there, as does `advice`, which lowers no verdict. */
    tests: {
      id: string;
      path: string;
      kind: 'claim' | 'guard' | 'advice';
      passed: boolean;
      failure?: string;
      source?: string;
    }[];
    /** What the goal asks for, each with the ids of its tests. */
    checklist: { text: string; isQuote: boolean; tests: string[] }[];
    dropped: { name: string; path?: string; why: string }[];
  };
  /** The parts of the change that a rule could not examine. */
  notExamined?: { rule: string; path: string; cause: 'cap' | 'unknown-language' | 'other'; message: string }[];
  /** What the project's CI runs and assay did not: the file that has it, and why. */
  notRun?: { command: string; from: string; why: string }[];
  /** For a question, whose answer is `summary`. */
  citations?: { path: string; line: number; endLine?: number; valid: boolean; text: string }[];
  children?: { name: string; kind: string; run: string; verdict: Verdict | null; record: string | null }[];
  /** For a fleet: the tasks whose patches were not kept. */
  leftOut?: string[];
  usage: Usage;
  usageByRole: Partial<Record<Role, Usage & { models: string[]; requests: number }>>;
  jobs?: BatchJob[];
  harness: {
    version: string;
    agent?: string;
    models: Contract['models'];
    sandbox: string;
    attempts: number;
    turns: number;
  };
  record: string;
}

/** What a tool declared of one call. */
export interface Effects {
  reads?: string;
  writes?: string;
  alsoWrites?: string[];
  runs?: string;
  mayWrite?: 'throughout' | 'at-end';
  reachesOut?: string;
  purpose?: 'search' | 'recall' | 'check' | 'plan';
  opens?: string;
  isInternal?: true;
  endsRun?: true;
}

/**
 * A line of the ledger; or, with the type `streamed`, a piece of a reply that is still arriving.
 * Testing `type` gives the main fields of the common events. Every other field is `unknown`.
 */
export type RunEvent = { [field: string]: unknown } & (
  | { type: 'streamed'; text: string; part: 'text' | 'reasoning' | 'call' | 'child' }
  | { type: 'reply'; reply: { model: string; text: string; reasoning: string; calls: Call[] }; usage: Usage }
  | ({ type: 'call'; effects: Effects; decision: { allow: boolean; reason?: string } } & Call)
  | { type: 'result'; id: string; text: string; isError: boolean }
  | {
      type: 'checked';
      name: string;
      command: string;
      role: string;
      ran: boolean;
      passed: boolean;
      outcome: string;
      /** It was a run of some of the tests. */
      only?: { key: string; selection: string };
    }
  | { type: 'finished'; result: Result }
  | { type: OtherEventType }
);

export type OtherEventType =
  | 'agentDone'
  | 'agentKnown'
  | 'agentSaid'
  | 'answered'
  | 'applied'
  | 'asked'
  | 'caveat'
  | 'checking'
  | 'chosen'
  | 'claim'
  | 'consulted'
  | 'costAnswered'
  | 'costAsked'
  | 'errored'
  | 'evicted'
  | 'expectationsAnswered'
  | 'expectationsAsked'
  | 'fault'
  | 'foretold'
  | 'frozen'
  | 'halted'
  | 'heeded'
  | 'hooked'
  | 'job'
  | 'joined'
  | 'judged'
  | 'judging'
  | 'left'
  | 'listed'
  | 'lost'
  | 'merged'
  | 'metered'
  | 'network'
  | 'note'
  | 'obeyed'
  | 'opened'
  | 'plan'
  | 'proposed'
  | 'question'
  | 'remark'
  | 'recapped'
  | 'refused'
  | 'request'
  | 'rested'
  | 'resumed'
  | 'reviewed'
  | 'reviewing'
  | 'rewound'
  | 'ruled'
  | 'rung'
  | 'saved'
  | 'seeded'
  | 'spawned'
  | 'started'
  | 'steered'
  | 'step'
  | 'stepped'
  | 'stroke'
  | 'summarised'
  | 'summarising'
  | 'testsWritten'
  | 'unplanned'
  | 'withheld'
  | 'woke';

export type Command =
  { command: 'message'; text: string } | { command: 'pause' | 'continue' } | { command: 'cancel'; why: string };

export interface Run {
  id: string;
  /** Every event, ending with `finished`. For one reader. */
  events(): AsyncIterable<RunEvent>;
  /** Gives the reason, if the command cannot be taken. */
  send(command: Command): string | undefined;
  done: Promise<Result>;
}

/** Both throw if nothing could be started, with the cause and the remedy as the message. */
export declare function run(options: RunOptions): Promise<Run>;
export declare function verify(options?: VerifyOptions): Promise<Run>;

/** Puts a verified run's patch into the checkout. Throws, having changed nothing, if it cannot. */
export declare function apply(
  run: string,
  options?: ApplyOptions,
): Promise<{ written: string[]; merged: string[]; differing: string[]; isAsChecked: boolean }>;
