// Built on its own, as Temporal runs it in an isolate. A change must still replay the workflows that are going.

import { proxyActivities } from '@temporalio/workflow';
import type { Ticket } from './queue.ts';

const { perform } = proxyActivities<{ perform(ticket: Ticket): Promise<string> }>({
  // The contract's budget and the watchdog are what end a job.
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '15 seconds',
  retry: { maximumAttempts: 5, initialInterval: '1 second' },
  // So that a cancelled job still hands in its work.
  cancellationType: 'WAIT_CANCELLATION_COMPLETED',
});

export const assayJob = (ticket: Ticket): Promise<string> => perform(ticket);
