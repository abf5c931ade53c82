// The coordinator's side of the queue: one workflow for each job.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Handle } from '@temporalio/client';
import type { ChildOptions } from '../../agent/children/supervisor.ts';
import type { QueueAddress } from '../../schema/children.ts';
import { attempt } from '../../util/errors.ts';
import { connect, rootCause } from './connection.ts';
import { Abandoned, type Heartbeat, type Spent, sumOf, type Ticket, Unreachable } from './queue.ts';

export interface Queue {
  /** Starts the workflow unless this id has had one, and gives the commit that its worker hands in. */
  submit(id: string, ticket: Ticket, childOptions: Pick<ChildOptions, 'signal' | 'onProgress'>): Promise<string>;
  close(): Promise<void>;
}

const LOOK_MS = 3000;
/** Looks at progress take turns, so that a large fleet asks the server no more than a small one. */
const LOOKS_AT_ONCE = 30;
const START_MS = 30_000;
const SCHEDULED = 1;
const RESOURCE_EXHAUSTED = 8;

/** A server limits how many may wait at once, and the SDK backs off for only about 40 seconds. */
const resultOf = (handle: Handle): Promise<unknown> =>
  handle
    .result()
    .catch((error) => (error?.cause?.code === RESOURCE_EXHAUSTED ? resultOf(handle) : Promise.reject(error)));

type Failure = { cause?: Failure; lastHeartbeatDetails?: Heartbeat; details?: Heartbeat[] };

/** The failure of the last try has its last pulse: from the server if it died, and from the worker if it gave up. */
const lastSpending = (failure?: Failure): Spent =>
  failure ? ((failure.lastHeartbeatDetails ?? failure.details?.[0])?.spent ?? lastSpending(failure.cause)) : sumOf();

export async function openQueue(
  at: QueueAddress,
  env: NodeJS.ProcessEnv,
  notify: (text: string) => void,
): Promise<Queue> {
  const connection = await connect(at, env);
  const { WorkflowClient, WorkflowExecutionAlreadyStartedError, WorkflowFailedError } = await import(
    '@temporalio/client'
  );
  const client = new WorkflowClient({ connection, namespace: at.namespace });
  const going = new Map<Handle, { onProgress(text: string): void; idleLooks: number }>();

  async function look(): Promise<void> {
    for (const [handle, job] of [...going].slice(0, LOOKS_AT_ONCE)) {
      if (going.delete(handle)) going.set(handle, job);
      const [{ state = SCHEDULED, attempt: tries = 1, heartbeatDetails } = {}] =
        (await handle.describe()).raw.pendingActivities ?? [];
      const heartbeat: Heartbeat | undefined = attempt(() =>
        JSON.parse(Buffer.from(heartbeatDetails?.payloads?.[0]?.data ?? []).toString()),
      );
      job.idleLooks = state === SCHEDULED ? job.idleLooks + 1 : 0;
      const doing = state === SCHEDULED ? 'waiting for a worker' : `turn ${Number(heartbeat?.turn ?? 0)}`;
      job.onProgress(tries > 1 ? `${doing}, on try ${tries}` : doing);
      if (heartbeat?.isHeldUp)
        notify('A worker has finished a task, and cannot push it to the remote. It keeps trying.');
    }
    if (going.size > 0 && [...going.values()].every(({ idleLooks }) => idleLooks > 1))
      notify(
        `No worker is taking tasks, so they wait. Start one with: assay worker --temporal ${at.address} --namespace ${at.namespace} --queue ${at.queue}`,
      );
  }
  // A server that has gone is reported by the wait for a result.
  const timer = setInterval(() => look().catch(() => {}), LOOK_MS).unref();

  /** Only a worker can act on a cancel, so a workflow that none is working on is ended from here. */
  async function withdraw(handle: Handle): Promise<void> {
    await handle.cancel();
    for (let idleLooks = 0; going.has(handle); await sleep(LOOK_MS / 2, undefined, { ref: false })) {
      const [{ state = SCHEDULED } = {}] = (await handle.describe()).raw.pendingActivities ?? [];
      idleLooks = state === SCHEDULED ? idleLooks + 1 : 0;
      if (idleLooks > 2) await handle.terminate('The fleet was cancelled.');
    }
  }

  async function follow(handle: Handle, { signal, onProgress }: Parameters<Queue['submit']>[2]): Promise<string> {
    const cancel = (): unknown => withdraw(handle).catch(() => {});
    going.set(handle, { onProgress, idleLooks: 0 });
    signal.addEventListener('abort', cancel);
    if (signal.aborted) cancel();
    try {
      return String(await resultOf(handle));
    } finally {
      going.delete(handle);
      signal.removeEventListener('abort', cancel);
    }
  }

  return {
    submit: (workflowId, ticket, childOptions) =>
      connection
        .withDeadline(Date.now() + START_MS, () =>
          client.start('assayJob', {
            workflowId,
            taskQueue: at.queue,
            args: [ticket],
            workflowIdReusePolicy: 'REJECT_DUPLICATE',
          }),
        )
        .catch((error) =>
          error instanceof WorkflowExecutionAlreadyStartedError ? client.getHandle(workflowId) : Promise.reject(error),
        )
        .then((handle) => follow(handle, childOptions))
        .catch((error) => {
          throw error instanceof WorkflowFailedError
            ? new Abandoned(`No worker finished it: ${rootCause(error)}`, lastSpending(error as Failure))
            : new Unreachable(`The Temporal server at ${at.address} cannot be reached: ${rootCause(error)}`);
        }),
    close() {
      clearInterval(timer);
      return connection.close();
    },
  };
}
