// One executor process: requests out, answers in, and its end.

import { spawn } from 'node:child_process';
import { LIMITS } from '../schema/limits.ts';
import { oneLine } from '../util/text.ts';
import { MB } from '../util/units.ts';
import { frame, frameReader, NO_BYTES, type Request, type Response } from './protocol.ts';
import type { ExecEnding, Sandbox } from './sandbox.ts';

export interface ExecutorLaunch {
  argv: string[];
  /** PATH for `argv` itself. */
  path: string;
  init: Extract<Request, { op: 'init' }>;
  ripgrep: string;
  hooks: string;
  confine?: Sandbox['confine'];
  /** `init.sockets` as the host sees it, the hosts that they lead to, and whether the sandbox has a loopback of its own. */
  network: { folder: string; hosts: string[]; forwards: boolean };
}

/** `response` is missing if the executor died first. */
export type Answer = { response?: Response; earlier: Buffer[]; body: Buffer };

export interface Connection {
  alive: boolean;
  ask(request: Request, options: { body?: Buffer; seconds: number; signal?: AbortSignal }): Promise<Answer>;
  close(): Promise<string>;
}

/** Past this, an executor that has not answered is taken to be stopped or hung, and is killed. */
export const TIMEOUT_SECONDS = { start: 120, file: 60, pastTimeout: 10, stop: 2 };
const MAX_OUTPUT_BYTES = LIMITS.toolFileBytes + LIMITS.outputHeadBytes + MB;

/** `onUnreported` is told of a runaway that no command was there to report. */
export async function openConnection(
  { argv: [program = '', ...args], path, init }: ExecutorLaunch,
  onUnreported: (ending: ExecEnding) => void,
): Promise<Connection> {
  // Its own session, so that Ctrl-C reaches assay alone; and none of the contract's variables, which are for commands.
  const child = spawn(program, args, { cwd: '/', env: { PATH: path }, detached: true });
  const waiting = new Map<
    number,
    { earlier: Buffer[]; bytes: number; settle(response?: Response, body?: Buffer): void }
  >();
  const kill = (): void => {
    child.kill('SIGKILL');
  };
  let stderr = '';
  let lastId = 0;

  const read = frameReader<Response>(LIMITS.artifactBytes + MB, (response, body) => {
    const request = waiting.get(response.id);
    if (response.is === 'ended' && response.ending.how === 'runaway') {
      connection.alive = false;
      if (!request) onUnreported(response.ending);
    }
    if (!request) return;
    if (response.is !== 'output') return request.settle(response, body);
    request.earlier.push(body);
    request.bytes += body.length;
    if (request.bytes > MAX_OUTPUT_BYTES) kill();
  });
  child.stdout.on('data', (chunk: Buffer) => {
    try {
      read(chunk);
    } catch {
      kill();
    }
  });
  child.stderr.on('data', (chunk: Buffer) => {
    stderr = (stderr + chunk).slice(0, 2000);
  });
  child.on('error', (error) => {
    stderr += error.message;
  });
  child.stdin.on('error', () => {}); // its death is handled below
  const exited = new Promise<void>((resolve) => {
    child.on('close', () => {
      connection.alive = false;
      for (const request of waiting.values()) request.settle();
      resolve();
    });
  });

  const connection: Connection = {
    alive: true,
    ask: (request, { body, seconds, signal }) =>
      new Promise((resolve) => {
        const id = ++lastId;
        const earlier: Buffer[] = [];
        const timer = setTimeout(kill, seconds * 1000);
        const cancel = (): void => {
          connection.ask({ op: 'cancel', target: id }, { seconds: TIMEOUT_SECONDS.stop });
        };
        const settle = (response?: Response, last: Buffer = NO_BYTES): void => {
          waiting.delete(id);
          clearTimeout(timer);
          signal?.removeEventListener('abort', cancel);
          resolve({ response, earlier, body: last });
        };
        if (!connection.alive) return settle();
        waiting.set(id, { earlier, bytes: 0, settle });
        child.stdin.write(frame(id, request, body));
        if (signal?.aborted) cancel();
        else signal?.addEventListener('abort', cancel);
      }),
    async close() {
      const timer = setTimeout(kill, TIMEOUT_SECONDS.stop * 1000);
      child.stdin.end();
      await exited;
      clearTimeout(timer);
      return stderr;
    },
  };

  const { response } = await connection.ask(init, { seconds: TIMEOUT_SECONDS.start });
  if (response?.is === 'done') return connection;
  const errorOutput = await connection.close();
  throw new Error(
    `The sandbox did not start: ${oneLine(response?.is === 'error' ? response.message : errorOutput)}. Run \`assay doctor\`.`,
  );
}
