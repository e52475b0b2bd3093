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

interface Migration {
  name: string;
  script: string;
  checksum: string;
}

/** Applies the migrations that are missing, all or none, and records them as Prisma's CLI does. */
export async function migrate(connection: Connection): Promise<void> {
  await connection.script(`
    BEGIN;
    SELECT pg_advisory_xact_lock(${MIGRATION_LOCK});
    CREATE TABLE IF NOT EXISTS _prisma_migrations (
      id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
      migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
      started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0
    )`);
  try {
    for (const migration of await missingMigrations(connection)) await apply(connection, migration);
    await connection.script('COMMIT');
  } catch (error) {
    await connection.script('ROLLBACK');
    throw error;
  }
}

/** Only reads. Throws if the database has another migration under one of our names. */
export async function missingMigrations(connection: Pick<Connection, 'query'>): Promise<Migration[]> {
  const table = await connection.query(`SELECT 1 WHERE to_regclass('_prisma_migrations') IS NOT NULL`, []);
  const finished = 'SELECT migration_name AS name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL';
  const applied = (table.rows.length > 0 ? (await connection.query(finished, [])).rows : []) as Migration[];
  return (await readMigrations()).filter(({ name, checksum }) => {
    const found = applied.find((each) => each.name === name);
    if (found && found.checksum !== checksum)
      throw new Error(`The database was set up with a different migration "${name}". Use a new database.`);
    return !found;
  });
}

async function readMigrations(): Promise<Migration[]> {
  const folder = packagePath('prisma/migrations');
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  return Promise.all(
    names.toSorted().map(async (name) => {
      const script = await readFile(join(folder, name, 'migration.sql'), 'utf8');
      // A checkout on Windows may have changed the line ends.
      return { name, script, checksum: createHash('sha256').update(script.replaceAll('\r\n', '\n')).digest('hex') };
    }),
  );
}

async function apply(connection: Connection, { name, script, checksum }: Migration): Promise<void> {
  await connection.script(script);
  await connection.query(
    'INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, now(), 1)',
    [randomUUID(), checksum, name],
  );
}
