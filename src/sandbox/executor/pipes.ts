// Starts a shell whose stdout and stderr are one plain pipe. A named FIFO will not do: macOS's kqueue does not wake for it.

import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { closeSync, constants, openSync, readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { KB } from '../../util/units.ts';

interface ShellCommand {
  bash: string;
  command: string;
  cwd: string;
  env: Record<string, string>;
}

interface Piped {
  child: ChildProcess;
  /** Delivers all that has been written so far. Later writers are still read, so none blocks or dies. */
  drain(done: () => void): void;
}

type Spawn = (command: ShellCommand, onData: (bytes: Buffer) => void) => Piped;

/** What Node calls a pipe is a socket, which serves on macOS: there `/dev/stderr` duplicates the descriptor. */
const spawnOnSocket: Spawn = ({ bash, command, cwd, env }, onData) => {
  const child = spawn(bash, ['-c', 'exec "$0" -c -- "$1" bash 2>&1', bash, command], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  child.stdout?.on('data', onData).on('error', () => {});
  // A whole poll of the event loop lies between the two.
  return { child, drain: (done) => setImmediate(() => setImmediate(done)) };
};

/** Enough to empty the largest pipe, and few enough that an endless background writer cannot hold up the answer. */
const DRAIN_READS = 20;
const READ_END = constants.O_RDONLY | constants.O_NONBLOCK;

const buffer = Buffer.allocUnsafe(64 * KB);
/** Pipes with no writer left, which can serve another command. */
const idle: number[] = [];

/** Node has no call for pipe(2), so a shell makes one, and leaves a process to hold it until it is opened here. */
function makePipe(): number {
  const script = ': | { exec 3<&0; sleep 60 >/dev/null 2>&1 & echo $!; }';
  const holder = Number(
    execFileSync('/bin/sh', ['-c', script], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } }),
  );
  const pipe = openSync(`/proc/${holder}/fd/3`, READ_END);
  process.kill(holder, 'SIGKILL');
  return pipe;
}

/** Linux opens `/dev/stderr` anew, which fails on a socket. */
const spawnOnPipe: Spawn = ({ bash, command, cwd, env }, onData) => {
  const pipe = idle.pop() ?? makePipe();
  const readEnd = openSync(`/proc/self/fd/${pipe}`, READ_END);
  const writeEnd = openSync(`/proc/self/fd/${pipe}`, constants.O_WRONLY);
  const onread = { buffer, callback: (length: number): void => onData(buffer.subarray(0, length)) };
  const socket = new Socket({ fd: readEnd, writable: false, onread } as SocketConstructorOpts);
  socket.on('error', () => {});
  socket.on('close', (failed) => (failed ? closeSync(pipe) : idle.push(pipe))).resume();
  const child = spawn(bash, ['-c', '--', command], {
    argv0: 'bash',
    cwd,
    env,
    stdio: ['ignore', writeEnd, writeEnd],
    detached: true,
  });
  closeSync(writeEnd);
  return {
    child,
    drain(done) {
      try {
        for (let reads = 0; reads < DRAIN_READS && !socket.destroyed; reads++) {
          const length = readSync(readEnd, buffer);
          if (length === 0) break;
          onData(buffer.subarray(0, length));
        }
      } catch {
        // Empty for now, and held open by a process in the background.
      }
      done();
    },
  };
};

export const spawnPiped: Spawn = process.platform === 'linux' ? spawnOnPipe : spawnOnSocket;
