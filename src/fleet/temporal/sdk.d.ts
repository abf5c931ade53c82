// The little of Temporal's SDK that is used, so that assay builds without it.

declare module '@temporalio/client' {
  export interface Connection {
    workflowService: { describeNamespace(request: { namespace: string }): Promise<unknown> };
    withDeadline<T>(deadline: number, call: () => Promise<T>): Promise<T>;
    close(): Promise<void>;
  }
  interface PendingActivity {
    state?: number;
    attempt?: number;
    heartbeatDetails?: { payloads?: { data?: Uint8Array }[] };
  }
  export interface Handle {
    result(): Promise<unknown>;
    cancel(): Promise<unknown>;
    terminate(reason: string): Promise<unknown>;
    describe(): Promise<{ raw: { pendingActivities?: PendingActivity[] } }>;
  }
  export const Connection: { connect(options: object): Promise<Connection> };
  export class WorkflowClient {
    constructor(options: { connection: Connection; namespace: string });
    start(type: string, options: object): Promise<Handle>;
    getHandle(id: string): Handle;
  }
  export class WorkflowExecutionAlreadyStartedError extends Error {}
  export class WorkflowFailedError extends Error {}
}

declare module '@temporalio/worker' {
  export interface ActivityContext {
    info: { heartbeatDetails?: unknown };
    cancellationSignal: AbortSignal;
    heartbeat(details: unknown): void;
  }
  export const NativeConnection: { connect(options: object): Promise<{ close(): Promise<void> }> };
  export const Runtime: { install(options: object): void };
  export const Worker: { create(options: object): Promise<{ runUntil(end: Promise<unknown>): Promise<unknown> }> };
  export class DefaultLogger {
    constructor(level: string, write: (entry: { message: string }) => void);
  }
}

declare module '@temporalio/workflow' {
  export function proxyActivities<Activities>(options: object): Activities;
}
