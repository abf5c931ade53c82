// Runs git on the host, with no hooks and none of the variables that would point it at another repository.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, SetupError } from '../../util/errors.ts';
import { hostPath } from '../../util/paths.ts';

export interface GitOptions {
  cwd: string;
  env?: Record<string, string>;
  input?: Buffer | string;
  /** Words to put before `git`. */
  wrapper?: string[];
}

/** Runs git outside the sandbox, and returns its output. Any exit but 0 throws. */
export interface Git {
  (args: string[], options: GitOptions): Promise<Buffer>;
  /** Where git looks for the person's `ignore` and `attributes`, unless it is told otherwise. */
  userFolder: string;
}

export class GitError extends SetupError {
  /** What git itself said. */
  readonly complaint: string;

  constructor(args: string[], cwd: string, stderr: string) {
    super(`git ${args.find((word) => /^[a-z][a-z-]+$/.test(word))} failed in ${cwd}: ${stderr}`);
    this.complaint = stderr;
  }
}

/** The rest, such as a GIT_DIR inherited from a hook, would point git at the wrong repository. */
const KEPT_VARIABLES = /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_)|AUTHOR_|COMMITTER_|EXEC_PATH)/;
/** In place, the agent can write to where a repository keeps its hooks. */
const NO_HOOKS = ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null'];
/** For an index of assay's own in the person's repository: a split one leaves a part in their `.git`. */
export const PLAIN_INDEX = ['-c', 'core.splitIndex=false', '-c', 'core.sparseCheckout=false'];
/** The backstop for a git that blocks on a named pipe. */
const TIMEOUT_MS = 10 * 60_000;

export function gitRunner(hostEnv: NodeJS.ProcessEnv, repository: string): Git {
  const kept = Object.entries(hostEnv).filter(([name]) => !name.startsWith('GIT_') || KEPT_VARIABLES.test(name));
  const base = {
    PATH: hostPath(hostEnv, repository),
    LC_ALL: 'C',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
  };
  // What reads the agent's files could be led to its own /proc/self/environ.
  const harmless = kept.filter(([name]) => /^(LD_LIBRARY_PATH|GIT_EXEC_PATH)$/.test(name));
  const run = (args: string[], { cwd, env, input, wrapper = [] }: GitOptions): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      const [program = '', ...argv] = [...wrapper, 'git', ...NO_HOOKS, ...args];
      const fail = (cause: string): void => reject(new GitError(args, cwd, cause));
      // Detached, so that Ctrl-C does not kill the snapshot that keeps the work.
      const child = spawn(program, argv, {
        cwd,
        env: { ...Object.fromEntries(wrapper.length > 0 ? harmless : kept), ...base, ...env },
        detached: true,
        stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      });
      const timer = setTimeout(() => child.kill('SIGKILL'), TIMEOUT_MS).unref();
      const output: Buffer[] = [];
      const stderr: Buffer[] = [];
      child.stdout?.on('data', (chunk) => output.push(chunk));
      child.stderr?.on('data', (chunk) => stderr.push(chunk));
      child.stdin?.on('error', () => {}).end(input); // an early exit is reported by its code
      child.on('error', (error) => {
        if (codeOf(error) !== 'ENOENT') reject(error);
        else if (existsSync(cwd)) reject(new SetupError('assay needs git, and there is none on PATH. Install git.'));
        else fail('that folder is gone.');
      });
      child.on('close', (code, signal) => {
        clearTimeout(timer);
        if (code === 0) resolve(Buffer.concat(output));
        else fail(signal ? `ended by ${signal}` : Buffer.concat(stderr).toString().trim());
      });
    });
  const userFolder = join(hostEnv.XDG_CONFIG_HOME || join(hostEnv.HOME ?? '/', '.config'), 'git');
  return Object.assign(run, { userFolder });
}

export const trimmedOutput = (output: Buffer): string => output.toString().trim();
