import pRetry from 'p-retry';
import { HoldpointError } from '../graph/errors.ts';
import { StepLost } from '../runtime/store/claims.ts';

/**
 * Tries a fenced write again while the database is away, so that a restart costs no result that a tool has given.
 * After a lease the step is someone else's anyway.
 */
export function persist<Value>({ leaseMs }: { leaseMs: number }, write: () => Promise<Value>): Promise<Value> {
  return pRetry(write, {
    retries: Infinity,
    maxRetryTime: leaseMs,
    minTimeout: 50,
    maxTimeout: 1000,
    randomize: true,
    shouldRetry: ({ error }) => !(error instanceof StepLost || error instanceof HoldpointError),
  });
}
