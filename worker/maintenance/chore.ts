import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../../graph/errors.ts';

const MAX_PAUSE_MS = 1000;
/** How many rows a sweep takes at once. One that finds this many goes on without a pause. */
export const SWEEP_BATCH = 200;

export interface Chore {
  name: string;
  everyMs: number;
  /** Resolves to true if it left work undone, and should go on at once. */
  run: () => Promise<boolean | void>;
}

/** How often to look in the database for work that nobody announces. */
export function sweepPause({ leaseMs }: { leaseMs: number }): number {
  return Math.min(MAX_PAUSE_MS, leaseMs / 6);
}

/**
 * Runs a chore until the signal fires, never two at once. A spell of failures is logged once. Chores of one period keep
 * in step, so that they can share a query.
 */
export async function repeat({ name, everyMs, run }: Chore, log: Logger, signal: AbortSignal): Promise<void> {
  let isFailing = false;
  while (!signal.aborted) {
    let hasMore = false;
    try {
      hasMore = (await run()) === true;
      isFailing = false;
    } catch (error) {
      if (!isFailing) log.warn({ chore: name, reason: messageOf(error) }, 'A chore failed. It will be tried again.');
      isFailing = true;
    }
    if (!hasMore)
      await delay(Math.ceil(everyMs - (performance.now() % everyMs)), undefined, { signal }).catch(() => {});
  }
}
