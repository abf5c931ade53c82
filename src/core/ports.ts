// What the folders offer one another. `entry` plugs them together.
import type { Allow, Contact } from './access.ts';
import type { Change, EventBody, Grant, RunEvent, Said, Steering, Stroke, TreeId } from './events.ts';
import type { OnText } from './model.ts';
import type { Result, SandboxKind } from './result.ts';
import type { Safekeeper } from './safekeeping.ts';
import type { State } from './state.ts';

export interface ExecOptions {
  /** Seconds. */
  timeout: number;
  /** Return after a moment, and leave it running with its output going to a log file. */
  background?: boolean;
  signal?: AbortSignal;
}

export type Ending =
  | { how: 'exit'; code: number }
  | { how: 'timeout' | 'flood' | 'cancelled' | 'lost' }
  | { how: 'runaway'; excess: string }
  | { how: 'background'; log: string; pid: number };

export interface ExecResult {
  ending: Ending;
  /** stdout and stderr, in the order written. */
  output: Buffer;
  /** Bytes dropped from the middle of a very long output. */
  dropped: number;
  /** Some process is still running in the sandbox. */
  leftRunning?: boolean;
}

export type Entry = { kind: 'file'; bytes: Buffer } | { kind: 'folder'; names: string[] };

export type Channel = NodeJS.ReadWriteStream & { destroy(): void };

/** Every process and file access made for the agent or a check. `read` and `write` throw what the model can be told. */
export interface Sandbox {
  /** The repository's root, as seen from inside. */
  root: string;
  /** ripgrep, as seen from inside. */
  ripgrep: string;
  /** The folder of hooks for test runners, and the private one for temporary files, as seen from inside. */
  hooks: string;
  tmp: string;
  exec(command: string, options: ExecOptions): Promise<ExecResult>;
  read(path: string, mostBytes?: number): Promise<Entry>;
  write(path: string, bytes: Buffer): Promise<void>;
  /** The connections that it has asked for since this was last called. */
  contacts(): Contact[];
  /** Starts a program, and gives its stdin and stdout. Its stderr goes to the file `log`, inside. */
  talk(command: string, log: string): Promise<Channel>;
  /** Words to put before a host command that reads this sandbox's files, so that no link there leads it anywhere else. */
  confine?(writable: string[]): string[];
  close(): Promise<void>;
}

/** A stand-in for one `.git`, which holds no credentials. */
export interface GitStandIn {
  /** The folder that has the `.git`, from the repository's root. */
  at: string;
  dir: string;
  /** The real object folder, then any that it borrows from. */
  objects: string[];
  /** It is this sandbox's alone, and takes new objects. The real ones are still only read. */
  isWritable?: boolean;
}

/** The folders on the host that one sandbox is made of. */
export interface Site {
  repository: string;
  /** Holds the files, and takes every write to them. */
  files: string;
  /** Lie beneath `files`, topmost first. Empty where the host has no overlays. */
  layers: string[];
  git: GitStandIn[];
  /** Files in `files` that must read as empty: untracked files with credentials, when working in place. */
  hidden: string[];
  /** Paths in `files` that must be read-only: what is ignored and protected, or too large to back up, when working in place. */
  frozen: string[];
  /** An empty folder for the sandbox's own home, /tmp and caches. */
  state: string;
  /** The `state` that the contract's `setup` left. */
  seed?: string;
  env: Record<string, string>;
  allow: Allow;
}

/** What is needed to point a copy's files at the copy. */
export interface Relocation {
  /** Each path by which they may name the checkout. */
  names: string[];
  ripgrep(): Promise<string>;
}

export interface SandboxHost {
  kind: SandboxKind;
  /** How files are mounted, in a few words. */
  detail: string;
  overlays: boolean;
  /** Only where a copy cannot be mounted at the checkout's path. */
  relocation?: Relocation;
  /** Changes when the variables or the toolchains that a sandbox gets do. */
  environment(): string;
  open(site: Site): Promise<Sandbox>;
}

/** The contract's `setup` or `build` failed on a tree. */
export interface SetupFailure {
  failure: string;
  output: Buffer;
  contacts?: Contact[];
}

export interface TreeReader {
  list(tree: TreeId): Promise<string[]>;
  /** Nothing for a file that is absent, or larger than `mostBytes`. */
  read(tree: TreeId, paths: string[], mostBytes: number): Promise<(Buffer | undefined)[]>;
  object(id: string): Promise<Buffer>;
  /** The text files that hold any line of this text, in either case. */
  mentions(tree: TreeId, text: string): Promise<string[]>;
  /** `tree`, but at each path where `other` differs, `pick` may take that one's side or give new content. */
  compose(tree: TreeId, other: TreeId, pick: (path: string) => boolean | Buffer): Promise<TreeId>;
  overlay(tree: TreeId, top: TreeId): Promise<TreeId>;
}

export interface OpenOptions {
  signal: AbortSignal;
  /** Avoid an overlay. */
  plain?: boolean;
  /** Folders that are granted for writing can only be read. */
  readOnly?: boolean;
  /** For a sandbox that is not the project's: it gets the granted hosts, but no services, variables or folders. */
  bare?: boolean;
  /** Ignored source files to take out, with what was compiled from them. */
  without?: string[];
}

export interface Trees extends TreeReader {
  base: TreeId;
  /** The tree that is the person's word, for instructions, hooks and `setup`. Only a child's `base` differs from it. */
  origin: TreeId;
  /** Names all that a check's result depends on, beyond its tree and its commands. */
  environment(): Promise<string>;
  /** The agent's files as they are now. */
  snapshot(): Promise<TreeId>;
  /** Both are from the starting tree, unless `from` is given. */
  changes(to: TreeId, from?: TreeId): Promise<Change[]>;
  patch(to: TreeId, from?: TreeId): Promise<Buffer>;
  /** What the latest snapshot had to leave out, in words. */
  omissions(): string[];
  /** The ignored files that checks get, outside dependency folders and caches. */
  ignoredFiles(): Promise<string[]>;
  readIgnored(path: string, mostBytes: number): Promise<Buffer | undefined>;
  /** The parts of the change up to this tree that no check can see, in words. */
  unchecked(tree: TreeId): Promise<string[]>;
  /** A fresh sandbox on a fresh copy of exactly this tree, over the original ignored files. */
  open(tree: TreeId, options: OpenOptions): Promise<Sandbox | SetupFailure>;
}

/** At the paths that clash, the tree is as it was. */
export interface Merge {
  tree: TreeId;
  clashes: string[];
}

export interface Workspace extends Trees, Safekeeper {
  /** Where the agent's files lie on the host. */
  folder: string;
  /** The agent's own sandbox. The first call starts it. */
  sandbox(): Promise<Sandbox>;
  /** Limits on what the checks show, found so far. */
  caveats(): string[];
  /** Ends the agent's processes. Its files stay. */
  quiet(): Promise<void>;
  /** Ends the agent's processes, and puts its files back to this tree. Ignored files stay. */
  restore(tree: TreeId): Promise<void>;
  /** In place: looks at the files now, and gives what tells how they have changed since. */
  watch(): Promise<() => Promise<Stroke>>;
  /** In place: takes these strokes out of the checkout, and keeps all that others changed. `patch` would redo them. */
  undo(strokes: Stroke[]): Promise<{ stroke: Stroke; undone: string[]; kept: string[]; patch: Buffer }>;
  /** Ends the agent's processes. Its next call has a new sandbox. */
  restart(): Promise<void>;
  /** Ends the agent's processes, and makes this change in its files: all of it, or none. */
  bringIn(stroke: Stroke): Promise<void>;
  /** `lasting` is for every later sandbox. The agent's starts again if `now` differs from what it has. */
  grant(now: Allow, lasting: Allow): Promise<void>;
  /** A folder on the host with the starting tree, which no sandbox can reach. A server may write to its own. */
  startingFiles(user: 'hooks' | 'servers'): Promise<string>;
  /** Throws if the disk is full, as whatever fails then says nothing about the work. */
  assertRoom(): void;
  /** Removes the private copies. The agent's stays for a run that may be resumed, or if it could not be saved. */
  close(isResumable: boolean): Promise<void>;
}

/** Runs a hook on the host. There is no `code` if it ran out of time. */
export type HookRun = (job: {
  command: string;
  cwd: string;
  input: string;
  timeout: number;
  signal?: AbortSignal;
}) => Promise<{ code?: number; stdout: string; stderr: string }>;

export interface Ledger {
  folder: string;
  /** Returns once the event is written. */
  append(event: EventBody): RunEvent;
  putBlob(bytes: Buffer): string;
  readBlob(id: string): Buffer;
  /** Writes a file of the record, such as the patch. */
  attach(name: string, content: Buffer | string): void;
  close(): void;
}

/** Results on starting trees, kept between runs. Putting nothing drops one. */
export interface Baselines {
  get<T>(key: string): T | undefined;
  put(key: string, value: unknown): void;
}

/** A piece of a reply that is still arriving. It is shown, and never recorded. */
export interface Streamed {
  type: 'streamed';
  text: string;
  /** A `child` piece is a line on what the child `name` is doing. */
  part: Parameters<OnText>[1] | 'child';
  name?: string;
}

export type Command =
  | Exclude<Steering, { command: 'message' }>
  | ({ command: 'message'; images?: Buffer[] } & Omit<Said, 'images'>)
  | { command: 'answer'; grant: Grant }
  /** Ends a session's exchange, where `cancel` ends any run. */
  | { command: 'interrupt' }
  | { command: 'cancel'; why: string };

/** The one handle on a run, whichever surface holds it. */
export interface Run extends RunRecord {
  /** Every event from `started` or `resumed` on, ending with `finished`. For one reader. */
  events(): AsyncIterable<RunEvent | Streamed>;
  /** Gives the reason, if the command cannot be taken. */
  send(command: Command): string | undefined;
  /** From the starting tree to the agent's files as they are now. */
  patch(): Promise<Buffer>;
  done: Promise<Result>;
}

/** A run as read back from its folder. */
export interface RunRecord {
  folder: string;
  state: State;
  readBlob(id: string): Buffer;
}

export type Ledgered = RunRecord & { events: RunEvent[] };
