// The client's own stdio transport starts the program itself, and so could not put it in a sandbox.
import { ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import { once } from '../core/once.ts';
import type { Program } from './programs.ts';

export function pipeTransport({ stdin, stdout }: Program): Transport {
  const buffer = new ReadBuffer();
  let isClosed = false;
  const close = once(async () => {
    isClosed = true;
    transport.onclose?.();
  });
  function take(chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch {
      return void close();
    }
    while (!isClosed)
      try {
        const message = buffer.readMessage();
        if (!message) return;
        transport.onmessage?.(message);
      } catch {
        // Some servers log to stdout.
      }
  }
  // By `pid` and `stderr` the client knows stdio, where silence at its probe means an older server.
  const transport: Transport & { pid: null; stderr: null } = {
    pid: null,
    stderr: null,
    close,
    async start() {
      stdin.on('error', () => {});
      stdout.on('data', take).on('end', close).on('close', close).on('error', close);
    },
    async send(message) {
      if (isClosed) throw new Error('Connection closed');
      stdin.write(serializeMessage(message));
    },
  };
  return transport;
}
