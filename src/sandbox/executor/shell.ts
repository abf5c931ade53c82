// The executor's shell: runs commands, bounds their time and output, and ends what they leave running.
import { spawn } from 'node:child_process';
import { appendFileSync, closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Writable } from 'node:stream';
import { LIMITS } from '../../schema/limits.ts';
import { attempt } from '../../util/errors.ts';
import type { Request, Response } from '../protocol.ts';
import type { ExecEnding } from '../sandbox.ts';
import { spawnPiped } from './pipes.ts';

type Settings = Extract<Request, { op: 'init' }>;
type Respond = (response: Response, bytes?: Buffer) => void;

/** How long a background command is watched, so that one which fails at once is reported as failed. */
const BACKGROUND_MS = 500;

export class Shell {
  private readonly settings: Settings;
  private readonly running = new Map<number, (ending: ExecEnding) => void>();
  /** Process groups that may still have members. */
  private readonly groups = new Set<number>();

  /** The sandbox's own processes, where /proc shows no others. */
  private readonly initialPids?: string[];

  constructor(settings: Settings) {
    this.settings = settings;
    this.initialPids = settings.memoryBytes ? processes() : undefined;
  }

  /** Answers when the shell exits, whatever it leaves running. */
  run({ id, command, timeout, background }: Extract<Request, { op: 'exec' }> & { id: number }, respond: Respond): void {
    const { bash, root, tmp, env } = this.settings;
    const log = background ? `${tmp}/assay-background-${id}.log` : undefined;
    const output = boundedOutput(respond, log);
    const { child, drain } = spawnPiped({ bash, command, cwd: root, env }, (bytes) => {
      if (output.add(bytes) > LIMITS.outputBytes) this.running.get(id)?.({ how: 'flood' });
    });
    child.on('error', (error) => respond({ is: 'error', message: `bash could not start: ${error.message}` }));
    const { pid } = child;
    if (pid === undefined) return;
    this.groups.add(pid);

    const end = (ending: ExecEnding): void => {
      if (!this.running.delete(id)) return;
      clearTimeout(timer);
      if (ending.how !== 'exit' && ending.how !== 'background') sendSignal(-pid, 'SIGKILL');
      drain(() => output.finish(ending, this.hasLeftovers()));
    };
    const timer = log
      ? setTimeout(end, BACKGROUND_MS, { how: 'background', log, pid })
      : setTimeout(end, timeout * 1000, { how: 'timeout' });
    this.running.set(id, end);
    child.on('exit', (code, killedBy) => {
      end({ how: 'exit', code: code ?? 128 + constants.signals[killedBy ?? 'SIGKILL'] });
      if (!sendSignal(-pid, 0)) this.groups.delete(pid);
    });
  }

  spawnOnSocket({ command, log }: Extract<Request, { op: 'spawn' }>, socket: Socket): void {
    const { bash, root, env } = this.settings;
    const stderr = openSync(log, 'w');
    const child = spawn(bash, ['-c', '--', command], {
      cwd: root,
      env,
      stdio: ['pipe', 'pipe', stderr],
      detached: true,
    });
    closeSync(stderr);
    if (child.pid) this.groups.add(child.pid);
    child.on('error', () => socket.destroy()).stdout?.pipe(socket);
    socket.on('error', () => {}).on('close', () => child.pid && sendSignal(-child.pid, 'SIGKILL'));
    socket.pipe(child.stdin?.on('error', () => {}) as Writable);
  }

  cancel(id: number): void {
    this.running.get(id)?.({ how: 'cancelled' });
  }

  /** A daemon leaves its group, so only a process namespace is sure to show it. */
  private hasLeftovers(): boolean {
    const { initialPids, groups } = this;
    return initialPids
      ? processes().some((pid) => !initialPids.includes(pid) && !isEnding(pid))
      : [...groups].some((pid) => sendSignal(-pid, 0));
  }

  /** Returns how many commands were running. */
  endAll(ending: ExecEnding): number {
    const ends = [...this.running.values()];
    for (const end of ends) end(ending);
    return ends.length;
  }

  /** Where there is no process namespace to do it. A daemon leaves its group, but keeps its environment. */
  killAll(): void {
    for (const pid of this.groups) sendSignal(-pid, 'SIGKILL');
    if (process.platform !== 'linux') return;
    const mark = `ASSAY_SANDBOX=${this.settings.env.ASSAY_SANDBOX}\0`;
    for (const pid of processes().map(Number)) {
      try {
        if (readFileSync(`/proc/${pid}/environ`).includes(mark)) sendSignal(pid, 'SIGKILL');
      } catch {
        // Gone already, or somebody else's.
      }
    }
  }
}

const processes = (): string[] => readdirSync('/proc').filter(Number);

/** It is gone, is a zombie, or has SIGKILL pending, which is the ninth bit. */
function isEnding(pid: string): boolean {
  const status = attempt(() => readFileSync(`/proc/${pid}/status`, 'latin1'));
  return !status || /^(State:\s+Z|S(ig|hd)Pnd:\s+\w*[13579bdf]\w\w$)/m.test(status);
}

const sendSignal = (pid: number, name: NodeJS.Signals | 0): boolean => attempt(() => process.kill(pid, name)) ?? false;

/** Sends the head as it comes and the tail at the end, and drops what lies between. */
function boundedOutput(
  respond: Respond,
  log?: string,
): { add(bytes: Buffer): number; finish(ending: ExecEnding, leftRunning: boolean): void } {
  const tail: Buffer[] = [];
  let tailBytes = 0;
  let total = 0;
  let dropped = 0;
  let finished = false;
  return {
    add(bytes) {
      // A full disk or a removed folder costs the log, not the sandbox.
      if (log && total < LIMITS.backgroundLogBytes) attempt(() => appendFileSync(log, bytes));
      const inHead = total < LIMITS.outputHeadBytes;
      total += bytes.length;
      if (finished) return total;
      if (inHead) respond({ is: 'output' }, bytes);
      else {
        tail.push(Buffer.from(bytes));
        tailBytes += bytes.length;
        while (tailBytes > LIMITS.outputTailBytes) {
          const oldest = tail.shift()?.length ?? 0;
          tailBytes -= oldest;
          dropped += oldest;
        }
      }
      return total;
    },
    finish(ending, leftRunning) {
      finished = true;
      respond({ is: 'ended', ending, dropped, leftRunning }, Buffer.concat(tail.splice(0)));
    },
  };
}
