// The library's whole public surface. It ships as dist/index.d.ts, and only ever grows.

/** A contract's fields, as in a contract file. `schema/contract.schema.json` has them all. */
export interface Contract {
  goal?: string;
  constraints?: string[];
  stopIf?: string[];
  scope?: string[];
  protect?: string[];
  mayChangeTests?: string[];
  setup?: string[];
  build?: string[];
  services?: { run: string; ready?: string; timeout?: string | number }[];
  env?: Record<string, string>;
  checks?: (string | { run: string; name?: string; [field: string]: unknown })[];
  artifacts?: string[];
  prove?: boolean;
  plan?: boolean;
  seedBugs?: number;
  allow?: { hosts?: string[]; env?: string[]; read?: string[]; write?: string[]; setup?: string[] };
  budget?: { turns?: number; cost?: number | 'none'; time?: string | number; attempts?: number };
  models?: { work?: string; plan?: string; review?: string; judge?: string };
  sensitivity?: 'local' | 'any';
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

/** What `--json` prints. */
export interface Result {
  version: 1;
  run: string;
  verdict: Verdict;
  reasons: { code: string; message: string }[];
  summary: string;
  changed: string[];
  checks: { name: string; ran: boolean; passed: boolean; passedBefore: boolean | null }[];
  proof: string[];
  usage: { input: number; cacheRead: number; cacheWrite: number; output: number; costUsd: number | null };
  harness: { version: string; models: Contract['models']; sandbox: string; attempts: number; turns: number };
  record: string;
}

/** A line of the ledger; or, with the type `streamed`, a piece of a reply that is still arriving. */
export interface RunEvent {
  type: string;
  [field: string]: unknown;
}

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
