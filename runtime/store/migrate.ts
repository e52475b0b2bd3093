import { createHash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packagePath } from '../package.ts';

/** Prisma's own advisory lock, so that its CLI and a starting process exclude each other. */
const MIGRATION_LOCK = 72_707_369;

/** One connection that can run a script of several statements. */
export interface Connection {
  script(sql: string): Promise<unknown>;
  query(sql: string, values: unknown[]): Promise<{ rows: unknown[] }>;
}

/** Applies the migrations that are missing, all or none, and records them as Prisma's CLI does. */
export async function migrate(connection: Connection): Promise<void> {
  const folder = packagePath('prisma/migrations');
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);

  await connection.script(`
    BEGIN;
    SELECT pg_advisory_xact_lock(${MIGRATION_LOCK});
    CREATE TABLE IF NOT EXISTS _prisma_migrations (
      id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
      migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
      started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0
    )`);
  try {
    for (const name of names.toSorted())
      await apply(connection, name, await readFile(join(folder, name, 'migration.sql'), 'utf8'));
    await connection.script('COMMIT');
  } catch (error) {
    await connection.script('ROLLBACK');
    throw error;
  }
}

async function apply(connection: Connection, name: string, script: string): Promise<void> {
  // A checkout on Windows may have changed the line ends.
  const checksum = createHash('sha256').update(script.replaceAll('\r\n', '\n')).digest('hex');
  const { rows } = await connection.query(
    'SELECT checksum FROM _prisma_migrations WHERE migration_name = $1 AND finished_at IS NOT NULL',
    [name],
  );
  const [applied] = rows as { checksum: string }[];
  if (applied?.checksum === checksum) return;
  if (applied) throw new Error(`The database was set up with a different migration "${name}". Use a new database.`);
  await connection.script(script);
  await connection.query(
    'INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, now(), 1)',
    [randomUUID(), checksum, name],
  );
}
