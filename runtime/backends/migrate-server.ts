import { Client } from 'pg';
import type { Connection } from '../db/migrations/history.ts';
import { migrate, type MigrateOptions } from '../db/migrations/migrate.ts';
import { postgresTarget } from './postgres-url.ts';

/** Migrates over connections of its own, since an index build needs two and the pool may have only one. */
export function migrateServer(connectionString: string, options: MigrateOptions = {}): Promise<void> {
  async function withConnection<Value>(work: (connection: Connection) => Promise<Value>): Promise<Value> {
    const client = new Client(postgresTarget(connectionString).config);
    // A broken connection also fails its next query, and this event would otherwise end the process.
    await client.on('error', () => {}).connect();
    try {
      return await work({ script: (sql) => client.query(sql), query: (sql, values) => client.query(sql, values) });
    } finally {
      await client.end();
    }
  }
  return withConnection((connection) => migrate(connection, { ...options, withSecondConnection: withConnection }));
}
