// Applies the missing migrations in order, while other processes serve from the database or start beside this one.
//
// A migration is one transaction, which gives up soon if a table is locked: every query of that table queues behind it.
// One that has an index statement with CONCURRENTLY cannot be, so it runs and is recorded statement by statement.
//
// Locks belong to transactions, never to the session, which PgBouncer does not keep. They are tried and never waited
// for, because a statement that waits holds a snapshot, and an index build waits for every older snapshot.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../../../graph/errors.ts';
import { changeIndex, isConcurrent } from './concurrent-indexes.ts';
import { type Migration, readMigrations, statementsOf } from './files.ts';
import {
  type Connection,
  FormatMismatch,
  missingMigrations,
  recordFinish,
  recordProgress,
  recordStart,
} from './history.ts';

/** Prisma's own advisory lock, so that its CLI and a starting process exclude each other. */
const MIGRATION_LOCK = 72_707_369;
/** Held through index builds. Prisma's CLI and format 1's code wait for the lock above in a statement, and would stop a build. */
const BUILD_LOCK = 72_707_370;
/** The longest that other queries stand still for each lock. It is above the second after which autovacuum gives way. */
const LOCK_TIMEOUT_MS = 2000;
const ATTEMPTS = 5;
const POLL_MS = 250;
/** PostgreSQL's lock_not_available and deadlock_detected. */
const LOCK_ERRORS = new Set<unknown>(['55P03', '40P01']);

export interface MigrateOptions {
  /** Lends a second connection, to hold a lock while the first builds an index. Needed where processes share a database. */
  withSecondConnection?: (work: (connection: Connection) => Promise<boolean>) => Promise<boolean>;
  log?: Pick<Logger, 'info' | 'warn'>;
  migrations?: Migration[];
  lockTimeoutMs?: number;
}

interface Migrator extends MigrateOptions {
  connection: Connection;
  migrations: Migration[];
  lockTimeoutMs: number;
}

/** A database that is up to date is only read, and so is one that this code refuses. */
export async function migrate(connection: Connection, options: MigrateOptions = {}): Promise<void> {
  const { migrations = await readMigrations(), lockTimeoutMs = LOCK_TIMEOUT_MS, log } = options;
  const migrator = { ...options, connection, migrations, lockTimeoutMs };
  let announced: Migration | undefined;
  for (;;) {
    const [next] = await missingMigrations(connection, migrations);
    if (!next) return;
    if (next !== announced) log?.info({ migration: next.name }, 'Migrating the database.');
    announced = next;
    if (!(await applyWithRetries(migrator, next))) await sleep(POLL_MS);
  }
}

/** This and the two ways to apply a migration return false if another process has it, or has had it. */
async function applyWithRetries(migrator: Migrator, migration: Migration): Promise<boolean> {
  const apply = statementsOf(migration.script).some(isConcurrent) ? applyByStatement : applyInTransaction;
  for (let attempt = 1; ; attempt++) {
    try {
      return await apply(migrator, migration);
    } catch (error) {
      if (error instanceof FormatMismatch) throw error;
      if (!LOCK_ERRORS.has((error as { code?: unknown }).code))
        throw new Error(`The migration "${migration.name}" failed: ${messageOf(error)}`, { cause: error });
      if (attempt === ATTEMPTS) throw new Error(await describeBlock(migrator, migration), { cause: error });
      migrator.log?.warn({ migration: migration.name, attempt }, 'A table is locked. The migration will try again.');
      // The queries that queued behind this attempt get as long to catch up.
      await sleep(migrator.lockTimeoutMs);
    }
  }
}

function applyInTransaction(migrator: Migrator, migration: Migration): Promise<boolean> {
  const { connection } = migrator;
  return inTransaction(migrator, async () => {
    if (!(await claim(migrator, migration))) return false;
    await recordStart(connection, migration);
    await connection.script(migration.script);
    await recordFinish(connection, migration);
    return true;
  });
}

function applyByStatement(migrator: Migrator, migration: Migration): Promise<boolean> {
  const { connection } = migrator;
  return withBuildLock(migrator, async () => {
    // Prisma's CLI applies nothing while it sees this unfinished row.
    const done = await inTransaction(
      migrator,
      async () => (await claim(migrator, migration)) && recordStart(connection, migration),
    );
    if (done === false) return false;
    for (const [index, statement] of [...statementsOf(migration.script).entries()].slice(done)) {
      // It has no lock time-out, because no reader or writer queues behind it.
      if (isConcurrent(statement)) await changeIndex(connection, statement);
      await inTransaction(migrator, async () => {
        if (!isConcurrent(statement)) await connection.script(statement);
        await recordProgress(connection, migration, index + 1);
      });
    }
    await recordFinish(connection, migration);
    return true;
  });
}

function withBuildLock(migrator: Migrator, work: () => Promise<boolean>): Promise<boolean> {
  if (!migrator.withSecondConnection) return work();
  return migrator.withSecondConnection((connection) =>
    inTransaction({ ...migrator, connection }, async () => {
      if (!(await tryLock(connection, BUILD_LOCK))) return false;
      // This must come last: as a simple query it also drops the snapshot that the query before it may have kept.
      await connection.script('SET LOCAL idle_in_transaction_session_timeout = 0');
      return work();
    }),
  );
}

/** Takes the lock for this transaction, and says whether the migration is still the next one. */
async function claim({ connection, migrations }: Migrator, migration: Migration): Promise<boolean> {
  if (!(await tryLock(connection, MIGRATION_LOCK))) return false;
  return (await missingMigrations(connection, migrations))[0] === migration;
}

async function tryLock(connection: Connection, lock: number): Promise<boolean> {
  return (await connection.query(`SELECT 1 WHERE pg_try_advisory_xact_lock(${lock})`, [])).rows.length > 0;
}

async function inTransaction<Value>(migrator: Migrator, work: () => Promise<Value>): Promise<Value> {
  const { connection, lockTimeoutMs } = migrator;
  // A stricter level would keep its first snapshot.
  await connection.script(`
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = ${lockTimeoutMs}; SET LOCAL TIME ZONE 'UTC'`);
  try {
    const value = await work();
    await connection.script('COMMIT');
    return value;
  } catch (error) {
    // On a broken connection this fails too, and the first error says more.
    await connection.script('ROLLBACK').catch(() => {});
    throw error;
  }
}

async function describeBlock({ connection, lockTimeoutMs }: Migrator, { name }: Migration): Promise<string> {
  const { rows } = await connection.query(
    `SELECT pid FROM pg_stat_activity
      WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'relation' AND granted)
      ORDER BY xact_start LIMIT 1`,
    [],
  );
  const [oldest] = rows as { pid: number }[];
  return (
    `The migration "${name}" could not get a lock in ${ATTEMPTS} tries of ${lockTimeoutMs} ms, because another ` +
    `transaction, such as a backup or an open psql session, is using a table that it changes. ` +
    (oldest ? `The oldest one with a lock has pid ${oldest.pid} in pg_stat_activity. ` : '') +
    'Let that transaction finish, or end it with pg_terminate_backend, then start again.'
  );
}
