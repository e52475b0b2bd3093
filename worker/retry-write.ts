import pRetry from 'p-retry';
import { HoldpointError } from '../graph/errors.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { StepLost } from '../runtime/steps/claims.ts';

const BACKOFF = { minTimeout: 50, maxTimeout: 500, randomize: true };
/** A write that fails this often while the database answers is at fault itself. */
const RETRIES = 8;

/**
 * Tries a fenced write again, so that an outage costs no result that a tool has given. It waits out an outage of any
 * length: nobody can take the step meanwhile, and the fence says whether somebody has since.
 */
export function retryWrite<Value>({ db }: Pick<Runtime, 'db'>, write: () => Promise<Value>): Promise<Value> {
  async function shouldRetry({ error }: { error: unknown }): Promise<boolean> {
    if (error instanceof StepLost || error instanceof HoldpointError) return false;
    await pRetry(() => db.$queryRaw`SELECT 1 AS up`, { ...BACKOFF, retries: Infinity, unref: true });
    return true;
  }
  // The first try is made bare, since setting p-retry up costs more than most of them.
  return write().catch(async (error: unknown) => {
    if (!(await shouldRetry({ error }))) throw error;
    return pRetry(write, { ...BACKOFF, retries: RETRIES, shouldRetry });
  });
}
