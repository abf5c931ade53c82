// A worker's side of the queue.

import { once } from 'node:events';
import { createRequire } from 'node:module';
import type { ActivityContext } from '@temporalio/worker';
import type { QueueAddress } from '../../schema/children.ts';
import { messageOf } from '../../util/errors.ts';
import { connect, connectionOptions, explainMissing } from './connection.ts';
import { type Heartbeat, type JobContext, sumOf, type Ticket } from './queue.ts';

export interface Service extends QueueAddress {
  env: NodeJS.ProcessEnv;
  parallel: number;
  workflowsPath: string;
  signal: AbortSignal;
  notify(text: string): void;
  perform(ticket: Ticket, jobContext: JobContext): Promise<string>;
}

/** A cancel reaches a job only in answer to a heartbeat. */
const BEAT_MS = 2000;
/** Each request has a heartbeat of its own, which must be out before the worker can die with it. */
const LEAST_BEAT_MS = 10;

/** Until the signal, and then until the jobs in hand have been given back. */
export async function takeJobs(service: Service): Promise<void> {
  const { address, namespace, queue, env, signal, notify } = service;
  const { DefaultLogger, NativeConnection, Runtime, Worker } = await import('@temporalio/worker').catch(explainMissing);
  // A worker alone would not say what is wrong with the server.
  await (await connect(service, env)).close();
  // The SDK's own copies, since a second one would not share its state.
  const sdk = createRequire(createRequire(import.meta.url).resolve('@temporalio/worker'));
  const { ApplicationFailure, Context } = sdk('@temporalio/activity') as {
    ApplicationFailure: { create(options: object): Error };
    Context: { current(): ActivityContext };
  };

  async function perform(ticket: Ticket): Promise<string> {
    const context = Context.current();
    const cancelled = context.cancellationSignal;
    const isAwaited = (): boolean => !cancelled.aborted || messageOf(cancelled.reason) === 'CANCELLED';
    const { spent: lost = sumOf() } = (context.info.heartbeatDetails ?? {}) as Partial<Heartbeat>;
    const heartbeat = (): Heartbeat => ({ ...jobContext.heartbeat, spent: sumOf(lost, jobContext.meter()) });
    const beat = (): void => context.heartbeat(heartbeat());
    const jobContext: JobContext = { signal: cancelled, isAwaited, heartbeat: { turn: 0 }, lost, meter: sumOf, beat };
    const timer = setInterval(beat, BEAT_MS);
    try {
      return await service.perform(ticket, jobContext);
    } catch (error) {
      beat();
      notify(`A task goes back to the queue: ${messageOf(error)}`);
      // The server keeps this, so it says nothing of the job.
      const why = cancelled.aborted ? 'was stopped' : 'could not use the git remote or its own disk. Its log says why';
      throw Object.assign(ApplicationFailure.create({ message: `the last worker ${why}.`, details: [heartbeat()] }), {
        stack: '',
      });
    } finally {
      clearInterval(timer);
    }
  }

  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('ERROR', ({ message }) => notify(`Temporal: ${message}`)),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  const connection = await NativeConnection.connect(connectionOptions(address, env));
  try {
    const worker = await Worker.create({
      connection,
      namespace,
      taskQueue: queue,
      workflowsPath: service.workflowsPath,
      bundlerOptions: {
        // In a global install, what the SDK depends on cannot be found from assay's own folder.
        webpackConfigHook: (config: { resolve: { modules: string[] } }) => {
          config.resolve.modules.push(...(sdk.resolve.paths('@temporalio/workflow') ?? []));
          return config;
        },
      },
      activities: { perform },
      maxConcurrentActivityTaskExecutions: service.parallel,
      maxHeartbeatThrottleInterval: LEAST_BEAT_MS,
      // A cached workflow would wait for this worker after its death.
      maxCachedWorkflows: 0,
    });
    notify(`Taking tasks from the queue ${queue} at ${address}, ${service.parallel} at a time.`);
    await worker.runUntil(signal.aborted ? Promise.resolve() : once(signal, 'abort'));
  } finally {
    await connection.close();
  }
}
