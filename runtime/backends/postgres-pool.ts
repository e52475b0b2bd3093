import { Pool, type DatabaseError, type PoolClient } from 'pg';
import type { Logger } from 'pino';
import { answerDeadlineMs, lockDeadlineMs } from '../db/deadlines.ts';
import { READ_ONLY } from '../db/outage.ts';
import { ConnectionWatch } from './connection-watch.ts';
import type { PostgresTarget } from './postgres-url.ts';

/** A new connection plans each statement six times before it keeps a plan, so a short lull should not close one. */
const IDLE_MS = 120_000;

/** A pool that replaces a connection which has gone silent, or which leads to a server that takes no writes. */
export function openPool(
  { config, sessionSetup }: PostgresTarget,
  { poolSize, leaseMs }: { poolSize: number; leaseMs: number },
  log: Logger,
): { pool: Pool; close(): Promise<void> } {
  const watch = new ConnectionWatch(config, answerDeadlineMs(leaseMs), log);
  const pool = new Pool({
    ...config,
    Client: watch.Client,
    max: poolSize,
    idleTimeoutMillis: IDLE_MS,
    // The pool awaits this, whatever its types say.
    // oxlint-disable-next-line typescript/no-misused-promises
    onConnect: (client) => client.query(`${sessionSetup}; SET lock_timeout = ${lockDeadlineMs(leaseMs)}`),
  });
  pool.on('error', (error) => log.warn({ reason: error.message }, 'Lost a connection to PostgreSQL.'));

  // After a failover the old primary may stay connected as a standby. Only a new connection finds the new primary.
  const readOnly = new WeakSet<PoolClient>();
  pool.on('connect', (client) =>
    client.connection.on('errorMessage', ({ code }: DatabaseError) => code === READ_ONLY && readOnly.add(client)),
  );
  pool.on('release', (error, client) => {
    if (!error && readOnly.has(client)) void client.end();
  });
  return { pool, close: () => pool.end().finally(() => watch.close()) };
}
