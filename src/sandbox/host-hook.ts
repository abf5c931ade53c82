// The one kind of command that runs outside a sandbox: a hook that the person wrote or trusts, among files that the agent cannot write.

import { spawn } from 'node:child_process';
import { LIMITS } from '../schema/limits.ts';
import { attempt } from '../util/errors.ts';
import { hostPath } from '../util/paths.ts';

/** Runs a hook on the host. There is no `code` if it ran out of time. */
export type HookRun = (job: {
  command: string;
  cwd: string;
  input: string;
  timeout: number;
  signal?: AbortSignal;
}) => Promise<{ code?: number; stdout: string; stderr: string }>;

/** For the last of its output, when a process that it left behind holds the pipes. */
const DRAIN_MS = 200;

export const hookRunner =
  (env: NodeJS.ProcessEnv, repository: string): HookRun =>
  ({ command, cwd, input, timeout, signal }) =>
    new Promise((resolve) => {
      const variables = { ...env, PATH: hostPath(env, repository), CLAUDE_PROJECT_DIR: cwd, ASSAY_PROJECT_DIR: cwd };
      const child = spawn('bash', ['-c', '--', command], { cwd, env: variables, detached: true });
      const output = { stdout: '', stderr: '' };
      for (const name of ['stdout', 'stderr'] as const)
        child[name].setEncoding('utf8').on('data', (text) => {
          if (output[name].length < LIMITS.hookOutputBytes) output[name] += text;
        });
      child.stdin.on('error', () => {}).end(input);
      const kill = (): void => {
        attempt(() => process.kill(-(child.pid as number), 'SIGKILL'));
      };
      const timer = setTimeout(kill, timeout * 1000);
      if (signal?.aborted) kill();
      signal?.addEventListener('abort', kill);
      child.on('exit', () =>
        setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), DRAIN_MS).unref(),
      );
      child.on('error', (error) => (output.stderr += error.message));
      child.on('close', (code) => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', kill);
        resolve({ code: code ?? undefined, ...output });
      });
    });
