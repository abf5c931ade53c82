// Real pipes for commands' output. Node would give a socket, on which `> /dev/stderr` fails.
import { execFileSync } from 'node:child_process';
import { constants, existsSync, mkdirSync, openSync, readSync, rmSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { KB } from '../../core/limits.ts';

export interface Pipe {
  /** For the command. Close it once the command has it. */
  writeEnd: number;
  /** Delivers all that has been written so far. Later writers are still read, so none blocks or dies. */
  drain(): void;
}

/** Enough to empty the largest pipe, and few enough that an endless background writer cannot hold up the answer. */
const DRAIN_READS = 20;

export function pipeOpener(folder: string): (onData: (bytes: Buffer) => void) => Pipe {
  const buffer = Buffer.allocUnsafe(64 * KB);
  let free: string[] = [];
  let made = 0;

  function make(): void {
    free = [0, 1, 2, 3].map(() => `${folder}/${Date.now()}-${made++}`);
    mkdirSync(folder, { recursive: true });
    execFileSync('mkfifo', free, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
  }
  make();

  return (onData) => {
    if (!existsSync(free.at(-1) ?? '')) make();
    const path = free.pop() as string;
    const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const writeEnd = openSync(path, constants.O_WRONLY);
    const onread = { buffer, callback: (length: number): void => onData(buffer.subarray(0, length)) };
    const socket = new Socket({ fd: readEnd, writable: false, onread } as SocketConstructorOpts);
    socket.on('error', () => rmSync(path, { force: true }));
    // Closed with no error means that no writer is left, so the pipe can serve another command.
    socket.on('close', (failed) => failed || free.push(path)).resume();
    return {
      writeEnd,
      drain() {
        try {
          for (let reads = 0; reads < DRAIN_READS && !socket.destroyed; reads++) {
            const length = readSync(readEnd, buffer);
            if (length === 0) return;
            onData(buffer.subarray(0, length));
          }
        } catch {
          // Empty for now, and held open by a process in the background.
        }
      },
    };
  };
}
