import { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import { messageOf } from '../../graph/errors.ts';
import type { Fence } from '../../runtime/steps/claims.ts';

export interface KeeperData {
  databaseUrl: string;
  leaseMs: number;
}

/**
 * Gives a way to renew leases that needs no turn of this thread's event loop, since endless loops that follow one another
 * can outlast a lease. Its own thread starts at the first use.
 */
export function leaseKeeper(workerData: KeeperData, log: Logger): (claims: Fence[]) => void {
  let thread: Worker | undefined;
  function start(): Worker {
    const started = new Worker(new URL('lease-keeper-thread.js', import.meta.url), { workerData, execArgv: [] });
    const warn = (error: unknown): void =>
      log.warn({ reason: messageOf(error) }, 'Leases could not be renewed while the thread was blocked.');
    started
      .on('message', warn)
      .on('error', warn)
      .on('exit', () => (thread = undefined))
      .unref();
    return started;
  }
  return (claims) => {
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A thread has no origin.
    if (claims.length > 0) (thread ??= start()).postMessage(claims);
  };
}
