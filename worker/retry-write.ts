import pRetry from 'p-retry';
import { HoldpointError } from '../graph/errors.ts';
import { isOutage } from '../runtime/db/outage.ts';
import { StepLost } from '../runtime/steps/claims.ts';

/** A write that fails this often, and not for an outage, is at fault itself. */
const RETRIES = 8;

const POLICY = {
  minTimeout: 50,
  maxTimeout: 500,
  randomize: true,
  retries: RETRIES,
  shouldRetry: ({ error }: { error: unknown }): boolean =>
    !(error instanceof StepLost || error instanceof HoldpointError),
};

/**
 * Tries a fenced write again, so that an outage costs no result that a tool has given. It waits out an outage or a
 * read-only spell of any length: nobody can take the step meanwhile, and the fence says whether somebody has since.
 */
export function retryWrite<Value>(write: () => Promise<Value>): Promise<Value> {
  const outlastingOutages = (): Promise<Value> =>
    pRetry(write, { ...POLICY, retries: Infinity, shouldRetry: ({ error }) => isOutage(error), unref: true });
  // The first try is made bare, since setting p-retry up costs more than most of them.
  return write().catch((error: unknown) => {
    if (!POLICY.shouldRetry({ error })) throw error;
    return pRetry(outlastingOutages, POLICY);
  });
}
