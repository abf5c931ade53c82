// A `Sandbox` over an executor process, whichever back end starts it. One that dies is started again.
import { spawn } from 'node:child_process';
import { resolve as resolvePath } from 'node:path';
import { LIMITS, MB } from '../core/limits.ts';
import type { ExecResult, Sandbox } from '../core/ports.ts';
import { count, formatBytes, oneLine } from '../core/text.ts';
import { frame, frameReader, NO_BYTES, type Request, type Response } from './protocol.ts';

export interface Launch {
  argv: string[];
  /** PATH for `argv` itself. */
  path: string;
  init: Extract<Request, { op: 'init' }>;
  ripgrep: string;
  confine?: Sandbox['confine'];
}

/** `response` is missing if the executor died first. */
type Answer = { response?: Response; earlier: Buffer[]; body: Buffer };

interface Connection {
  alive: boolean;
  ask(request: Request, options: { body?: Buffer; seconds: number; signal?: AbortSignal }): Promise<Answer>;
  close(): Promise<string>;
}

/** Past this, an executor that has not answered is taken to be stopped or hung, and is killed. */
const PATIENCE_SECONDS = { start: 120, file: 60, pastTimeout: 10, stop: 2 };
const MOST_BYTES = LIMITS.toolFileBytes + LIMITS.outputHeadBytes + MB;

const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file. Find it with search',
  ENOTDIR: 'a part of that path is a file, not a folder',
  EEXIST: 'a part of that path is a file, not a folder',
  EROFS: 'it is read-only in this sandbox',
  EACCES: 'permission is denied',
};

export async function connect(launch: Launch): Promise<Sandbox> {
  const { root } = launch.init;
  let current = start(launch);
  let closed = false;
  await current;

  const ask: Connection['ask'] = async (request, options) => {
    if (closed) throw new Error('The sandbox is closed.');
    // Two overlay mounts must never share an upper layer, so the old one is gone before the new one starts.
    current = current.then((old) => (old.alive ? old : old.close().then(() => start(launch))));
    return (await current).ask(request, options);
  };
  const askFile = async (op: 'read' | 'write', path: string, body?: Buffer): Promise<Answer> => {
    const answer = await ask({ op, path: resolvePath(root, path) }, { body, seconds: PATIENCE_SECONDS.file });
    const { response = { is: 'error', message: 'the sandbox was killed. Try again' } } = answer;
    if (response.is === 'error')
      throw new Error(`Cannot ${op} ${path}: ${FILE_FAULTS[response.code ?? ''] ?? response.message}.`);
    return answer;
  };

  return {
    root,
    ripgrep: launch.ripgrep,
    confine: launch.confine,
    async exec(command, { timeout, background, signal }) {
      if (Buffer.byteLength(command) > LIMITS.commandBytes || command.includes('\0')) {
        throw new Error(
          `A command may hold no NUL and at most ${formatBytes(LIMITS.commandBytes)}. Write it to a file, and run that.`,
        );
      }
      if (signal?.aborted) return { ending: { how: 'cancelled' }, output: NO_BYTES, dropped: 0 };
      return execResult(
        await ask(
          { op: 'exec', command, timeout, background },
          { seconds: timeout + PATIENCE_SECONDS.pastTimeout, signal },
        ),
      );
    },
    async read(path) {
      const { response, body } = await askFile('read', path);
      return response?.is === 'folder' ? { kind: 'folder', names: response.names } : { kind: 'file', bytes: body };
    },
    async write(path, bytes) {
      await askFile('write', path, bytes);
    },
    async close() {
      closed = true;
      await (await current.catch(() => undefined))?.close();
    },
  };
}

function execResult({ response, earlier, body }: Answer): ExecResult {
  if (response?.is === 'error') throw new Error(response.message);
  if (response?.is !== 'ended') return { ending: { how: 'lost' }, output: Buffer.concat(earlier), dropped: 0 };
  const { ending, dropped } = response;
  const gap = dropped > 0 ? Buffer.from(`\n[… ${count(dropped, 'byte')} were not kept …]\n`) : NO_BYTES;
  return { ending, output: Buffer.concat([...earlier, gap, body]), dropped };
}

async function start({ argv: [program = '', ...args], path, init }: Launch): Promise<Connection> {
  // Its own session, so that Ctrl-C reaches assay alone; and none of the contract's variables, which are for commands.
  const child = spawn(program, args, { cwd: '/', env: { PATH: path }, detached: true });
  const waiting = new Map<
    number,
    { earlier: Buffer[]; bytes: number; settle(response?: Response, body?: Buffer): void }
  >();
  const kill = (): void => void child.kill('SIGKILL');
  let complaint = '';
  let lastId = 0;

  const read = frameReader<Response>(MOST_BYTES, (response, body) => {
    const request = waiting.get(response.id);
    if (!request) return;
    if (response.is !== 'output') return request.settle(response, body);
    request.earlier.push(body);
    request.bytes += body.length;
    if (request.bytes > MOST_BYTES) kill();
  });
  child.stdout.on('data', (chunk: Buffer) => {
    try {
      read(chunk);
    } catch {
      kill();
    }
  });
  child.stderr.on('data', (chunk: Buffer) => {
    complaint = (complaint + chunk).slice(0, 2000);
  });
  child.on('error', (error) => {
    complaint += error.message;
  });
  child.stdin.on('error', () => {}); // its death is handled below
  const gone = new Promise<void>((resolve) => {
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
        const cancel = (): void =>
          void connection.ask({ op: 'cancel', target: id }, { seconds: PATIENCE_SECONDS.stop });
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
      const timer = setTimeout(kill, PATIENCE_SECONDS.stop * 1000);
      child.stdin.end();
      await gone;
      clearTimeout(timer);
      return complaint;
    },
  };

  const { response } = await connection.ask(init, { seconds: PATIENCE_SECONDS.start });
  if (response?.is === 'done') return connection;
  const said = await connection.close();
  throw new Error(
    `The sandbox did not start: ${oneLine(response?.is === 'error' ? response.message : said)}. Run \`assay doctor\`.`,
  );
}
