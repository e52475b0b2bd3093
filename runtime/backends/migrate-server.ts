import type { Connection } from '../db/migrations/history.ts';
import { migrate, type MigrateOptions } from '../db/migrations/migrate.ts';
import { beginOnCheckedPostgres } from './check-postgres.ts';
import { withPostgres } from './postgres-url.ts';

interface Options extends MigrateOptions {
  /** How long a connection may be silent. A statement that the server is still running may take any time. */
  deadlineMs?: number;
}

/** Migrates over connections of its own, since an index build needs two and the pool may have only one. */
export async function migrateServer(url: string, { deadlineMs, ...options }: Options = {}): Promise<void> {
  await withPostgres(
    url,
    async (client) => {
      await beginOnCheckedPostgres(client, url, options.migrations);
      await client.query('COMMIT');
    },
    deadlineMs,
  );
  function withConnection<Value>(work: (connection: Connection) => Promise<Value>): Promise<Value> {
    return withPostgres(
      url,
      (client) => work({ script: (sql) => client.query(sql), query: (sql, values) => client.query(sql, values) }),
      deadlineMs,
    );
  }
  return withConnection((connection) => migrate(connection, { ...options, withSecondConnection: withConnection }));
}
