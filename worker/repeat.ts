import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../graph/errors.ts';

export interface Chore {
  name: string;
  everyMs: number;
  /** Resolves to true if it left work undone, and should go on at once. */
  run: () => Promise<boolean | void>;
}

/** Runs a chore until the signal fires, never two at once. A spell of failures is logged once. */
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
    if (!hasMore) await delay(everyMs, undefined, { signal }).catch(() => {});
  }
}
