// Carries the embedded data folder into PostgreSQL. At no moment can both of them run:
//
// 1. One transaction copies everything, and adds an audit record of the move.
// 2. Before it commits, a note in the folder makes every start from there fail.
// 3. After an interruption, the audit record tells whether that transaction committed.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import { PrismaPg } from '@prisma/adapter-pg';
import { pino } from 'pino';
import { ADMIN } from '../../../api/auth/credentials.ts';
import { digestOfSecret } from '../../../runtime/access/key-rows.ts';
import { audit } from '../../../runtime/audit/record.ts';
import { beginOnCheckedPostgres } from '../../../runtime/backends/check-postgres.ts';
import { openDatabase } from '../../../runtime/backends/embedded.ts';
import { lockFolder } from '../../../runtime/backends/folder-lock.ts';
import { migrateServer } from '../../../runtime/backends/migrate-server.ts';
import {
  FolderMoved,
  type MoveNote,
  readMoveNote,
  removeMoveNote,
  writeMoveNote,
} from '../../../runtime/backends/moved-folder.ts';
import { postgresTarget, withPostgres } from '../../../runtime/backends/postgres-url.ts';
import { connectRedis, redisClient } from '../../../runtime/backends/redis-url.ts';
import { Followups, lockName, type Sql, TRANSACTION } from '../../../runtime/db/database.ts';
import { PrismaClient } from '../../../runtime/db/generated/client.ts';
import { endAllLeases } from '../../../runtime/steps/recover-steps.ts';
import { commandLineCaller } from '../../boot/as-operator.ts';
import { readSettings, type Settings } from '../../boot/settings.ts';
import { openDemoStore } from '../../demo/store.ts';
import { copyTables, type Table, TABLES, tablesOf } from './copy-tables.ts';

/** The longest that a timer can wait. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** Each table is read once, so a larger cache would gain nothing. */
const CACHE_MB = 16;

export async function move(): Promise<void> {
  const settings = readSettings(process.env);
  const { DATABASE_URL: url, REDIS_URL: redisUrl, HOLDPOINT_DATA_DIR: folder } = settings;
  if (!url || !redisUrl) throw new Error('"holdpoint move" needs the DATABASE_URL and REDIS_URL to move to.');
  const database = join(folder, 'database');
  if (!existsSync(database) && !(await readMoveNote(folder)))
    throw new Error(`There is no database in ${folder}. Set HOLDPOINT_DATA_DIR.`);

  const unlock = await lockFolder(folder, { evenIfMoved: true });
  try {
    // There is no way back, so both servers must be fit to start on.
    const redis = redisClient(redisUrl, { retryStrategy: () => null, lazyConnect: true });
    await connectRedis(redis).finally(() => redis.disconnect());
    await withPostgres(url, (client) => beginOnCheckedPostgres(client, url));
    const note = await moveOnce(settings, url);
    await writeMoveNote(folder, { ...note, isFinished: true });
    // An older release does not know the note. It now finds no runs here.
    if (existsSync(database)) await rename(database, join(folder, `database.moved-${note.moveId}`));
    process.stdout.write(
      `The data in ${folder} has moved to the PostgreSQL database ${note.databaseName}.\n` +
        'Start Holdpoint with these settings. Your keys are the same, and nothing will start from the folder again.\n',
    );
  } finally {
    await unlock();
  }
}

async function moveOnce(settings: Settings, url: string): Promise<MoveNote> {
  const folder = settings.HOLDPOINT_DATA_DIR;
  const earlier = await readMoveNote(folder);
  if (earlier) {
    if (await inTransaction(url, (sql) => hasCommitted(sql, folder, earlier))) return earlier;
    await removeMoveNote(folder);
  }
  // Asked before the migrations too, so that a database in use is refused unchanged.
  await inTransaction(url, refuseUnlessEmpty);
  const source = await openDatabase(join(folder, 'database'), CACHE_MB, pino({ level: 'silent' }));
  try {
    await migrateServer(url);
    return await inTransaction(url, (sql) => copy(source, sql, settings));
  } finally {
    await source.close();
  }
}

async function copy(source: PGlite, sql: Sql, settings: Settings): Promise<MoveNote> {
  const { rows: tables } = await source.query<Table>(TABLES.text);
  // The demo's is the one table that no migration makes.
  if (tables.some(({ name }) => name === 'demo_entries')) await openDemoStore(sql);
  await sql.$executeRawUnsafe(`LOCK TABLE ${tables.map(({ name }) => name).join(', ')}`);
  await refuseUnlessEmpty(sql);
  const rows = await copyTables(source, sql, tables);

  const write = { sql, direct: sql, leaseMs: settings.HOLDPOINT_LEASE_MS, after: new Followups() };
  // The folder's jobs stay behind. The first sweep gives each ready step a new one.
  await endAllLeases(write);
  await sql.$executeRaw`DELETE FROM workers`;
  const caller = commandLineCaller();
  const keyId = await storeAdminKey(sql, settings);
  const moveId = randomUUID();
  await audit(write, { ...caller, action: 'database.moved', detail: { moveId, rows, keyId } });

  const note = { moveId, ...(await identify(sql)), isFinished: false };
  await writeMoveNote(settings.HOLDPOINT_DATA_DIR, note);
  return note;
}

/** On servers the first admin key is a row. One that HOLDPOINT_ADMIN_KEY has replaced must not come back to life. */
async function storeAdminKey(sql: Sql, settings: Settings): Promise<string | null> {
  const file = join(settings.HOLDPOINT_DATA_DIR, 'admin-key');
  const key = !settings.HOLDPOINT_ADMIN_KEY && existsSync(file) && (await readFile(file, 'utf8')).trim();
  if (!key) return null;
  await sql.apiKey.createMany({ data: { ...ADMIN, digest: digestOfSecret(key), createdBy: 'system' } });
  return ADMIN.id;
}

/** Only the database that the note names can say that the move did not commit. */
async function hasCommitted(sql: Sql, folder: string, note: MoveNote): Promise<boolean> {
  const isMigrated = (await tablesOf(sql)).some(({ name }) => name === 'audit_records');
  if (!isMigrated || (await identify(sql)).databaseId !== note.databaseId) throw new FolderMoved(folder, note);
  const records = await sql.$queryRaw<unknown[]>`
    SELECT 1 FROM audit_records WHERE action = 'database.moved' AND strpos(detail::text, ${note.moveId}) > 0`;
  if (records.length === 0 && note.isFinished) throw new FolderMoved(folder, note);
  return records.length > 0;
}

/** The first migration's row has a random id. */
async function identify(sql: Sql): Promise<Pick<MoveNote, 'databaseId' | 'databaseName'>> {
  const [identity] = await sql.$queryRaw<[Pick<MoveNote, 'databaseId' | 'databaseName'>]>`
    SELECT id AS "databaseId", format('"%s" (schema "%s")', current_database(), current_schema()) AS "databaseName"
    FROM _prisma_migrations ORDER BY started_at, id LIMIT 1`;
  return identity;
}

async function refuseUnlessEmpty(sql: Sql): Promise<void> {
  for (const { name } of await tablesOf(sql)) {
    if ((await sql.$executeRawUnsafe(`SELECT 1 FROM ${name} LIMIT 1`)) === 0) continue;
    throw new Error(
      `The database at DATABASE_URL is not empty: its table ${name} has rows. Nothing was moved. ` +
        'Name a new database, or a new schema with ?schema=, and start nothing on it before the move.',
    );
  }
}

/** It has a connection of its own, since a move takes as long as it takes. */
async function inTransaction<Value>(url: string, work: (sql: Sql) => Promise<Value>): Promise<Value> {
  const { config, adapterOptions } = postgresTarget(url);
  const db = new PrismaClient({ adapter: new PrismaPg(config, adapterOptions) });
  const options = { ...TRANSACTION, timeout: NO_TIMEOUT_MS, isolationLevel: 'ReadCommitted' } as const;
  return db
    .$transaction(async (sql) => {
      await sql.$executeRaw`SELECT set_config('search_path', quote_ident(${adapterOptions.schema ?? 'public'}), true),
        set_config('TimeZone', 'UTC', true), set_config('statement_timeout', '0', true),
        set_config('idle_in_transaction_session_timeout', '0', true), set_config('synchronous_commit', 'on', true)`;
      // The commit of an interrupted move may still be on its way.
      await lockName({ sql }, 'move');
      return work(sql);
    }, options)
    .finally(() => db.$disconnect());
}
