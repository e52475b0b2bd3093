import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { createPostgresBackend, Queue, runMigrations, Worker } from 'bullmq';
import { PrismaPGlite } from 'pglite-prisma-adapter';
import type { Logger } from 'pino';
import { messageOf } from '../../graph/errors.ts';
import { PrismaClient } from '../db/generated/client.ts';
import { migrate } from '../db/migrations/migrate.ts';
import type { Backend } from './backend.ts';
import { SYNCING_START_PARAMS, SyncingFolder, syncPath, syncTree } from './disk-sync.ts';
import { lockFolder } from './folder-lock.ts';
import { poolOver } from './pglite-pool.ts';
import { PreparingPGlite } from './preparing-pglite.ts';

/** PGlite has no autovacuum. */
const VACUUM_EVERY_MS = 60_000;
/** Nor has it a checkpointer, and only a checkpoint lets go of the write-ahead log. A small one holds others up only briefly. */
const CHECKPOINT_AFTER_MB = 16;
const CHECK_LOG_EVERY_MS = 1000;
/** How much of the log's space PostgreSQL keeps for reuse after a checkpoint. */
const LOG_SIZE_PARAMS = ['-c', 'min_wal_size=32MB', '-c', 'max_wal_size=64MB'];

/** `cacheMb` is the size of PostgreSQL's page cache, which here is part of our own memory. */
export async function openEmbedded(folder: string, log: Logger, { cacheMb = 128 } = {}): Promise<Backend> {
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new Error(`Cannot make the data folder. Set HOLDPOINT_DATA_DIR. ${messageOf(error)}`, { cause: error });
  });
  const unlock = await lockFolder(folder);
  const pglite = await openDatabase(join(folder, 'database'), cacheMb, log).catch(async (error: unknown) => {
    await unlock();
    throw error;
  });
  const db = new PrismaClient({ adapter: new PrismaPGlite(pglite) });
  const connection = poolOver(pglite);
  const every = (ms: number, chore: () => Promise<unknown>, complaint: string): NodeJS.Timeout =>
    setInterval(() => void chore().catch((error: unknown) => log.warn({ err: error }, complaint)), ms).unref();
  const chores = [
    every(VACUUM_EVERY_MS, () => pglite.exec('VACUUM ANALYZE'), 'Could not vacuum.'),
    every(CHECK_LOG_EVERY_MS, () => checkpointIfDue(pglite), 'Could not trim the write-ahead log.'),
  ];

  // The backend's type parameters concern only the raw client, which nothing here uses.
  return {
    db,
    direct: db,
    relay: undefined,
    // On this backend, keeping a count reads every kept job each time that one finishes.
    keptJobs: { age: 3600 },
    openQueue: (name) => new Queue(name, { connection }, createPostgresBackend) as unknown as Queue,
    openWorker: (name, options) =>
      new Worker(name, null, { ...options, connection }, createPostgresBackend) as unknown as Worker,
    wakeWorker() {},
    probeQueue: async () => {},
    async close() {
      for (const chore of chores) clearInterval(chore);
      await db.$disconnect();
      await pglite.close();
      await unlock();
    },
  };
}

async function checkpointIfDue(pglite: PGlite): Promise<void> {
  const { rows } = await pglite.query(
    `SELECT FROM pg_control_checkpoint() WHERE pg_current_wal_insert_lsn() - redo_lsn > ${CHECKPOINT_AFTER_MB * 2 ** 20}`,
  );
  if (rows.length > 0) await pglite.exec('CHECKPOINT');
}

export async function openDatabase(path: string, cacheMb: number, log: Logger): Promise<PGlite> {
  if (!existsSync(path)) {
    // Made aside, so that a first start that is cut short leaves no half of a database.
    const draft = `${path}.new`;
    await rm(draft, { recursive: true, force: true });
    await (await PGlite.create(draft)).close();
    syncTree(draft);
    await rename(draft, path);
    syncPath(dirname(path));
  }
  const pglite = new PreparingPGlite({
    fs: new SyncingFolder(path, (error) => {
      // PostgreSQL cannot go on after this, and PGlite would hang at its next statement. A new start recovers from the log.
      log.fatal({ err: error }, 'Could not sync the database to disk. Check the disk, and start again.');
      process.exit(1);
    }),
    extensions: { vector },
    startParams: [...SYNCING_START_PARAMS, ...LOG_SIZE_PARAMS, '-c', `shared_buffers=${cacheMb}MB`],
  });
  await pglite.exec(`SET search_path = public, bullmq; SET TIME ZONE 'UTC'`);
  await migrate({ script: (sql) => pglite.exec(sql), query: (sql, values) => pglite.query(sql, values) });
  await runMigrations(poolOver(pglite));
  return pglite;
}
