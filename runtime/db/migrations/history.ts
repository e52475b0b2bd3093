// Reads and writes `_prisma_migrations` as Prisma's CLI does. A row with no `finished_at` is a migration that has begun.
import { randomUUID } from 'node:crypto';
import { type Migration, readMigrations } from './files.ts';

/** One connection that can run a script of several statements. */
export interface Connection {
  script(sql: string): Promise<unknown>;
  query(sql: string, values: unknown[]): Promise<{ rows: unknown[] }>;
}

type Queries = Pick<Connection, 'query'>;

/** The database was written by other code than this, which must not touch it. */
export class FormatMismatch extends Error {}

interface Recorded {
  name: string;
  checksum: string;
  isFinished: boolean;
}

const OPEN_ROW = 'migration_name = $1 AND finished_at IS NULL AND rolled_back_at IS NULL';

/** Only reads. Throws a `FormatMismatch` if the database has a migration that is not exactly one of `known`. */
export async function missingMigrations(connection: Queries, known?: Migration[]): Promise<Migration[]> {
  const migrations = known ?? (await readMigrations());
  const recorded = await readHistory(connection);
  const unknown = recorded.find((row) => !migrations.some(({ name }) => name === row.name));
  if (unknown) {
    throw new FormatMismatch(
      `The database has a newer format than this release of Holdpoint knows: it has the migration "${unknown.name}". ` +
        'Run the release that migrated it, or a later one. To go back, restore a backup from before the upgrade.',
    );
  }
  return migrations.filter(({ name, checksum }) => {
    const applied = recorded.find((row) => row.name === name && row.isFinished);
    if (applied && applied.checksum !== checksum) {
      throw new FormatMismatch(
        `The database was set up with a different migration "${name}" than this copy of Holdpoint has. ` +
          `Keep the data: put back the prisma/migrations/${name} that was applied, or run the release that has it.`,
      );
    }
    return !applied;
  });
}

async function readHistory(connection: Queries): Promise<Recorded[]> {
  // Another application's history may be further along the search path.
  const table = await connection.query(
    `SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = '_prisma_migrations'`,
    [],
  );
  if (table.rows.length === 0) return [];
  const { rows } = await connection.query(
    `SELECT migration_name AS name, checksum, finished_at IS NOT NULL AS "isFinished"
       FROM _prisma_migrations WHERE rolled_back_at IS NULL ORDER BY migration_name`,
    [],
  );
  return rows as Recorded[];
}

/** Returns how many of its statements an earlier attempt finished. */
export async function recordStart(connection: Connection, { name, checksum }: Migration): Promise<number> {
  await connection.script(`
    CREATE TABLE IF NOT EXISTS _prisma_migrations (
      id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
      migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
      started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0
    )`);
  // A migration that was mended after it failed has other statements, so it begins again.
  const { rows } = await connection.query(
    `UPDATE _prisma_migrations SET checksum = $2::text,
            applied_steps_count = CASE WHEN checksum = $2::text THEN applied_steps_count ELSE 0 END
      WHERE ${OPEN_ROW} RETURNING applied_steps_count AS done`,
    [name, checksum],
  );
  const [earlier] = rows as { done: number }[];
  if (earlier) return earlier.done;
  const insert = 'INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ($1, $2, $3)';
  await connection.query(insert, [randomUUID(), checksum, name]);
  return 0;
}

export async function recordProgress(connection: Queries, { name }: Migration, done: number): Promise<void> {
  await connection.query(`UPDATE _prisma_migrations SET applied_steps_count = $2 WHERE ${OPEN_ROW}`, [name, done]);
}

export async function recordFinish(connection: Queries, { name }: Migration): Promise<void> {
  await connection.query(
    `UPDATE _prisma_migrations SET finished_at = clock_timestamp(), applied_steps_count = greatest(applied_steps_count, 1)
      WHERE ${OPEN_ROW}`,
    [name],
  );
}
