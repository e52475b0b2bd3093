/** How long a server may keep us waiting. Each scales with the lease, and has a floor for the short leases of tests. */

/** For any sign of life. It leaves a worker time to replace its connections, and still renew its leases. */
export function answerDeadlineMs(leaseMs: number): number {
  return Math.max(Math.ceil(leaseMs / 6), 400);
}

/**
 * For the next statement of an open transaction, after which a frozen process loses its locks. Any longer, and the workers
 * that queue behind them would run out of connections to renew their own leases with.
 */
export function idleDeadlineMs(leaseMs: number): number {
  return Math.max(Math.ceil(leaseMs / 3), 5000);
}

/** For a lock. It outlasts a frozen holder. */
export function lockDeadlineMs(leaseMs: number): number {
  return 2 * idleDeadlineMs(leaseMs);
}
